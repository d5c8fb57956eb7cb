#include "reference/shape.hpp"

#include <cmath>

namespace semipic::reference {
namespace {

/// The B-spline of order 1 (CIC) or 2 (TSC), at a distance in cells that lies within its support.
double spline(Shape shape, double distance) {
  const double d = std::abs(distance);
  if (shape == Shape::cic) return 1 - d;
  return d < 0.5 ? 0.75 - d * d : 0.5 * (1.5 - d) * (1.5 - d);
}

}  // namespace

std::vector<Touch> support(const Problem& problem, const ParticleRecord& particle) {
  const int low = problem.shape == Shape::cic ? 0 : -1;
  std::vector<Touch> touches;
  touches.reserve(27);
  for_each_point({low, low, low}, {2, 2, 2}, [&](Int3 step) {
    double weight = 1;
    for (int axis = 0; axis < 3; ++axis) {
      weight *= spline(problem.shape, particle.offset[axis] - (cell_shift(problem.shape) + step[axis]));
    }
    touches.push_back({fold(problem.grid, particle.cell + step), weight});
  });
  return touches;
}

Real3 gather(const std::vector<Touch>& touches, const HostField& field, Real3 Image::*parity) {
  Real3 sum;
  for (const Touch& touch : touches) {
    sum = sum + touch.weight * times(touch.*parity, vector_at(field, touch.node));
  }
  return sum;
}

}  // namespace semipic::reference
