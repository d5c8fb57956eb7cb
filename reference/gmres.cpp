#include "reference/gmres.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "reference/mesh.hpp"

namespace semipic::reference {
namespace {

constexpr double epsilon = std::numeric_limits<double>::epsilon();
/// A stalled residual is round-off below this many times epsilon (|A| |x| + |b|).
constexpr double round_off_factor = 16;

double inner(const HostField& a, const HostField& b) {
  return std::inner_product(a.values.begin(), a.values.end(), b.values.begin(), 0.0);
}

double norm(const HostField& a) { return std::sqrt(inner(a, a)); }

HostField divided(HostField a, double divisor) {
  for (double& value : a.values) value /= divisor;
  return a;
}

/// min |r e_1 - H y| for a Hessenberg matrix H that grows by columns, kept triangular by Givens rotations.
class LeastSquares {
 public:
  explicit LeastSquares(double r) : right_{r} {}

  void append(std::vector<double> column) {
    const std::size_t k = columns_.size();
    for (std::size_t i = 0; i < k; ++i) rotations_[i].apply(column[i], column[i + 1]);
    const double length = std::hypot(column[k], column[k + 1]);
    rotations_.push_back({column[k] / length, column[k + 1] / length});
    right_.push_back(0);
    rotations_[k].apply(column[k], column[k + 1]);
    rotations_[k].apply(right_[k], right_[k + 1]);
    columns_.push_back(std::move(column));
  }

  double residual() const { return std::abs(right_.back()); }

  std::vector<double> solution() const {
    std::vector<double> y(right_.begin(), right_.end() - 1);
    for (std::size_t k = y.size(); k-- > 0;) {
      y[k] /= columns_[k][k];
      for (std::size_t i = 0; i < k; ++i) y[i] -= columns_[k][i] * y[k];
    }
    return y;
  }

 private:
  struct Rotation {
    double cosine, sine;
    void apply(double& a, double& b) const {
      const double rotated_a = cosine * a + sine * b;
      b = cosine * b - sine * a;
      a = rotated_a;
    }
  };

  std::vector<std::vector<double>> columns_;
  std::vector<Rotation> rotations_;
  std::vector<double> right_;
};

struct Cycle {
  int iterations = 0;
  double operator_norm = 0;  ///< the largest |A v| among the basis vectors
};

/// Adds to x the best correction in the Krylov space of its residual r.
Cycle improve(const Operator& apply, const HostField& r, double target, int most_iterations, HostField& x) {
  Cycle cycle;
  std::vector<HostField> basis{divided(r, norm(r))};
  LeastSquares least_squares(norm(r));
  while (cycle.iterations < most_iterations && least_squares.residual() > target) {
    HostField w = apply(basis.back());
    ++cycle.iterations;
    cycle.operator_norm = std::max(cycle.operator_norm, norm(w));
    std::vector<double> column;
    for (const HostField& v : basis) {
      column.push_back(inner(w, v));
      add_scaled(w, -column.back(), v);
    }
    const double remainder = norm(w);
    column.push_back(remainder);
    least_squares.append(column);
    if (remainder <= round_off_factor * epsilon * cycle.operator_norm) break;  // the space is exhausted
    basis.push_back(divided(w, remainder));
  }
  const std::vector<double> y = least_squares.solution();
  for (std::size_t k = 0; k < y.size(); ++k) add_scaled(x, y[k], basis[k]);
  return cycle;
}

}  // namespace

Solution gmres(const Operator& apply, const HostField& b, const SolverChoice& choice) {
  using Outcome = SolveReport::Outcome;
  HostField x(b.extent, b.components);
  const double b_norm = norm(b);
  if (b_norm == 0) return {x, {}};

  const double target = choice.tolerance.value_or(epsilon) * b_norm;
  HostField r = b;
  double operator_norm = 0;
  int iterations = 0;
  const auto finish = [&](Outcome outcome) { return Solution{x, {outcome, iterations, norm(r) / b_norm}}; };
  while (std::isfinite(norm(r)) && iterations < choice.max_iterations) {
    const double before = norm(r);
    const int most_iterations = std::min(choice.restart, choice.max_iterations - iterations);
    const Cycle cycle = improve(apply, r, target / 2, most_iterations, x);
    iterations += cycle.iterations;
    operator_norm = std::max(operator_norm, cycle.operator_norm);
    r = b;
    add_scaled(r, -1, apply(x));

    if (norm(r) <= target) return finish(Outcome::converged);
    const double round_off = round_off_factor * epsilon * (operator_norm * norm(x) + b_norm);
    if (norm(r) > before / 2 && norm(r) <= round_off) return finish(Outcome::round_off);
  }
  return finish(Outcome::not_converged);
}

}  // namespace semipic::reference
