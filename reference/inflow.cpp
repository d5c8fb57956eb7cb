#include "reference/inflow.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/core/box.hpp"
#include "reference/hot_flux.hpp"
#include "reference/particles.hpp"
#include "reference/relativity.hpp"

namespace semipic::reference {
namespace {

using std::numbers::pi;

/// The second word of a counter.
enum Purpose : std::uint64_t { place = 0, spread = 1, speed = 4, phase = 5, admission = 10 };

/// Four numbers in (0, 1), by ten rounds of Philox 4x64 (Salmon and others, 2011).
std::array<double, 4> draw(std::array<std::uint64_t, 2> key, std::array<std::uint64_t, 4> words) {
  __extension__ using Wide = unsigned __int128;
  for (int round = 0; round < 10; ++round) {
    const Wide first = Wide{0xD2E7470EE14C6C93} * words[0], second = Wide{0xCA5A826395121157} * words[2];
    words = {static_cast<std::uint64_t>(second >> 64) ^ words[1] ^ key[0], static_cast<std::uint64_t>(second),
             static_cast<std::uint64_t>(first >> 64) ^ words[3] ^ key[1], static_cast<std::uint64_t>(first)};
    key = {key[0] + 0x9E3779B97F4A7C15, key[1] + 0xBB67AE8584CAA73B};
  }
  std::array<double, 4> units{};
  std::ranges::transform(words, units.begin(), [](std::uint64_t word) {
    return std::ldexp(static_cast<double>(word >> 12) + 0.5, -52);
  });
  return units;
}

Real3 normals(const std::array<double, 4>& units) {
  const double first = std::sqrt(-2 * std::log(units[0])), second = std::sqrt(-2 * std::log(units[2]));
  return {first * std::cos(2 * pi * units[1]), first * std::sin(2 * pi * units[1]),
          second * std::cos(2 * pi * units[3])};
}

/// The flux of a unit density, counting the particles that come in faster than `least`.
double flux_above(double least, double drift, double thermal) {
  if (thermal == 0) return drift > least ? drift : 0;
  const double z = (least - drift) / thermal;
  return thermal * std::exp(-z * z / 2) / std::sqrt(2 * pi) + drift * std::erfc(z / std::sqrt(2.0)) / 2;
}

/// The speed that a share of the flux exceeds.
double inward_speed(double share, double drift, double thermal) {
  if (thermal == 0) return drift;
  const double wanted = share * flux_above(0, drift, thermal);
  double low = 0, high = std::max(drift, 0.0) + 10 * thermal;
  for (int halving = 0; halving < 70; ++halving) {
    const double middle = (low + high) / 2;
    (flux_above(middle, drift, thermal) > wanted ? low : high) = middle;
  }
  return low;
}

struct Gate {
  const Problem& problem;
  const Feed& feed;
  FacePlasma plasma;
  Int3 cell;
  std::uint64_t first_number;
  std::array<std::uint64_t, 2> key;
  std::optional<HotFlux> hot;  ///< with relativity

  double inward() const { return feed.side == 0 ? 1 : -1; }

  /// Each cell has a fraction of its own in hand at the start.
  double entered_before(std::int64_t step) const {
    const int axis = feed.axis;
    const double flux = feed.by_trial ? feed.pace(plasma)
                        : hot         ? hot->flux()
                              : flux_above(0, inward() * plasma.drift[axis], plasma.thermal_speed[axis]);
    const double per_step = feed.per_cell * problem.dt / problem.grid.spacing()[axis] * flux;
    return std::floor(std::max(per_step, 0.0) * static_cast<double>(step) +
                      draw(key, {first_number, phase, 0, 0})[0]);
  }

  /// On the face. `share` is the part of the step that it will have flown.
  ParticleRecord make(std::uint64_t number, std::int64_t step, double& share) const {
    const auto units = [&](Purpose purpose, std::uint64_t attempt = 0) {
      return draw(key, {number, purpose, static_cast<std::uint64_t>(step) + 1, attempt});
    };
    const int axis = feed.axis;
    const std::array<double, 4> where = units(place);
    ParticleRecord particle{cell,
                            feed.species,
                            {where[0], where[1], where[2]},
                            plasma.drift + times(plasma.thermal_speed, normals(units(spread))),
                            plasma.charge};
    share = particle.offset[axis];
    particle.offset[axis] = feed.side;
    for (int i = 0; i < 3; ++i) particle.offset[i] += cell_shift(problem.shape);
    particle.velocity[axis] =
        inward() * inward_speed(units(speed)[0], inward() * plasma.drift[axis], plasma.thermal_speed[axis]);
    if (hot) particle.velocity = hot->draw([&](int attempt) { return units(speed, attempt); });
    return particle;
  }

  /// For a feed `by_trial`: gives the particle on the face another velocity, and says whether it enters.
  bool admits(ParticleRecord& particle, std::uint64_t number, std::int64_t step) const {
    const Grid& grid = problem.grid;
    Real3 position = position_of(problem, particle);
    position[feed.axis] = grid.length[feed.axis] * (feed.side + inward() * face_inset);
    particle.velocity = problem.outside.inflow.value().draw(feed, plasma, position, step, number);
    const double chance = inward() * velocity_of(problem, particle)[feed.axis] / feed.pace(plasma);
    particle.charge *= std::max(std::rint(1024 * chance) / 1024, 1.0);
    return !(chance < draw(key, {number, admission, static_cast<std::uint64_t>(step) + 1, 0})[0]);
  }
};

}  // namespace

std::vector<ParticleRecord> newcomers(const Problem& problem, std::int64_t step, std::uint64_t first_id) {
  const Inflow& inflow = problem.outside.inflow.value();
  std::vector<ParticleRecord> found;
  for (const Feed& feed : inflow.feeds) {
    Int3 first, count = problem.grid.cells;
    first[feed.axis] = feed.side * (count[feed.axis] - 1);
    count[feed.axis] = 1;
    const std::vector<FacePlasma> plasma = inflow.plasma(feed, first, count);
    for (int n = 0; n < std::ssize(plasma); ++n) {
      if (plasma[n].charge == 0) continue;
      const Gate gate{problem,
                      feed,
                      plasma[n],
                      first + point_at(n, count),
                      feed.first_number + static_cast<std::uint64_t>(n) * feed.room,
                      {inflow.seed, static_cast<std::uint64_t>(feed.species)},
                      problem.scheme.relativistic && !feed.by_trial ? std::optional(HotFlux(plasma[n], feed))
                                                                    : std::nullopt};
      const auto entering = static_cast<int>(gate.entered_before(step + 1) - gate.entered_before(step));
      for (int turn = 0; turn < entering; ++turn) {
        double share = 0;
        ParticleRecord particle = gate.make(gate.first_number + turn, step, share);
        particle.id = first_id + gate.first_number + turn;
        if (feed.by_trial && !gate.admits(particle, gate.first_number + turn, step)) continue;
        if (survives_flight(problem, particle, share * problem.dt)) found.push_back(particle);
      }
    }
  }
  return found;
}

}  // namespace semipic::reference
