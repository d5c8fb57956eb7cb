// One relativistic particle in uniform fields, against the exact orbits. q/m is 1.
#include "lib/physics/relativity.hpp"

#include <algorithm>
#include <random>

#include "lib/particles/juttner_flux.hpp"
#include "reference/relativity.hpp"
#include "tests/support/catch.hpp"

using namespace semipic;

namespace {

constexpr Kinematics law{true};

double length(const Real3& v) { return std::sqrt(dot(v, v)); }

/// x is half a step ahead of u.
struct Orbit {
  Real3 u, e, b;
  double dt;
  Real3 x = dt / 2 * law.velocity(u);

  void step() {
    const Real3 kick = dt / 2 * e, turn = dt / 2 * b;
    const auto pushed = Relativity<>::push(u, Relativity<>::predict(u, kick, turn), kick, turn);
    u = pushed.u;
    x = x + dt * pushed.flight;
  }
};

double momentum_of(double gamma) { return std::sqrt(gamma * gamma - 1); }

}  // namespace

TEST_CASE("a gyration keeps its energy, on a circle that widens with the step") {
  const double gamma = GENERATE(1.01, 10.0, 1000.0), angle = GENERATE(0.1, 5.0);
  Orbit orbit{{momentum_of(gamma), 0, 0}, {}, {0, 0, 1}, angle * gamma};
  const Real3 centre{0, -orbit.u.x, 0};
  const double radius = orbit.u.x * std::sqrt(1 + angle * angle / 4);
  double radius_error = 0;
  for (int step = 0; step < 2000; ++step, orbit.step())
    radius_error = std::max(radius_error, std::abs(length(orbit.x - centre) / radius - 1));
  UNSCOPED_INFO("gyration " << gamma << " " << angle << ": " << radius_error << " "
                            << law.lorentz_factor(orbit.u) / gamma - 1);
  CHECK(radius_error < 1e-13);
  CHECK(std::abs(law.lorentz_factor(orbit.u) / gamma - 1) < 1e-13);
}

TEST_CASE("a particle that rides with E x B feels no force") {
  const double gamma = GENERATE(1.01, 10.0, 1000.0), angle = GENERATE(0.1, 5.0);
  const Real3 u{momentum_of(gamma), 0, 0}, b{0, 0, 1};
  Orbit orbit{u, cross(b, law.velocity(u)), b, angle * gamma};
  for (int step = 0; step < 2000; ++step) orbit.step();
  CHECK(length(orbit.u - u) / u.x < (gamma < 1000 ? 1e-13 : 1e-9));
}

TEST_CASE("a gyration in a drifting frame keeps its energy there, and drifts at E / B") {
  const double gamma = GENERATE(1.01, 10.0, 1000.0), drift = GENERATE(0.05, 0.5, 0.995);
  const double angle = GENERATE(0.1, 1.0, 5.0);
  const Real3 frame = law.stored({drift, 0, 0});
  const double boost = law.lorentz_factor(frame);
  // B is 1 in that frame, whose clock is slow by `boost`.
  Orbit orbit{
      boosted({0, momentum_of(gamma), 0}, frame), {0, frame.x, 0}, {0, 0, boost}, angle * gamma * boost};
  const double start = orbit.x.x;
  constexpr int steps = 4000;
  for (int step = 0; step < steps; ++step) orbit.step();
  CAPTURE(gamma, drift, angle);
  // Of the way, up to a diameter is the gyration's.
  const double diameter = 2 * momentum_of(gamma) * std::sqrt(1 + angle * angle / 4);
  CHECK(std::abs(orbit.x.x - start - drift * steps * orbit.dt) < diameter + 2e-4 * drift * steps * orbit.dt);
  CHECK(std::abs(law.energy(0.5, boosted(orbit.u, -1.0 * frame)) / (gamma - 1) - 1) < 1e-7);
}

TEST_CASE("an orbit in oblique fields is of second order") {
  const auto end_of = [](int steps) {
    Orbit orbit{{1, -2, 0.5}, {0.3, 0.5, -0.4}, {0.6, -0.2, 1}, 10.0 / steps};
    for (int step = 0; step < steps; ++step) orbit.step();
    return std::pair{orbit.u, orbit.x - orbit.dt / 2 * law.velocity(orbit.u)};
  };
  const auto coarse = end_of(100), middle = end_of(200), fine = end_of(400);
  CHECK(std::abs(std::log2(length(coarse.first - middle.first) / length(middle.first - fine.first)) - 2) <
        0.01);
  CHECK(std::abs(std::log2(length(coarse.second - middle.second) / length(middle.second - fine.second)) - 2) <
        0.01);
}

TEST_CASE("whatever the prediction, a push gains the work of the current that was deposited") {
  std::mt19937_64 engine(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same draws on every run
  std::uniform_real_distribution<double> decade(-4, 3);
  std::normal_distribution<double> normal;
  const auto vector = [&] {
    return std::pow(10, decade(engine)) * Real3{normal(engine), normal(engine), normal(engine)};
  };
  double worst = 0;
  int disagreements = 0;
  constexpr int pushes = 100000;
  for (int push = 0; push < pushes; ++push) {
    const Real3 u = vector(), e = vector(), b = vector();
    const double k = reference::kinetic(u), unrelated = reference::kinetic(vector());
    const Relativity<>::Prediction predicted{law.lorentz_factor(u), (unrelated - k) / 2};
    const double light = 1 / predicted.mean();
    const Real3 mean_velocity = scaled_rotation(light * b, light).times(u + e);
    const double after = reference::kinetic(Relativity<>::push(u, predicted, e, b).u);
    const double error = std::abs(after - k - 2 * dot(e, mean_velocity)) /
                         (k + unrelated + 2 * length(e) * light * length(u + e));
    worst = error <= worst ? worst : error;
    const double mean = 1 + (k + reference::predicted_kinetic(u, e, b)) / 2;
    disagreements += std::abs(Relativity<>::predict(u, e, b).mean() / mean - 1) < 1e-9 ? 0 : 1;
  }
  CHECK(worst < 1e-14);
  CHECK(disagreements == 0);
}

TEST_CASE("a particle that the push stops dead keeps the energy that it is owed") {
  const Real3 u{0.75, 0, 0}, e{-0.375, 0, 0};
  const Real3 after = Relativity<>::push(u, {1.25, 0.25}, e, {}).u;
  CHECK(std::abs(after.x / reference::rescaled(u, {}, 0.75).x - 1) < 1e-14);
  CHECK(Relativity<>::push({}, {1, 0}, {}, {1, 2, 3}).u == Real3{});
}

TEST_CASE("the fluxes through two opposite faces differ by the drift") {
  const double thermal = GENERATE(1e-4, 0.1, 1.0, 10.0);
  const FacePlasma plasma{1,
                          GENERATE(Real3{1e-4, 0, 0}, Real3{0.3, -0.9, 0.1}, Real3{0.9999, 0, 0}),
                          {thermal, thermal, thermal}};
  const double in = detail::JuttnerFlux(plasma, 0, 0).flux, out = detail::JuttnerFlux(plasma, 0, 1).flux;
  CHECK(std::abs(in - out - plasma.drift.x) < 1e-9 * in);
}
