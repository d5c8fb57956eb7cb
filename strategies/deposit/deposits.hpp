// The deposits' constructors. Those named `_gpu` exist only in a build with a GPU backend.
#pragma once

#include <memory>

#include "lib/particles/interfaces.hpp"

namespace semipic {

std::unique_ptr<Deposit> make_atomic();
std::unique_ptr<Deposit> make_sorted_cpu();
std::unique_ptr<Deposit> make_sorted_gpu();
std::unique_ptr<Deposit> make_mma_gpu();
std::unique_ptr<Deposit> make_mma_tf32_gpu();
std::unique_ptr<Deposit> make_moment_cpu();
std::unique_ptr<Deposit> make_moment_gpu();
std::unique_ptr<FusedDeposit> make_fused_cpu();
std::unique_ptr<FusedDeposit> make_fused_gpu();
std::unique_ptr<MovingDeposit> make_stream_cpu();
std::unique_ptr<MovingDeposit> make_stream_gpu();

/// The papers' separate deposit of the current and the charge, for binned particles.
void add_current_gpu(const Context& context, const Particles& particles, const Selection& selection,
                     const Field& b_node, Moments& moments);

}  // namespace semipic
