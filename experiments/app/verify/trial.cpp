// Each stage of the reference starts from what the strategies gave the same stage, so an error shows where it
// is made, and no tolerance needs a condition number. Only "steps" compares two independent runs.
#include "experiments/app/verify/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <optional>

#include "experiments/app/verify/deposit_rules.hpp"
#include "experiments/app/verify/exchange_check.hpp"
#include "experiments/app/verify/gather.hpp"
#include "experiments/app/verify/mass_deviation.hpp"
#include "experiments/app/verify/particle_deviation.hpp"
#include "experiments/app/verify/random_state.hpp"
#include "experiments/app/verify/shift_deviation.hpp"
#include "experiments/app/verify/tolerance.hpp"
#include "lib/core/box.hpp"
#include "lib/core/error.hpp"
#include "reference/maxwell.hpp"
#include "reference/operators.hpp"
#include "reference/particles.hpp"
#include "reference/reference.hpp"
#include "reference/totals.hpp"

namespace semipic::verify {
namespace {

/// A state of the strategies, and what the reference makes of it.
struct Snapshot {
  Snapshot(const Problem& problem, const Plan& plan, HostState gathered)
      : state(std::move(gathered)),
        moments(reference::deposit(problem, state)),
        scales(scales_of(problem, state, plan)),
        tolerances(tolerances_of(problem, state, plan)) {}

  HostState state;
  reference::Moments moments;
  Scales scales;
  Tolerances tolerances;
};

/// The reference's push of one step.
struct Pushed {
  Records survivors, absorbed;
};

class Trial {
 public:
  /// `history` holds the start, and then the reference's own states if it has made any.
  Trial(const Scenario& scenario, const Plan& plan, const std::vector<HostState>& history,
        const Communicator& communicator)
      : problem_(scenario.problem),
        plan_(plan),
        history_(history),
        communicator_(communicator),
        simulation_(problem_, plan, communicator),
        now_(problem_, plan, history[0]),
        exchange_(problem_, history[0]),
        is_principal_(scenario.principal) {
    if (problem_.scheme.displaces()) shift_.emplace(problem_, history[0]);
  }

  std::vector<Check> run(int steps) {
    check_start();
    if (is_principal_ && passing()) check_deposit_rules();
    if (plan_.variant.quantities != Quantities::all) return checks_;
    while (passing() && step_ < steps) check_step();
    if (is_principal_ && passing() && plan_.variant.repeatable) check_second_run();
    return checks_;
  }

 private:
  bool passing() const { return std::ranges::all_of(checks_, &Check::passed); }

  void record(const char* stage, Deviation deviation, double tolerance = 0) {
    if (deviation.error > 0) deviation.where = fmt::format("step {}: {}", step_, deviation.where);
    const Check check{stage, std::move(deviation), tolerance};
    const auto known = std::ranges::find(checks_, check.stage, &Check::stage);
    if (known == checks_.end()) {
      checks_.push_back(check);
    } else if (check.share_of_tolerance() > known->share_of_tolerance()) {
      *known = check;
    }
  }

  HostField gather(const Field& field) const { return gather_field(simulation_.context(), field); }

  void check_start() {
    simulation_.load(history_[0]);
    simulation_.start();
    const HostState loaded = gather_state(simulation_);
    if (!check_sort(loaded.particles, now_.state.particles)) return;
    const MotionDeviation moved = motion_deviation(problem_, loaded.particles, now_.state.particles, 0, -1);
    record("sort", moved.position);
    record("sort", moved.velocity);
    check_mass();
    if (plan_.variant.quantities != Quantities::all) return;
    check_current();
    check_operator();
    check_totals(now_.moments.charge);
  }

  void check_deposit_rules() {
    const auto [selection, second_call] = deposit_rule_deviations(simulation_, now_.state, now_.scales);
    record("selection", selection, now_.tolerances.moments);
    if (passing()) record("second add", second_call, now_.tolerances.moments);
  }

  void check_second_run() {
    Simulation again(problem_, plan_, communicator_);
    again.load(history_[0]);
    again.start();
    for (int step = 0; step < step_; ++step) again.step();
    const HostField current = gather_field(again.context(), again.state().moments.current);
    record("repeat", field_deviation("J or rho", current, gather(simulation_.state().moments.current),
                                     largest_magnitude(current)));
    const HostState state = gather_state(again);
    record("repeat", field_deviation("E", state.e, now_.state.e, largest_magnitude(state.e)));
    record("repeat", field_deviation("B", state.b, now_.state.b, largest_magnitude(state.b)));
    const Deviation census = census_deviation(problem_, state.particles, now_.state.particles);
    record("repeat", census);
    if (census.error != 0) return;
    const MotionDeviation moved = motion_deviation(problem_, state.particles, now_.state.particles, 0, -1);
    record("repeat", moved.position);
    record("repeat", moved.velocity);
  }

  void check_step() {
    ++step_;
    const SolveReport report = simulation_.step();
    simulation_.context().timers().collect();
    if (report.outcome == SolveReport::Outcome::not_converged) {
      record("solve",
             Deviation::fault(fmt::format("no convergence: the residual is {:.2g} after {} iterations",
                                          report.residual, report.iterations)));
      return;
    }
    const HostField e_theta = gather(simulation_.state().fields.e_theta);
    HostState next = gather_state(simulation_);
    check_solve(e_theta);
    check_fields(e_theta, next);
    Records residents = next.particles;
    const Records entered = exchange_.split_off_newcomers(residents);
    const Pushed expected = push_like(e_theta, residents);
    if (!check_sort(residents, expected.survivors) || !check_inflow(entered)) return;
    check_push(e_theta, residents, expected.survivors);
    exchange_.close_step(now_.state, next, e_theta, expected.absorbed, entered);
    check_held_charge();

    const HostField charge_before = now_.moments.charge;
    now_ = Snapshot(problem_, plan_, std::move(next));
    check_mass();
    check_current();
    check_totals(charge_before);
    if (shift_) {
      record("shift",
             shift_->next(now_.state, now_.scales, gather(simulation_.state().fields.shift), held_charge_),
             now_.tolerances.moments);
    }
    check_against_history();
  }

  /// False if the particles are unfit for any further comparison.
  bool check_sort(const Records& particles, const Records& expected) {
    const Deviation census = census_deviation(problem_, particles, expected);
    record("sort", worst_of_ranks(communicator_, grouping_deviation(simulation_)));
    record("sort", census);
    return census.error == 0;
  }

  /// The two sides invert the flux by different methods, and near its ends a speed depends steeply on it.
  bool check_inflow(const Records& entered) {
    constexpr double inversion_error = 1e-10;
    if (!problem_.injects()) return true;
    const Records expected = exchange_.newcomers();
    const Deviation census = census_deviation(problem_, entered, expected);
    record("inflow", census);
    if (census.error != 0) return false;
    const double tolerance = inversion_error + now_.tolerances.position;
    const MotionDeviation deviation = motion_deviation(problem_, entered, expected, 0, tolerance);
    record("inflow", deviation.velocity, tolerance);
    record("inflow", deviation.position, tolerance);
    drift_tolerance_ += inversion_error;
    return true;
  }

  void check_held_charge() {
    if (!problem_.holds_charge()) return;
    held_charge_ = gather(simulation_.state().fields.held_charge);
    record("held charge",
           field_deviation("rho", held_charge_, exchange_.held_charge(), exchange_.charge_scale()),
           now_.tolerances.moments + now_.tolerances.position);
  }

  void check_mass() {
    const Field& mass = simulation_.state().moments.mass;
    const bool scalar = plan_.variant.quantities == Quantities::scalar_mass;
    const Deviation own =
        scalar ? mass_deviation(problem_, mass, reference::scalar_mass(problem_, now_.state.particles),
                                now_.scales.charge)
               : mass_deviation(problem_, mass, now_.moments.mass, now_.scales.mass);
    record(scalar ? "scalar mass" : "mass", worst_of_ranks(communicator_, own), now_.tolerances.moments);
  }

  void check_current() {
    const auto [current, charge] = gather_current(simulation_.context(), simulation_.state().moments);
    const double tolerance = now_.tolerances.moments;
    record("current", field_deviation("J", current, now_.moments.current, now_.scales.current), tolerance);
    record("charge", field_deviation("rho", charge, now_.moments.charge, now_.scales.charge), tolerance);
  }

  void check_operator() {
    const Context& context = simulation_.context();
    const HostField x = reference::pinned(problem_.grid, Random(1).field(problem_.grid.nodes(), 1));
    Field probe(context.exec(), context.layout(), Location::node, Scalar::f64, 3);
    probe.upload(x);
    const HostField actual = gather(simulation_.maxwell().apply(simulation_.state().moments, probe));
    const HostField expected = reference::apply_operator(problem_, now_.moments.mass, x);
    record("operator", field_deviation("(A x)", actual, expected, now_.scales.operator_norm),
           now_.tolerances.moments + inner_rounding());
  }

  /// The probe takes the operator that the solver iterates on. `solve` holds the true one to the level's
  /// rounding.
  double inner_rounding() const {
    const std::string& inner = plan_.choice.solver.inner_precision;
    return inner == "half" ? 0x1p-10 : inner == "single" ? 16 * epsilon_of(Scalar::f32) : 0;
  }

  /// The solution must satisfy the reference's equation, to within what the solver was asked for.
  void check_solve(const HostField& e_theta) {
    const HostField source = exchange_.source();
    const HostField b = reference::right_hand_side(problem_, now_.state, now_.moments.current, source);
    const HostField a_x = reference::apply_operator(problem_, now_.moments.mass, e_theta);
    const double b_norm =
        std::sqrt(std::inner_product(b.values.begin(), b.values.end(), b.values.begin(), 0.0));
    const double scale = now_.scales.system(largest_magnitude(e_theta)) +
                         problem_.theta * problem_.dt * largest_magnitude(source);
    const double asked = scale == 0 ? 0 : plan_.choice.solver.tolerance.value_or(0) * b_norm / scale;
    record("solve", field_deviation("(A E)", a_x, b, scale), now_.tolerances.moments + asked);
    // E and B each take up to twice the solution's error, and the moved particles feed it back.
    drift_scale_ = std::max(drift_scale_, scale);
    drift_tolerance_ += 4 * (now_.tolerances.moments + asked + now_.tolerances.position);
  }

  void check_fields(const HostField& e_theta, const HostState& next) {
    HostState expected{now_.state.e, now_.state.b, {}};
    reference::advance_fields(problem_, e_theta, expected);
    const double e = largest_magnitude(e_theta) + largest_magnitude(now_.state.e);
    const double b = largest_magnitude(now_.state.b) + problem_.dt * now_.scales.difference * e;
    record("fields", field_deviation("E", next.e, expected.e, e), now_.tolerances.fields);
    record("fields", field_deviation("B", next.b, expected.b, b), now_.tolerances.fields);
  }

  /// A particle that lands within rounding of where it is removed may be there or not: it goes as in
  /// `actual`.
  Pushed push_like(const HostField& e_theta, const Records& actual) {
    Records inside = now_.state.particles;
    const Records outside = reference::push(problem_, inside, reference::smoothed(problem_, e_theta),
                                            reference::turning_field(problem_, now_.state),
                                            shift_ ? shift_->displacement() : HostField{},
                                            reference::smoothed(problem_, now_.state.e));
    const auto holds = [](const Records& records, const ParticleRecord& p) {
      return std::ranges::binary_search(records, p.id, {}, &ParticleRecord::id);
    };
    Records all;
    std::ranges::merge(inside, outside, std::back_inserter(all), {}, &ParticleRecord::id,
                       &ParticleRecord::id);
    Pushed pushed;
    for (const ParticleRecord& p : all) {
      const double travel = 1 + std::sqrt(dot(p.velocity, p.velocity)) * problem_.dt * now_.scales.difference;
      const bool either = is_on_the_brink(problem_, p, travel * now_.tolerances.position);
      runs_may_part_ |= either;
      (holds(either ? actual : inside, p) ? pushed.survivors : pushed.absorbed).push_back(p);
    }
    return pushed;
  }

  void check_push(const HostField& e_theta, const Records& particles, const Records& expected) {
    const MotionDeviation deviation =
        motion_deviation(problem_, particles, expected, largest_magnitude(e_theta), now_.tolerances.position);
    record("push v", deviation.velocity, now_.tolerances.velocity);
    record("push x", deviation.position, now_.tolerances.position);
  }

  void check_totals(const HostField& charge_before) {
    const Totals actual = simulation_.totals();
    const Totals expected =
        reference::totals_of(problem_, now_.state, charge_before, now_.moments.charge, held_charge_);
    Deviation worst;
    const auto note = [&](const std::string& name, double value, double wanted, double scale) {
      worst.note(value, wanted, scale, [&] { return name; });
    };
    note("the particle count", double(actual.particles), double(expected.particles), 0);
    note("the electric energy", actual.energy_electric, expected.energy_electric, expected.energy_electric);
    note("the magnetic energy", actual.energy_magnetic, expected.energy_magnetic, expected.energy_magnetic);
    for (std::size_t s = 0; s < problem_.species.size(); ++s) {
      note("the kinetic energy of " + problem_.species[s].name, actual.energy_kinetic.at(s),
           expected.energy_kinetic[s], std::abs(expected.energy_kinetic[s]));
    }
    note("the booked particles", double(actual.ledger.particles), double(exchange_.ledger().particles), 0);
    for (int account = 0; account < Ledger::accounts; ++account) {
      note(fmt::format("ledger_{}", Ledger::names[account]), actual.ledger.energy[account],
           exchange_.ledger().energy[account], exchange_.scale_of(account));
    }
    const double charge = largest_magnitude(now_.scales.charge) + largest_magnitude(charge_before) +
                          largest_magnitude(held_charge_);
    note("the Gauss residual", actual.gauss_residual, expected.gauss_residual,
         now_.scales.difference * largest_magnitude(now_.state.e) + 4 * std::numbers::pi * charge);
    record("totals", worst, now_.tolerances.moments + now_.tolerances.velocity);
  }

  void check_against_history() {
    if (runs_may_part_ || step_ >= std::ssize(history_)) return;
    const HostState& expected = history_[step_];
    // Each run's removals have been checked from its own state; rounding may have decided one differently.
    runs_may_part_ = expected.particles.size() != now_.state.particles.size();
    if (runs_may_part_) return;
    record("steps", field_deviation("E", now_.state.e, expected.e, drift_scale_), drift_tolerance_);
    record("steps", field_deviation("B", now_.state.b, expected.b, drift_scale_), drift_tolerance_);
    // A particle within rounding of a wall may bounce in one run and not in the other, and both are right.
    runs_may_part_ = wall_clearance(problem_, expected.particles) <= drift_tolerance_;
  }

  const Problem& problem_;
  const Plan& plan_;
  const std::vector<HostState>& history_;
  const Communicator& communicator_;
  Simulation simulation_;
  Snapshot now_;
  std::optional<ShiftCheck> shift_;
  ExchangeCheck exchange_;
  bool is_principal_;
  HostField held_charge_;  ///< the strategies'; empty while there is none
  int step_ = 0;
  double drift_scale_ = 0;
  double drift_tolerance_ = 0;
  bool runs_may_part_ = false;
  std::vector<Check> checks_;
};

}  // namespace

Bench::Bench(Scenario scenario, int steps, bool with_own_run)
    : scenario_(std::move(scenario)), steps_(steps), with_own_run_(with_own_run) {
  std::ranges::sort(scenario_.state.particles, {}, &ParticleRecord::id);
}

const std::vector<HostState>& Bench::history(Precision precision) {
  const bool full = precision == Precision::full;
  std::vector<HostState>& states = full ? history_ : history_from_single_;
  if (!states.empty()) return states;
  reference::Simulation run(scenario_.problem, full ? scenario_.state : rounded_to_single(scenario_.state),
                            {.restart = 100, .max_iterations = 10000});
  std::vector<HostState> steps{run.state()};
  for (int step = 1; with_own_run_ && step <= steps_; ++step) {
    if (run.step().outcome == SolveReport::Outcome::not_converged) {
      throw Failure(
          fmt::format("the reference's solve does not converge in step {} of {}", step, scenario_.name));
    }
    steps.push_back(run.state());
  }
  return states = std::move(steps);
}

std::vector<Check> Bench::run(const Plan& plan, const Communicator& communicator) {
  const std::vector<HostState>& states = history(plan.variant.precision);
  try {
    return Trial(scenario_, plan, states, communicator).run(steps_);
  } catch (const std::exception& error) {
    if (communicator.size() > 1) throw;  // the other ranks may not have seen it
    return {{"run", Deviation::fault(error.what())}};
  }
}

}  // namespace semipic::verify
