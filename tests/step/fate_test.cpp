// What becomes of a particle at the faces of the box, by numbers worked by hand.
#include "lib/physics/mover.hpp"
#include "reference/reference.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

TEST_CASE("a particle stays, moves or is removed, by the faces that it crosses") {
  const Shape shape = GENERATE(Shape::cic, Shape::tsc);
  ParticleBox box{{4, 1, 1}, {false, true, true}, shape, 0, 0b01};
  const auto fate = [&](unsigned exits, double x, int species = 0) {
    box.exits = exits;
    ParticleRecord p{.cell = {1, 0, 0}, .species = species, .offset = {x - 1 + cell_shift(shape), 0.5, 0.5}};
    const Fate found = box.relocate(p);
    CHECK(is_removed(p) == (found == Fate::remove));
    return found;
  };
  constexpr unsigned low = 1, high = 2;
  CHECK(fate(low | high, 1.25) == Fate::stay);
  CHECK(fate(low | high, 3.99) == Fate::move);
  CHECK(fate(low | high, 0) == Fate::move);
  CHECK(fate(low | high, 4) == Fate::remove);
  CHECK(fate(low | high, -0.01) == Fate::remove);
  CHECK(fate(low | high, -0.01, 1) == Fate::move);
  // It bounces off the other face first.
  CHECK(fate(low, 7.9) == Fate::move);
  CHECK(fate(low, 8.1) == Fate::remove);
  CHECK(fate(high, -3.9) == Fate::move);
  CHECK(fate(high, -4.1) == Fate::remove);
}

TEST_CASE("a wall absorbs a beam on time, and the ledger takes its energy", "[device]") {
  Problem problem = box({4, 2, 1}, "EM----", GENERATE(Shape::cic, Shape::tsc));
  problem.species[0].at_walls = AtWalls::absorb;
  // Half a cell a step, with charges too small to bend a path. The positive ones are reflected.
  const double speed = 0.5 * problem.grid.spacing().x / problem.dt;
  const double each = 1e-30 / 4 * speed * speed / 2;
  HostState start = vacuum(problem.grid);
  for (const double charge : {-1e-30, 1e-30}) {
    add_particle(problem, start, {3.25, 0.3, 0.3}, {speed, 0, 0}, charge);
    add_particle(problem, start, {1.25, 0.3, 0.3}, {-speed, 0, 0}, charge);
  }
  const auto follow = [&](auto& simulation) {
    for (const int lost : {0, 1, 2, 2}) {
      simulation.step();
      const Totals totals = simulation.totals();
      CHECK(totals.particles == 4U - lost);
      CHECK(totals.ledger.particles == -lost);
      CHECK(totals.ledger.energy[Ledger::escaped] / each == Approx(-lost).margin(1e-13));
      CHECK(totals.energy_kinetic[0] / each == Approx(2 - lost).margin(1e-13));
      CHECK(totals.energy_kinetic[1] / each == Approx(2).margin(1e-13));
    }
  };
  reference::Simulation serial(problem, start);
  follow(serial);
  for (const Plan& plan : all_plans(problem)) {
    INFO(label(plan));
    follow(*started(problem, plan, start));
  }
}

}  // namespace
}  // namespace semipic::test
