// The table of transports, and what reads it.
#include "lib/comm/transport_choice.hpp"

#include <array>
#include <string_view>

#include "lib/core/error.hpp"

namespace semipic {
namespace {

enum class Kind { mpi, mpi_device, nccl, rccl };

struct Row {
  Kind kind;
  std::string_view name, summary;
};

constexpr std::array<Row, 4> rows{{
    {Kind::mpi, "mpi", "non-blocking MPI; from a GPU, through pinned host buffers"},
    {Kind::mpi_device, "mpi-device", "device-aware MPI on GPU memory; compiled, but not run on a GPU"},
    {Kind::nccl, "nccl",
     "NCCL in stream order, one NVIDIA GPU for each rank; run only with one rank sending to itself"},
    {Kind::rccl, "rccl", "RCCL in stream order, one AMD GPU for each rank; compiled, but not run"},
}};

const Row& row_named(const std::string& name, const std::string& key) {
  std::string names = "auto";
  for (const Row& row : rows) {
    if (row.name == name) return row;
    names.append(", ").append(row.name);
  }
  throw BadInput(key + ": unknown transport \"" + name + "\"; the choices are " + names);
}

std::string reason_against(Kind kind, Backend backend) {
  switch (kind) {
    case Kind::mpi_device:
      if (!is_gpu(backend)) return "it needs a GPU backend";
      return mpi_is_device_aware(backend) ? "" : "this MPI library is not device-aware";
    case Kind::nccl:
      return backend == Backend::cuda ? ccl_missing(backend) : "it needs backend=cuda";
    case Kind::rccl:
      return backend == Backend::hip ? ccl_missing(backend) : "it needs backend=hip";
    case Kind::mpi:
      break;
  }
  return {};
}

void resolve_name(std::string& name, const std::string& key, const std::string& automatic, Backend backend) {
  if (name == "auto") name = automatic;
  const std::string reason = reason_against(row_named(name, key).kind, backend);
  if (!reason.empty())
    throw Unsupported(key + "=" + name + " cannot run here: " + reason + "; use " + key + "=mpi");
}

}  // namespace

ParallelChoice resolve_transports(ParallelChoice choice, Backend backend) {
  resolve_name(choice.transport, "parallel.transport", "mpi", backend);
  resolve_name(choice.halo_transport, "parallel.halo_transport", choice.transport, backend);
  resolve_name(choice.particle_transport, "parallel.particle_transport", choice.transport, backend);
  resolve_name(choice.reduction_transport, "parallel.reduction_transport", choice.transport, backend);
  return choice;
}

std::vector<Offer> list_transports(const Machine& machine) {
  std::vector<Offer> offers;
  for (const Row& row : rows) {
    const bool lacks_gpu = row.kind != Kind::mpi && machine.gpus == 0;
    offers.push_back({std::string(row.name), std::string(row.summary),
                      lacks_gpu ? machine.no_gpu_reason : reason_against(row.kind, machine.gpu_backend)});
  }
  return offers;
}

Transports make_transports(const ParallelChoice& choice, Executor& exec, const Communicator& communicator) {
  if (communicator.size() == 1 && !choice.self_exchange) return {};
  std::shared_ptr<Transport> ccl;
  const auto make = [&](const std::string& name, Tag tag) {
    const Kind kind = row_named(name, "parallel.transport").kind;
    if (kind == Kind::mpi || kind == Kind::mpi_device) {
      return make_mpi_transport(exec, communicator, tag, kind == Kind::mpi && exec.on_gpu());
    }
    if (!ccl) ccl = make_ccl_transport(exec, communicator);
    return ccl;
  };
  return {make(choice.halo_transport, Tag::halo), make(choice.particle_transport, Tag::particles),
          make(choice.reduction_transport, Tag::host)};
}

}  // namespace semipic
