// The physics of one particle, as functions of plain values: the gathered fields go in, and its new state or
// its response comes out. Every push and deposit calls these, whether `Real` is a number in a list, a CPU's
// SIMD pack or a GPU's lane.
#pragma once

#include "lib/physics/particle_box.hpp"
#include "lib/physics/response.hpp"

namespace semipic {

/// dt / dx: the change of offset in one step, for unit velocity.
inline Real3 cells_per_speed(const Problem& problem) {
  const Real3 spacing = problem.grid.spacing();
  return {problem.dt / spacing.x, problem.dt / spacing.y, problem.dt / spacing.z};
}

/// `Number` is the type of the arithmetic, and of each lane of a pack. beta is (q/m) dt / 2.
template <class Number>
struct Mover {
  template <class Real>
  struct Motion {
    Vec3<Real> offset, velocity;
  };

  template <class Real>
  struct Rotated {
    Tensor<Real> tensor;
    Vec3<Real> v;
    SEMIPIC_HD Vec3<Real> vector() const { return tensor.times(v); }
  };

  /// Rounded to FP32, beta would differ from the deposit's, and the energy would drift one way at every step.
  /// So it is kept as two parts, of which the smaller is still large enough to outlast the rounding of their
  /// sum.
  struct Beta {
    Number most, rest = 0;

    SEMIPIC_HD explicit Beta(double beta) : most(static_cast<Number>(beta)) {
      if constexpr (sizeof(Number) < sizeof(double)) {
        most *= 0.999F;
        rest = static_cast<Number>(beta - most);
      }
    }
    template <class Real>
    SEMIPIC_HD Vec3<Real> times(const Vec3<Real>& f) const {
      if constexpr (sizeof(Number) < sizeof(double))
        return {most * f.x + rest * f.x, most * f.y + rest * f.y, most * f.z + rest * f.z};
      return {most * f.x, most * f.y, most * f.z};
    }
  };

  Vec3<Number> dt_over_dx;

  static Mover of(const Problem& problem) { return {vec_cast<Number>(cells_per_speed(problem))}; }

  /// TPIC Eq. 6: from x(n + 1/2) and v(n) to x(n + 3/2) and v(n + 1). The offset may leave [0, 1).
  template <class Real>
  SEMIPIC_HD Motion<Real> push(const Motion<Real>& p, const Beta& beta, const Vec3<Real>& e,
                               const Vec3<Real>& b) const {
    return push_in_scaled(p, beta.times(e), beta.times(b));
  }

  /// The same, in fields that Beta::times has scaled.
  template <class Real>
  SEMIPIC_HD Motion<Real> push_in_scaled(const Motion<Real>& p, const Vec3<Real>& beta_e,
                                         const Vec3<Real>& beta_b) const {
    Vec3<Real> v;
    if constexpr (sizeof(Number) < sizeof(double)) {
      v = pushed_without_bias<Real>(p.velocity, beta_e, beta_b, 1 + p.offset.x + p.offset.y + p.offset.z);
    } else {
      v = pushed_velocity(p.velocity, beta_e, beta_b);
    }
    return {
        {p.offset.x + dt_over_dx.x * v.x, p.offset.y + dt_over_dx.y * v.y, p.offset.z + dt_over_dx.z * v.z},
        v};
  }

  /// `push_in_scaled` under relativity, where the velocity is gamma v. `beta_e_start` is from E(n).
  template <class Lanes = PlainNumber, class Real>
  SEMIPIC_HD Motion<Real> push_relativistic(const Motion<Real>& p, const Vec3<Real>& beta_e,
                                            const Vec3<Real>& beta_b, const Vec3<Real>& beta_e_start) const {
    return push_predicted<Lanes>(p, Relativity<Real, Lanes>::predict(p.velocity, beta_e_start, beta_b),
                                 beta_e, beta_b);
  }

  template <class Lanes, class Real>
  SEMIPIC_HD Motion<Real> push_predicted(const Motion<Real>& p,
                                         const typename Relativity<Real, Lanes>::Prediction& predicted,
                                         const Vec3<Real>& beta_e, const Vec3<Real>& beta_b) const {
    const auto [u, v] = Relativity<Real, Lanes>::push(p.velocity, predicted, beta_e, beta_b);
    return {
        {p.offset.x + dt_over_dx.x * v.x, p.offset.y + dt_over_dx.y * v.y, p.offset.z + dt_over_dx.z * v.z},
        u};
  }

  /// The offset that `push` gives, from the old one and the new velocity. It rounds alike in every kernel, so
  /// one kernel may find a particle's next cell and another write its offset there.
  SEMIPIC_HD Vec3<Number> landing(const Vec3<Number>& offset, const Vec3<Number>& v) const {
    return {std::fma(dt_over_dx.x, v.x, offset.x), std::fma(dt_over_dx.y, v.y, offset.y),
            std::fma(dt_over_dx.z, v.z, offset.z)};
  }

  /// scale * alpha, and that times `v`. With the scale beta q / V and v / beta for `v`, these are the
  /// particle's terms of M and J^ (TPIC Eqs. 1 and 3).
  template <class Real>
  SEMIPIC_HD static Rotated<Real> respond(const Real& scale, const Vec3<Real>& v, const Real& beta,
                                          const Vec3<Real>& b) {
    return {scaled_rotation(beta * b, scale), v};
  }

  /// q v^2, which is the kinetic energy times 2 q / m.
  template <class Real>
  SEMIPIC_HD static Real energy(const Real& charge, const Vec3<Real>& v) {
    return charge * dot(v, v);
  }
};

}  // namespace semipic
