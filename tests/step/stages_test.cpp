// Stages that insert, erase and change particles: the moments follow them, and the ledger closes.
#include <set>

#include "experiments/app/verify/gather.hpp"
#include "experiments/app/verify/particle_deviation.hpp"
#include "experiments/app/verify/random_state.hpp"
#include "reference/reference.hpp"
#include "tests/comm/ranks.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

using Work = std::function<void(const Context&, State&, Ledger&)>;

StageEntry stage(const Work& work, StageEntry::When when = StageEntry::When::after_push) {
  struct Doing final : Stage {
    explicit Doing(Work task) : work(std::move(task)) {}
    void run(const Context& context, State& state, Ledger& booked) override { work(context, state, booked); }
    Work work;
  };
  return {"test", when, [=](const Context& /*context*/) { return std::make_unique<Doing>(work); }};
}

/// Enough in one cell to overflow its bin, and one in each cell along x.
void insert_some(const Context& /*context*/, State& state, Ledger& /*booked*/) {
  verify::Random random(state.step);
  std::vector<ParticleRecord> records;
  for (int i = 0; i < 46; ++i) {
    records.push_back({{i < 6 ? i : 2, 1, 0},
                       i % 2,
                       {0.6, 0.5, 0.25},
                       random.vector(0.3),
                       i % 2 == 0 ? -1e-5 : 1e-5,
                       state.particles.take_ids(1)});
  }
  state.particles.insert(records);
}

/// On odd steps, so that some steps only insert. The ids include some that no particle has.
void erase_some(const Context& /*context*/, State& state, Ledger& /*booked*/) {
  std::vector<std::uint64_t> ids;
  for (std::uint64_t back = 1; state.step % 2 == 1 && back < 900; back += 3)
    ids.push_back(state.particles.next_id - back);
  state.particles.erase(ids);
}

Problem open_box(Shape shape) {
  Problem problem = box({6, 3, 2}, "EM----", shape);
  problem.species[1].at_walls = AtWalls::absorb;
  problem.theta = 0.6;
  return problem;
}

std::unique_ptr<Simulation> on_all_ranks(const Problem& problem, Plan plan,
                                         const std::vector<StageEntry>& stages) {
  plan.stages = stages;
  auto simulation = std::make_unique<Simulation>(problem, plan, world());
  simulation->load(verify::random_state(problem, {.crowds = {70, 33}, .travel = 0.4}));
  simulation->start();
  return simulation;
}

TEST_CASE("the ledger closes while stages and walls add and take particles", "[ranks][device]") {
  const Problem problem = open_box(GENERATE(Shape::cic, Shape::tsc));
  for (const Plan& plan : all_plans(problem)) {
    INFO(label(plan));
    const auto simulation = on_all_ranks(problem, plan, {stage(insert_some), stage(erase_some)});
    const Totals start = simulation->totals();
    for (int step = 0; step < 5; ++step) {
      // The reference deposits the particles afresh, so it differs if the moments have missed an edit.
      reference::Simulation serial(problem, verify::gather_state(*simulation));
      const Totals cached = simulation->totals();
      CHECK(cached.energy_total() == Approx(serial.totals().energy_total()).epsilon(1e-14));
      CHECK(cached.particles == serial.state().particles.size());
      serial.step();
      simulation->step();
      const HostField e = verify::gather_state(*simulation).e;
      CHECK(verify::field_deviation("E", e, serial.state().e, verify::largest_magnitude(e)).error < 1e-12);
    }
    const Totals end = simulation->totals();
    CHECK(end.energy_balance() == Approx(start.energy_total()).epsilon(1e-13));
    CHECK(end.particles == start.particles + end.ledger.particles);
    CHECK(end.ledger.energy[Ledger::injected] > 0);
    CHECK(end.ledger.energy[Ledger::escaped] < 0);
    CHECK(end.ledger.energy[Ledger::theta] < 0);

    std::set<std::uint64_t> ids;
    for (const ParticleRecord& p : verify::gather_state(*simulation).particles) ids.insert(p.id);
    CHECK(ids.size() == end.particles);
  }
}

TEST_CASE("erase takes exactly the particles that it names", "[device]") {
  const Problem problem = open_box(Shape::cic);
  const HostState start = verify::random_state(problem, {.crowds = {70, 33}});
  for (const char* sort : {"full", "incremental"}) {
    const auto simulation = started(problem, plan_for(problem, {tested_backend_name(), sort}), start);
    verify::Records kept;
    std::vector<std::uint64_t> ids{7, start.particles[0].id};
    for (const ParticleRecord& p : start.particles) {
      if (p.id % 3 == start.particles[0].id % 3 || p.cell.x == 4) {
        ids.push_back(p.id);
      } else {
        kept.push_back(p);
      }
    }
    simulation->state().particles.erase(ids);
    const verify::Records left = verify::gather_state(*simulation).particles;
    REQUIRE(verify::census_deviation(problem, left, kept).where.empty());
    const verify::MotionDeviation moved = verify::motion_deviation(problem, left, kept, 0, -1);
    CHECK(moved.position.error + moved.velocity.error == 0);
  }
}

TEST_CASE("a stage that changes velocities balances only if it books their energy", "[ranks]") {
  const bool books = GENERATE(true, false);
  const Problem problem = open_box(Shape::cic);
  const Work friction = [=](const Context& context, State& state, Ledger& booked) {
    Particles& particles = state.particles;
    if (context.communicator().rank() != 0) return;
    const auto columns = particles.columns<double, double>();
    for (Bin bin = 0; bin < particles.grid().bin_count(); ++bin) {
      for (Slot i = particles.all().first_of(bin); i < particles.all().end_of(bin); ++i) {
        const double mass = columns.charge[i] / problem.species[bin % 2].charge_to_mass;
        if (books) booked.energy[Ledger::antenna] -= 0.75 * mass * columns.vx[i] * columns.vx[i] / 2;
        columns.vx[i] /= 2;
      }
    }
    particles.changed = true;
  };
  const auto simulation =
      on_all_ranks(problem, plan_for(problem, {"cpu", "incremental", "fused"}), {stage(friction)});
  const double start = simulation->totals().energy_total();
  for (int step = 0; step < 4; ++step) simulation->step();
  CHECK((std::abs(simulation->totals().energy_balance() / start - 1) < 1e-13) == books);
}

TEST_CASE("stages run in their order, on either side of the push") {
  const Problem problem = box({3, 1, 1}, "------", Shape::cic);
  HostState start = vacuum(problem.grid);
  add_particle(problem, start, {0.25, 0.5, 0.5}, {0.5 * problem.grid.spacing().x / problem.dt, 0, 0}, 1e-40);
  std::vector<double> seen;
  const auto look = [&](double tag) {
    return [&seen, tag](const Context&, State& state, Ledger&) {
      seen.push_back(tag + state.particles.download()[0].offset.x);
    };
  };
  Plan plan = plan_for(problem, {"cpu"});
  plan.stages = {stage(look(10)), stage(look(20), StageEntry::When::before_push), stage(look(30))};
  started(problem, plan, start)->step();
  CHECK(seen == std::vector{20.25, 10.75, 30.75});
}

}  // namespace
}  // namespace semipic::test
