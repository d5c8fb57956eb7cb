// `deposit=moment` on a GPU, which also deposits the arrivals for `deposit=fused`.
#pragma once

#include "strategies/frames/gpu/held_sums.hpp"

namespace semipic::detail {

/// Deposit::add.
void add_moments_on_gpu(const Context& context, const Particles& particles, const Selection& selection,
                        const Field& b_node, Moments& moments, HeldSums& held);

}  // namespace semipic::detail
