// Particle shapes: the weights W of CIC and TSC along one axis, from the offset in the particle's cell.
#pragma once

#include "lib/core/problem.hpp"

namespace semipic {

/// Nodes that a particle touches along one axis.
SEMIPIC_HD constexpr int support_of(Shape shape) { return shape == Shape::cic ? 2 : 3; }
/// The first of them, counted from the particle's cell.
SEMIPIC_HD constexpr int first_node_of(Shape shape) { return shape == Shape::cic ? 0 : -1; }

/// The weight on node `node` of the support, for an offset `s` in [0, 1).
template <Shape shape, class Real>
SEMIPIC_HD Real weight(int node, Real s) {
  const Real rest = 1 - s;
  if constexpr (shape == Shape::cic) {
    return node == 0 ? rest : s;
  } else {
    return node == 0 ? rest * rest / 2 : node == 1 ? s * rest + 0.5F : s * s / 2;
  }
}

/// The same weight as a polynomial in t = s - 1/2: its coefficient of t^power.
SEMIPIC_HD constexpr double weight_coefficient(Shape shape, int node, int power) {
  if (power >= support_of(shape)) return 0;
  if (shape == Shape::cic) return power == 0 ? 0.5 : node == 0 ? -1 : 1;
  if (node == 1) return power == 0 ? 0.75 : power == 1 ? 0 : -1;
  return power == 0 ? 0.125 : power == 1 && node == 0 ? -0.5 : 0.5;
}

/// The coefficient of t^power in the product of two weights.
SEMIPIC_HD constexpr double product_coefficient(Shape shape, int node_a, int node_b, int power) {
  double coefficient = 0;
  for (int part = 0; part <= power; ++part) {
    coefficient += weight_coefficient(shape, node_a, part) * weight_coefficient(shape, node_b, power - part);
  }
  return coefficient;
}

}  // namespace semipic
