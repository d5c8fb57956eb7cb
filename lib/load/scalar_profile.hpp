// One component of a profile as a linear combination of formulas and plane waves, which can be differenced
// and sampled. An axis that it does not vary along costs nothing.
#pragma once

#include <complex>
#include <vector>

#include "lib/case/case.hpp"
#include "lib/load/cell_range.hpp"

namespace semipic {

/// Values at Points, x fastest, stored once along each axis that they do not vary along.
struct Samples {
  Samples(const Points& points, Vec3<bool> varying);

  std::size_t index(Int3 point) const {
    return static_cast<std::size_t>(dot(vec_cast<std::int64_t>(point), stride));
  }
  double operator()(Int3 point) const { return values[index(point)]; }
  double peak() const;

  Int3 extent;
  Vec3<std::int64_t> stride;  ///< 0 where it does not vary
  std::vector<double> values;
};

/// The real part of amplitude * exp(i k.x).
struct Wave {
  Real3 k;
  std::complex<double> amplitude;
};

/// It refers to the formulas of a case, which outlives it.
class ScalarProfile {
 public:
  ScalarProfile() = default;
  explicit ScalarProfile(const Formula& formula);
  ScalarProfile(const std::vector<FourierMode>& modes, int component, const Grid& grid);
  /// The component's formula and modes together.
  ScalarProfile(const VectorProfile& vector, int component, const Grid& grid);

  bool zero() const { return terms_.empty() && waves_.empty(); }
  Vec3<bool> varying() const;

  void add(const ScalarProfile& other, double weight = 1);
  /// The centred difference across `width`.
  ScalarProfile derivative(int axis, double width) const;

  /// Uses every thread. Throws BadInput where a formula is not finite.
  Samples sample(const Points& points) const;

 private:
  struct Term {
    const Formula* formula;
    double weight;
    Real3 shift;
  };

  std::vector<Term> terms_;
  std::vector<Wave> waves_;
};

inline Vec3<bool> either(Vec3<bool> a, Vec3<bool> b) { return {a.x || b.x, a.y || b.y, a.z || b.z}; }

/// Throws BadInput: `formula` has a `value` at `position` that is not finite, or is negative.
[[noreturn]] void refuse_value(const Formula& formula, double value, const Real3& position);

}  // namespace semipic
