// Fills a rank's state from a case: E(0), B(0), and particles with x(1/2) and v(0).
#pragma once

#include "lib/case/case.hpp"
#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"

namespace semipic {

/// Collective with `fields.from_charge`. Throws BadInput where a profile is not finite.
void load_fields(const Case& setup, const Context& context, Fields& fields);

/// Collective; the store is empty. The particles and their ids depend on the case alone, not on the backend,
/// threads or ranks. Throws BadInput where a profile is not finite, or a density or thermal speed negative.
void load_particles(const Case& setup, const Context& context, Particles& particles);

/// The working memory that `load_particles` takes from the executor, on a rank that loads `particles`.
std::uint64_t loading_bytes(const Case& setup, std::uint64_t particles);

inline void load_state(const Case& setup, const Context& context, State& state) {
  load_fields(setup, context, state.fields);
  load_particles(setup, context, state.particles);
}

}  // namespace semipic
