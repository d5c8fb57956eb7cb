// One thread makes one newcomer.
#include "lib/data/random.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/particles/injector.hpp"
#include "lib/particles/velocity_draw.hpp"

namespace semipic {
namespace {

using namespace detail;

/// The inward speed, in thermal speeds, that `share` of the flux exceeds. The logarithm of that flux is
/// concave, so Newton's method closes in on it from above without overshooting.
SEMIPIC_HD double inward_speed(double a, double share) {
  constexpr int most_rounds = 60;
  constexpr double per_root_two_pi = 0.39894228040143267794;
  const double wanted = share * flux_beyond(a, -a);
  double z = fmax(-a, 0.0) + sqrt(-2 * log(share));
  for (int round = 0; round < most_rounds; ++round) {
    const double flux = flux_beyond(a, z);
    const double fall = log(wanted / flux) * flux / ((a + z) * per_root_two_pi * exp(-z * z / 2));
    if (!(fall > 1e-14)) break;
    z -= fall;
  }
  return fmax(a + z, 0.0);
}

SEMIPIC_HD Real3 classical_velocity(const Gate& gate, const RandomStream& random, std::uint64_t number) {
  const Real3 unit = random.normal(number, Draw::velocity);
  const double inward = 1 - 2 * gate.side;
  const double drift = inward * gate.plasma.drift[gate.axis], thermal = gate.plasma.thermal_speed[gate.axis];
  const double speed =
      thermal > 0 ? thermal * inward_speed(drift / thermal, random.uniform(number, Draw::inward_speed).x)
                  : drift;
  Real3 v;
  SEMIPIC_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    v[axis] = axis == gate.axis ? inward * speed
                                : gate.plasma.drift[axis] + gate.plasma.thermal_speed[axis] * unit[axis];
  return v;
}

/// Only the instance `with_trials` holds the interpreter of formulas.
template <bool with_trials>
struct MakeNewcomer {
  Injection in;
  ParticleRecord* records;

  /// The fraction that a step leaves over goes to the next one.
  SEMIPIC_HD int count(const Gate& gate) const {
    const RandomStream at_start{in.seed, static_cast<std::uint64_t>(gate.species)};
    const double phase = at_start.uniform(gate.first_number, Draw::inflow_phase).x;
    const auto step = static_cast<double>(in.step);
    return static_cast<int>(floor(fma(gate.per_step, step + 1, phase)) -
                            floor(fma(gate.per_step, step, phase)));
  }

  /// Gives the particle its velocity. A NaN is let in, for the energy guard to report.
  SEMIPIC_HD bool passes_trial(const Gate& gate, const RandomStream& random, std::uint64_t number,
                               Real3 place, ParticleRecord& p) const {
    place[gate.axis] = gate.side + (1 - 2 * gate.side) * face_inset * in.box.cells[gate.axis];
    place = place + vec_cast<double>(gate.cell);
    const TrialFeed& feed = in.trials[gate.feed];
    p.velocity = draw_trial({random, in.box.law, feed.kappa}, feed.velocity, gate.plasma,
                            {place.x * in.spacing.x, place.y * in.spacing.y, place.z * in.spacing.z}, number);
    const double chance = (1 - 2 * gate.side) * in.box.law.velocity(p.velocity)[gate.axis] / gate.pace;
    if (chance > 1)
      p.charge *= rint(1024 * chance) / 1024;  // coarse, so that every backend has the same bits
    return !(chance < random.uniform(number, Draw::admission).x);
  }

  SEMIPIC_HD void operator()(std::size_t i) const {
    const Gate& gate = in.gates[in.gate_of[i]];
    const auto turn = static_cast<int>(i - gate.first_record);
    const std::uint64_t number = gate.first_number + turn;
    ParticleRecord p{gate.cell, gate.species, {}, {}, gate.plasma.charge, in.first_id + number};
    if (turn >= count(gate)) {
      mark_removed(p);
      records[i] = p;
      return;
    }
    const RandomStream random{in.seed, static_cast<std::uint64_t>(gate.species),
                              static_cast<std::uint64_t>(in.step) + 1};
    const Real3 place = random.uniform(number, Draw::position);
    if (!with_trials || gate.pace == 0) {
      p.velocity =
          in.box.law.relativistic ? gate.hot.draw(random, number) : classical_velocity(gate, random, number);
    } else if (!passes_trial(gate, random, number, place, p)) {
      mark_removed(p);
      records[i] = p;
      return;
    }
    const Real3 v = in.box.law.velocity(p.velocity);
    const double flown = place[gate.axis];
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      p.offset[axis] = (axis == gate.axis ? gate.side : place[axis]) + cell_shift(in.box.shape) +
                       flown * in.dt_over_dx[axis] * v[axis];
    }
    in.box.relocate(p);
    records[i] = p;
  }
};

struct Kernels final : InjectorKernels {
  void make(Executor& exec, const Injection& injection, std::size_t size,
            ParticleRecord* records) const override {
    if (injection.trials != nullptr) return for_each(exec, size, MakeNewcomer<true>{injection, records});
    for_each(exec, size, MakeNewcomer<false>{injection, records});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::InjectorKernels, Kernels)

}  // namespace semipic
