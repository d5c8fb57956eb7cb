// `fields.from_charge`: the gradient that makes the initial E obey Gauss's law. Every call is collective.
#pragma once

#include "lib/case/case.hpp"
#include "lib/load/mesh_values.hpp"

namespace semipic::detail {

/// 4 pi rho on the cell centres, from the density profiles and the listed particles. It is spread with the
/// B-spline one order above the particles' shape, which is the charge that the current conserves.
MeshValues profile_charge(const Case& setup, const Context& context);

/// Adds to `e`, this rank's nodes of E, the gradient with which div E is the filtered `profile_charge`. In a
/// box with no PEC wall, the mean charge is left to a fixed background.
void add_charge_field(const Case& setup, const Context& context, HostField& e);

}  // namespace semipic::detail
