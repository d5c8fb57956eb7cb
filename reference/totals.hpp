// The energies (TPIC Eq. 11 gives the inner products) and the residual of Gauss's law.
#pragma once

#include "lib/core/host_state.hpp"

namespace semipic::reference {

/// The charges are the nodal densities half a step before and after the time of E, and `held` is
/// HeldCharge::now.
Totals totals_of(const Problem& problem, const HostState& state, const HostField& charge_before,
                 const HostField& charge_after, const HostField& held = {});

/// What one step books besides Drive::booked, from the fields at its two ends and the particles that left and
/// entered in it.
Ledger ledger_of(const Problem& problem, const HostState& before, const HostState& after,
                 const std::vector<ParticleRecord>& absorbed,
                 const std::vector<ParticleRecord>& injected = {});

}  // namespace semipic::reference
