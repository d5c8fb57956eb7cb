// The backends by name, and what `semipic list` shows: each name that a case may use, and if it can run.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "lib/core/offer.hpp"
#include "lib/exec/executor.hpp"
#include "lib/registry/registry.hpp"

namespace semipic {

struct BackendRow {
  Backend backend;
  std::string_view name, summary;
};

inline constexpr std::array<BackendRow, 4> backend_rows{{
    {Backend::reference, "reference",
     "plain serial FP64 that shares no numerical code with the others; one rank"},
    {Backend::cpu, "cpu", "OpenMP threads with AVX2, or AVX-512 where the processor has it"},
    {Backend::cuda, "cuda", "NVIDIA GPUs, with all data on the device"},
    {Backend::hip, "hip", "AMD GPUs (gfx90a): compiled and emulated, but has not been run on any card"},
}};

constexpr std::string_view name_of(Backend backend) { return backend_rows[static_cast<int>(backend)].name; }

/// Empty if it can run.
std::string backend_unavailable(Backend backend, const Machine& machine);

struct OfferAxis {
  std::string axis;
  std::vector<Offer> offers;
};

/// The backends, sorts, deposits, precisions, shapes, solvers and preconditioners, and whether each can run
/// here.
std::vector<OfferAxis> list_offers(const Registry& registry, const Machine& machine);

}  // namespace semipic
