// How far two runs of the same physics lie apart, by their histories.
#pragma once

#include <filesystem>
#include <optional>

namespace semipic::matrix {

/// The largest difference in the electric, magnetic or any kinetic energy at any step that both runs
/// recorded, over the reference's largest total energy. Empty if they have no step in common.
std::optional<double> energy_difference(const std::filesystem::path& run,
                                        const std::filesystem::path& reference);

}  // namespace semipic::matrix
