// A parallel loop over particles however they are stored, for `*_kernels.cpp` files.
#pragma once

#include "lib/data/particle_views.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

/// Threads that share a bin, so that a GPU reads it in whole lines.
inline constexpr Slot threads_per_bin = this_side == Side::gpu ? 32 : 1;

template <class Body>
struct VisitBinned {
  Selection selection;
  Body body;
  SEMIPIC_HD void operator()(std::size_t thread) const {
    const auto bin = static_cast<Bin>(thread / threads_per_bin);
    const Slot end = selection.end_of(bin);
    for (Slot i = selection.first_of(bin) + thread % threads_per_bin; i < end; i += threads_per_bin)
      body(i, bin);
  }
};

template <class Body>
struct VisitTail {
  Selection selection;
  Body body;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const Slot i = selection.tail_begin + static_cast<Slot>(number);
    body(i, selection.key[i]);
  }
};

/// Calls `body(slot, bin)` for each selected particle, in any order.
template <class Body>
void for_each_particle(Executor& exec, const BinGrid& grid, const Selection& selection, const Body& body) {
  if (selection.begin != nullptr) {
    for_each(exec, std::size_t{grid.bin_count()} * threads_per_bin, VisitBinned<Body>{selection, body});
  }
  for_each(exec, std::size_t{selection.tail_end - selection.tail_begin}, VisitTail<Body>{selection, body});
}

}  // namespace
}  // namespace semipic
