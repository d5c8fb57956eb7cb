// The papers' separate deposit of the current and the charge, for binned particles.
#pragma once

#include "lib/particles/interfaces.hpp"

namespace semipic {

void add_current_gpu(const Context& context, const Particles& particles, const Selection& selection,
                     const Field& b_node, Moments& moments);

}  // namespace semipic
