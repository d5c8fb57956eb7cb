// Finds the cells that an absorber may reach, by running its formula on intervals. No body is too thin to be
// found that way, whatever its shape.
#pragma once

#include <cstdint>
#include <vector>

#include "lib/data/particle_views.hpp"

namespace semipic::detail {

struct Interval {
  double low, high;
};

/// Holds every value that the profile takes in a box. It is unbounded if one may not be a number.
Interval range_of(const Profile& profile, const Vec3<Interval>& box);

/// For BinGrid::near_absorber.
std::vector<std::uint8_t> cells_near_absorber(const Problem& problem, const BinGrid& grid);

}  // namespace semipic::detail
