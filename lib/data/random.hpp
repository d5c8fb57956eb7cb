// Counter-based random numbers (Philox 4x64-10). A draw depends on its key and counter alone, so any thread
// of any rank can make any particle.
#pragma once

#include <cmath>
#include <cstdint>

#include "lib/core/vec3.hpp"
#include "lib/exec/philox.hpp"

namespace semipic {

enum class Draw {
  position,
  velocity,
  quiet_shift,
  quiet_set,
  inward_speed,
  inflow_phase,
  energy,
  flip,
  kappa,
  formula,
  admission
};

struct RandomStream {
  std::uint64_t seed = 0;
  std::uint64_t species = 0;
  std::uint64_t step = 0;     ///< that which the particle enters in; 0 for loading
  std::uint64_t attempt = 0;  ///< of a draw that may be rejected

  struct Four {
    double first, second, third, fourth;
  };

  /// In (0, 1).
  SEMIPIC_HD Real3 uniform(std::uint64_t number, Draw draw) const {
    const philox4x64_ctr_t words = bits(number, draw);
    return {unit(words.v[0]), unit(words.v[1]), unit(words.v[2])};
  }

  SEMIPIC_HD Four four_uniform(std::uint64_t number, Draw draw) const {
    const philox4x64_ctr_t words = bits(number, draw);
    return {unit(words.v[0]), unit(words.v[1]), unit(words.v[2]), unit(words.v[3])};
  }

  /// Standard normal, by the Box-Muller transform.
  SEMIPIC_HD Real3 normal(std::uint64_t number, Draw draw) const {
    constexpr double turn = 6.283185307179586477;
    const philox4x64_ctr_t words = bits(number, draw);
    const double radius = sqrt(-2 * log(unit(words.v[0])));
    const double angle = turn * unit(words.v[1]);
    return {radius * cos(angle), radius * sin(angle),
            sqrt(-2 * log(unit(words.v[2]))) * cos(turn * unit(words.v[3]))};
  }

 private:
  SEMIPIC_HD philox4x64_ctr_t bits(std::uint64_t number, Draw draw) const {
    const philox4x64_ctr_t counter = {{number, static_cast<std::uint64_t>(draw), step, attempt}};
    const philox4x64_key_t key = {{seed, species}};
    return philox4x64_R(10, counter, key);
  }
  SEMIPIC_HD static double unit(std::uint64_t word) {
    return (static_cast<double>(word >> 12) + 0.5) * 0x1p-52;
  }
};

}  // namespace semipic
