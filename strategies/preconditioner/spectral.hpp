// What `fourier`, `tiles` and `lines` share: they take the residual to waves, divide it there by a likeness
// of the operator, and take the result back. On several ranks each works on its own box and the ghosts around
// it.
#pragma once

#include "lib/maxwell/operator.hpp"
#include "strategies/preconditioner/modes.hpp"

namespace semipic::detail {

class Spectral : public Preconditioner {
 public:
  /// Along `kept_axis`, if it is not -1, the basis is the owned nodes themselves.
  Spectral(const Context& context, FieldOperator& a, int tile_width, int kept_axis);

  /// Averages M over each segment.
  void tune(double mean_plasma) override;
  void apply(Vector r, Vector z, const int* skip) final;
  std::uint64_t launch_version() const final { return 1; }

  static std::uint64_t bytes(const Layout& layout, int tile_width, int kept_axis);

 protected:
  /// In place. By default, each wave is divided by the matrix of its segment's mean plasma.
  virtual void divide(float* values, const int* skip);

  const Context& context_;
  FieldOperator& a_;
  Spectrum spectrum_{};
  Array<float> means_;  ///< of RowSums, [plane][segment]

 private:
  void describe(const std::array<AxisBasis, 3>& bases);

  std::array<Array<float>, 3> tables_;
  Transform forward_, inverse_, averaging_;
  RowSums row_sums_{};
  std::array<Array<float>, 2> buffers_;
};

/// Why the axes that are transformed whole are too long for it, or nothing.
std::string too_long(const Layout& layout, int kept_axis);

}  // namespace semipic::detail
