// Brings a small simulation's data from all ranks to every rank. Every call is collective.
#pragma once

#include "experiments/app/verify/deviation.hpp"
#include "lib/step/simulation.hpp"

namespace semipic::verify {

HostField gather_field(const Context& context, const Field& field);
/// Only the box [first, first + extent), numbered from 0.
HostField gather_field(const Context& context, const Field& field, Int3 first, Int3 extent);

/// J, and then rho.
std::pair<HostField, HostField> gather_current(const Context& context, const Moments& moments);

/// The particles are in order of id.
HostState gather_state(const Simulation& simulation);

Deviation worst_of_ranks(const Communicator& communicator, const Deviation& own);

}  // namespace semipic::verify
