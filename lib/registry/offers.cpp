#include "lib/registry/offers.hpp"

#include <fmt/format.h>

#include "lib/core/names.hpp"

namespace semipic {

std::string backend_unavailable(Backend backend, const Machine& machine) {
  if (!is_gpu(backend)) return {};
  if (backend != machine.gpu_backend)
    return "this binary was built without -DSEMIPIC_GPU=" + std::string(name_of(backend));
  return machine.gpus > 0 ? "" : machine.no_gpu_reason;
}

namespace {

Offer offer(std::string_view name, std::string_view summary, const std::string& reason = {}) {
  return {std::string(name), std::string(summary), reason};
}

/// Empty if the entry can run here on some backend, level and shape.
std::string entry_unavailable(const Entry& entry, const Machine& machine) {
  if (std::string reason = entry.unavailable ? entry.unavailable(machine) : ""; !reason.empty())
    return reason;
  if (!entry.unsupported) return {};
  for (const Backend backend : {Backend::cpu, machine.gpus > 0 ? machine.gpu_backend : Backend::cpu}) {
    for (const PrecisionRow& row : precision_rows) {
      for (const Shape shape : {Shape::cic, Shape::tsc}) {
        if (entry.unsupported({backend, row.precision, shape}).empty()) return {};
      }
    }
  }
  return entry.unsupported({machine.gpus > 0 ? machine.gpu_backend : Backend::cpu});
}

template <class E>
OfferAxis axis_of(const char* axis, const std::vector<E>& entries, const Machine& machine) {
  OfferAxis result{axis, {}};
  for (const Entry& entry : entries)
    result.offers.push_back(offer(entry.name, entry.summary, entry_unavailable(entry, machine)));
  return result;
}

std::string describe(const PrecisionRow& row) {
  const auto bits = [](Scalar scalar) { return 8 * size_of(scalar); };
  return fmt::format("FP{} positions, FP{} velocities, FP{} fields and current, FP{} mass matrix{}",
                     bits(row.position), bits(row.velocity), bits(row.field), bits(row.mass),
                     row.mass == row.mass_compute ? "" : " computed in FP64");
}

}  // namespace

std::vector<OfferAxis> list_offers(const Registry& registry, const Machine& machine) {
  OfferAxis backends{"backend", {}};
  for (const BackendRow& row : backend_rows) {
    backends.offers.push_back(offer(row.name, row.summary, backend_unavailable(row.backend, machine)));
  }
  OfferAxis precisions{"precision", {}};
  for (const PrecisionRow& row : precision_rows) precisions.offers.push_back(offer(row.name, describe(row)));
  const OfferAxis shapes{
      "shape",
      {offer(name_of(Shape::cic), "cloud in cell: linear weights on 8 nodes"),
       offer(name_of(Shape::tsc), "triangular-shaped cloud: quadratic weights on 27 nodes")}};
  return {backends,
          axis_of("sort", registry.sorts, machine),
          axis_of("deposit", registry.deposits, machine),
          precisions,
          shapes,
          axis_of("solver", registry.solvers, machine),
          axis_of("preconditioner", registry.preconditioners, machine)};
}

}  // namespace semipic
