// The relativistic push and its mean Lorentz factor, for FP64 numbers or packs of them. docs/relativity.md
// derives them. The fields are those at the particle, times beta.
#pragma once

#include "lib/physics/response.hpp"

namespace semipic {

/// What the stored velocity u stands for: v, or gamma v.
struct Kinematics {
  bool relativistic = false;

  SEMIPIC_HD double lorentz_factor(const Real3& u) const { return relativistic ? sqrt(1 + dot(u, u)) : 1; }
  SEMIPIC_HD Real3 velocity(const Real3& u) const { return relativistic ? 1 / lorentz_factor(u) * u : u; }
  /// From a three-velocity, which with relativity must be below 1.
  SEMIPIC_HD Real3 stored(const Real3& v) const { return relativistic ? 1 / sqrt(1 - dot(v, v)) * v : v; }
  /// The kinetic energy times 2 q / m, as Mover::energy.
  SEMIPIC_HD double energy(double charge, const Real3& u) const {
    return relativistic ? 2 * charge * dot(u, u) / (1 + lorentz_factor(u)) : charge * dot(u, u);
  }
};

/// `u`, seen from a frame in which its own moves with the four-velocity `frame`.
SEMIPIC_HD Real3 boosted(const Real3& u, const Real3& frame) {
  return u + (sqrt(1 + dot(u, u)) + dot(frame, u) / (1 + sqrt(1 + dot(frame, frame)))) * frame;
}

/// What Relativity asks of its numbers besides arithmetic. A CPU's instruction set does the same for packs.
struct PlainNumber {
  SEMIPIC_HD static void root(double& value) { value = sqrt(value); }
  SEMIPIC_HD static void at_least(double& value, const double& low) { value = value > low ? value : low; }
  SEMIPIC_HD static void at_most(double& value, const double& high) { value = value < high ? value : high; }
  SEMIPIC_HD static void zero_unless_positive(double& value, const double& test) {
    value = test > 0 ? value : 0;
  }
  SEMIPIC_HD static bool any_positive(const double& value) { return value > 0; }
};

template <class Real = double, class Lanes = PlainNumber>
struct Relativity {
  /// The step's mean Lorentz factor is Gamma = gamma + rise.
  struct Prediction {
    Real gamma, rise;
    SEMIPIC_HD Real mean() const { return gamma + rise; }
  };

  struct Pushed {
    Vec3<Real> u;
    Vec3<Real> flight;  ///< the velocity from x(n + 1/2) to x(n + 3/2)
  };

  /// By Newton's method, for an implicit push in `e`, which is E(n). The deposit and the push each call this,
  /// and the energy is exact because they agree. So a lane that is done ignores its neighbours' further
  /// rounds.
  SEMIPIC_HD static Prediction predict(const Vec3<Real>& u, const Vec3<Real>& e, const Vec3<Real>& b) {
    constexpr int most_rounds = 12;
    constexpr double tolerance = 0.5e-6, least_slope = 1e-4;
    const Vec3<Real> w = u + e;
    const Real a2 = dot(e, w), a1 = dot(e, cross(w, b)), a0 = dot(e, b) * dot(b, w);
    const Real u2 = dot(u, u), b2 = dot(b, b), gamma = root(1 + u2), most_rise = root(dot(e, e));
    Real rise{}, unsettled = gamma;
    SEMIPIC_ROLLED
    for (int round = 0; round < most_rounds; ++round) {
      const Real mean = gamma + rise, share = reciprocal(mean * mean + b2);
      Real q = ((a2 * mean + a1) * mean + a0) * share;
      const Real q_slope = (2 * mean * (a2 - q) + a1) * share;
      Lanes::at_least(q, -0.25 * u2);
      const Real after = root(1 + (u2 + 4 * q)), both = gamma + after;
      Real slope = after - q_slope;
      Lanes::at_least(slope, least_slope * after);
      Real step = after * (2 * q - rise * both) * reciprocal(both * slope);
      Lanes::at_least(step, 0.5 * (1 - gamma) - rise);
      Lanes::at_most(step, most_rise - rise);
      Lanes::zero_unless_positive(step, unsettled);
      rise += step;
      unsettled = step * step - tolerance * tolerance * (mean * mean);
      if (!Lanes::any_positive(unsettled)) break;
    }
    return {gamma, rise};
  }

  /// 1 / Gamma. A relativistic particle deposits like a classical one whose velocity and beta have this
  /// factor.
  SEMIPIC_HD static Real lightness(const Vec3<Real>& u, const Vec3<Real>& e, const Vec3<Real>& b) {
    return reciprocal(predict(u, e, b).mean());
  }

  /// `e` is E(n + theta), and `predicted` is from the fields that the deposit saw.
  SEMIPIC_HD static Pushed push(const Vec3<Real>& u, const Prediction& predicted, const Vec3<Real>& e,
                                const Vec3<Real>& b) {
    const Real light = reciprocal(predicted.mean());
    // The trace of u gives a direction to a result of exactly 0.
    const Vec3<Real> turned = pushed_velocity<Real>(u, e, light * b) + 1e-100 * u;
    const Vec3<Real> mean_velocity = 0.5 * light * (u + turned);
    const Real half_work = dot(e, mean_velocity);
    // The length is corrected by an addition. A factor near 1 would be rounded down more often than up.
    const Real has = dot(turned, turned), lacks = 4 * half_work * (half_work - predicted.rise);
    Real product = has * (has + lacks);
    Lanes::at_least(product, Real{});
    const Vec3<Real> next = turned + lacks * reciprocal(has + root(product) + 1e-300) * turned;
    const Real before = predicted.gamma, after = before + 2 * half_work;
    const Real share = 0.5 * reciprocal(before * after);
    return {next, mean_velocity + share * before * next - share * after * u};
  }

  /// As Kinematics::energy.
  SEMIPIC_HD static Real energy(const Real& charge, const Vec3<Real>& u) {
    const Real u2 = dot(u, u);
    return 2 * charge * u2 * reciprocal(1 + root(1 + u2));
  }

 private:
  SEMIPIC_HD static Real root(Real value) {
    Lanes::root(value);
    return value;
  }
};

}  // namespace semipic
