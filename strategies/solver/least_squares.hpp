// The small problem of a GMRES cycle, which lives on the device: the Gram matrix of the basis, the Hessenberg
// matrix as Givens rotations leave it, and the residual estimate. The cycle starts from a unit residual.
//
// An iteration has one global reduction. It gives the products of the basis with w = A v_j, and with v_j
// itself. The second set shows how far the basis has strayed from orthonormal, and corrects the projection as
// a second Gram-Schmidt pass would. The norm of what is left of w then follows from Pythagoras.
#pragma once

#include <cmath>
#include <cstddef>

#include "lib/core/portable.hpp"

namespace semipic {

struct CycleStatus {
  int finished;  ///< turns the kernels that are already queued into no-ops
  int columns;
  double estimate;  ///< of the residual, relative to the cycle's first
};

struct LeastSquares {
  CycleStatus* status;
  double* values;  ///< `size(restart)` of them
  int restart;
  double target;  ///< the estimate that finishes the cycle

  static constexpr std::size_t size(std::size_t restart) { return (2 * restart + 7) * (restart + 2); }

  /// For i <= j + 1, with w standing as v_(j + 1): v_i . w at 2 i, and v_i . v_j at 2 i + 1.
  SEMIPIC_HD double* products() const { return row(0); }
  /// The next update of a vector is y = factors[0] y + factors[1] sum of weights[i] v_i.
  SEMIPIC_HD double* weights() const { return row(2); }
  SEMIPIC_HD double* factors() const { return row(3); }

  /// The phases of column j, in order. The first two are called for each i <= j, in any order.
  SEMIPIC_HD void record_overlap(int i, int j) const { gram(i)[j] = gram(j)[i] = products()[2 * i + 1]; }

  SEMIPIC_HD void project(int i, int j) const {
    double product = products()[2 * i];
    for (int k = 0; k <= j; ++k) {
      // The correction is of first order, so it can take the other vectors' lengths as 1.
      if (k != i) product -= gram(k)[i] * products()[2 * k];
    }
    weights()[i] = product / gram(i)[i];
  }

  SEMIPIC_HD void close_column(int j) const {
    // Below this share of |w|^2 the remainder is lost in rounding: the space is all but invariant.
    constexpr double least_remainder = 1e-12;
    const double whole = products()[2 * j + 2];
    double remainder = whole;
    for (int i = 0; i <= j; ++i) remainder -= weights()[i] * products()[2 * i];
    const bool invariant = !(remainder > least_remainder * whole);
    const double below = sqrt(invariant ? least_remainder * whole : remainder);
    factors()[0] = 1 / below;
    factors()[1] = -1 / below;

    const double estimate = fabs(rotate(j, below));
    *status = {invariant || !(estimate > target) ? 1 : 0, j + 1, estimate};
  }

  /// Leaves the cycle's correction as the next update, for a first residual of this norm.
  SEMIPIC_HD void back_substitute(double residual_norm) const {
    const int columns = status->columns;
    for (int i = columns - 1; i >= 0; --i) {
      double rest = rotated_residual()[i];
      for (int j = i + 1; j < columns; ++j) rest -= triangle(i)[j] * weights()[j];
      weights()[i] = rest / triangle(i)[i];
    }
    factors()[0] = 1;
    factors()[1] = residual_norm;
  }

 private:
  SEMIPIC_HD double* row(int number) const {
    return values + static_cast<std::size_t>(number) * (restart + 2);
  }
  SEMIPIC_HD double* cosines() const { return row(4); }
  SEMIPIC_HD double* sines() const { return row(5); }
  SEMIPIC_HD double* rotated_residual() const { return row(6); }
  SEMIPIC_HD double* gram(int i) const { return row(7 + i); }
  SEMIPIC_HD double* triangle(int i) const { return row(7 + restart + i); }

  /// Rotates the new Hessenberg column, `weights` over `below`, into the triangle, and returns the residual.
  SEMIPIC_HD double rotate(int j, double below) const {
    double diagonal = weights()[0];
    for (int i = 0; i < j; ++i) {
      const double next = weights()[i + 1];
      const double cosine = cosines()[i];
      const double sine = sines()[i];
      triangle(i)[j] = cosine * diagonal + sine * next;
      diagonal = cosine * next - sine * diagonal;
    }
    const double length = sqrt(diagonal * diagonal + below * below);
    const double residual = j == 0 ? 1 : rotated_residual()[j];
    triangle(j)[j] = length;
    cosines()[j] = diagonal / length;
    sines()[j] = below / length;
    rotated_residual()[j] = diagonal / length * residual;
    return rotated_residual()[j + 1] = -below / length * residual;
  }
};

}  // namespace semipic
