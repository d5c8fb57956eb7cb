// The phases of BiCGStab. Each is one pass over the vectors, which also makes the sums that the next phase's
// scalars come from.
#pragma once

#include "strategies/solver/bicgstab.hpp"
#include "strategies/solver/packed_sums.hpp"

namespace semipic {
#ifdef SEMIPIC_COMPILING_FOR_GPU
inline namespace gpu_side {
#else
inline namespace cpu_side {
#endif
namespace bicgstab {

using detail::BicgstabWork;
using State = detail::BicgstabState;

/// The method has lost its way if the residual grows this much, or sets no record in this many more products
/// than it took to the last.
inline constexpr double most_growth = 1e6;
inline constexpr int patience = 200;

template <class T>
struct Packs {
  Pack<T>*r, *shadow, *p, *v, *t, *p_hat, *s_hat, *correction;
  State* state;

  SEMIPIC_HD bool idle() const { return state->end != State::running; }
};

SEMIPIC_HD void break_down_unless_usable(State& state, double factor) {
  if (!(fabs(factor) > 0 && fabs(factor) < 1e30)) state.end = State::broke_down;
}

SEMIPIC_HD void judge(State& state, double square, State::End if_reached) {
  state.estimate = sqrt(square);
  if (state.estimate < state.best) {
    state.best = state.estimate;
    state.products_at_best = state.products;
  }
  if (state.estimate <= state.target) {
    state.end = if_reached;
  } else if (!(state.estimate < most_growth * state.best) ||
             state.products > 2 * state.products_at_best + patience) {
    state.end = State::broke_down;
  }
}

template <class T>
struct FindAlpha : Packs<T> {
  static constexpr int terms = 1;
  SEMIPIC_HD void operator()(std::size_t i, Pack<T>* sums) const { sums[0] += this->shadow[i] * this->v[i]; }
  static SEMIPIC_HD void close(State& state) {
    ++state.products;
    state.alpha = state.rho / state.sums[0];
    break_down_unless_usable(state, state.alpha);
  }
};

template <class T>
struct HalfStep : Packs<T> {
  static constexpr int terms = 1;
  SEMIPIC_HD void operator()(std::size_t i, Pack<T>* sums) const {
    const Pack<T> s = this->r[i] - static_cast<T>(this->state->alpha) * this->v[i];
    this->r[i] = s;
    sums[0] += s * s;
  }
  static SEMIPIC_HD void close(State& state) { judge(state, state.sums[0], State::reached_at_half); }
};

/// The shadow's product with the next residual follows from these sums, so that the full step can make p too.
template <class T>
struct FindOmega : Packs<T> {
  static constexpr int terms = 4;
  SEMIPIC_HD void operator()(std::size_t i, Pack<T>* sums) const {
    const Pack<T> s = this->r[i], t = this->t[i], shadow = this->shadow[i];
    sums[0] += t * s;
    sums[1] += t * t;
    sums[2] += shadow * s;
    sums[3] += shadow * t;
  }
  static SEMIPIC_HD void close(State& state) {
    ++state.products;
    state.omega = state.sums[0] / state.sums[1];
    const double rho = state.sums[2] - state.omega * state.sums[3];
    state.beta = rho / state.rho * state.alpha / state.omega;
    state.rho = rho;
    break_down_unless_usable(state, state.omega);
  }
};

template <class T>
struct FullStep : Packs<T> {
  static constexpr int terms = 1;
  SEMIPIC_HD void operator()(std::size_t i, Pack<T>* sums) const {
    const T alpha = this->state->alpha, omega = this->state->omega, beta = this->state->beta;
    const Pack<T> r = this->r[i] - omega * this->t[i];
    const Pack<T> p = r + beta * (this->p[i] - omega * this->v[i]);
    const Pack<T> step = alpha * this->p_hat[i] + omega * this->s_hat[i];
    this->correction[i] = this->state->products > 2 ? this->correction[i] + step : step;
    this->r[i] = r;
    this->p[i] = p;
    sums[0] += r * r;
  }
  static SEMIPIC_HD void close(State& state) { judge(state, state.sums[0], State::reached); }
};

template <class Phase>
struct Close {
  State* state;
  SEMIPIC_HD void operator()(std::size_t /*only*/) const {
    if (state->end == State::running) Phase::close(*state);
  }
};

template <class T>
struct Begin {
  BicgstabWork work;
  const double* residual;
  double scale, target;

  SEMIPIC_HD void operator()(std::size_t i) const {
    const T value = static_cast<T>(scale * residual[i]);
    static_cast<T*>(work.vectors.r.data)[i] = static_cast<T*>(work.vectors.shadow.data)[i] = value;
    static_cast<T*>(work.vectors.p.data)[i] = value;
    if (i == 0) *work.state = {State::running, 0, 0, target, 1, 1, 1, 0, 0, 0, {}};
  }
};

template <class T>
struct Correct {
  const State* state;
  const T *correction, *p_hat;
  double norm;
  bool cut_short;
  double* x;
  State* seen = nullptr;

  SEMIPIC_HD void operator()(std::size_t i) const {
    if (i == 0 && seen != nullptr) *seen = *state;
    // What a breakdown leaves is kept only if it is known to be a gain.
    const bool ended =
        state->end == State::running ? cut_short : state->end != State::broke_down || state->products > 2;
    if (!ended || !(state->estimate < 1)) return;
    const double full_steps = state->products >= 2 ? correction[i] : 0;
    x[i] += norm * (full_steps + (state->end == State::reached_at_half ? state->alpha * p_hat[i] : 0));
  }
};

template <class T>
SEMIPIC_HD Packs<T> packs_of(const BicgstabWork& work) {
  const detail::BicgstabVectors& v = work.vectors;
  const auto packs = [](Vector vector) { return static_cast<Pack<T>*>(vector.data); };
  return {packs(v.r),     packs(v.shadow), packs(v.p),          packs(v.v), packs(v.t),
          packs(v.p_hat), packs(v.s_hat),  packs(v.correction), work.state};
}

}  // namespace bicgstab
}
}  // namespace semipic
