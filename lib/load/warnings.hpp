// Cases that run, and conserve energy, but do not give the answer that their authors expect.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "lib/load/plasma_sample.hpp"

namespace semipic::detail {

using Warnings = std::vector<std::string>;

/// A flow that the mesh will slow and heat.
void warn_of_flow(const Case& setup, const PlasmaSample& plasma, Warnings& warnings);
/// Particles whose positions, weights or number do not stand for the plasma that was asked for.
void warn_of_loading(const Case& setup, const PlasmaSample& plasma, Warnings& warnings);
/// Density profiles that do not agree with the divergence of E.
void warn_of_imbalance(const Case& setup, Warnings& warnings);
/// A uniform part of B that a wall's mirror reverses.
void warn_of_walls(const Case& setup, double peak_b, Warnings& warnings);

/// Whether the case's B crosses a PEC wall, uniformly or not, which lets the wall pull on the plasma.
bool b_is_tied_to_a_wall(const Case& setup, double peak_b);

/// The settings against a numerical drag that the case does not have yet, as a phrase.
std::string cures_of_drag(const Problem& problem);

/// Throws BadInput for a source that is not finite, a negative conductivity, or an absorber that fills the
/// box.
void check_surroundings(const Case& setup, Warnings& warnings);

inline bool has_pec_wall(const Grid& grid) {
  return std::ranges::any_of(
      grid.boundaries, [](const auto& ends) { return ends[0] == Boundary::pec || ends[1] == Boundary::pec; });
}

}  // namespace semipic::detail
