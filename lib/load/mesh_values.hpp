// One number at each point of a rank's mesh, ghosts included, on the host.
#pragma once

#include <span>
#include <vector>

#include "lib/comm/context.hpp"

namespace semipic::detail {

class MeshValues {
 public:
  /// Starts as zeros.
  MeshValues(const Context& context, Location location)
      : context_(&context), layout_(context.layout()), location_(location), values_(layout_.size()) {}

  /// `point` is local, and may lie as far outside the box as the shape reaches.
  double& operator()(Int3 point) { return values_[layout_.index(point)]; }
  double operator()(Int3 point) const { return values_[layout_.index(point)]; }

  /// Collective: Halo::copy and Halo::sum.
  void fill_ghosts(Parity parity) { exchange(&Halo::copy, parity); }
  void fold_ghosts(Parity parity) { exchange(&Halo::sum, parity); }

 private:
  void exchange(void (Halo::*task)(Field&, Parity), Parity parity) {
    if (layout_.ghost == Int3{}) return;
    Field field(context_->exec(), layout_, location_, Scalar::f64, 1);
    field.bytes().upload(std::as_bytes(std::span(values_)));
    (context_->halo().*task)(field, parity);
    context_->exec().download(values_.data(), field.bytes().data(), field.bytes().size());
  }

  const Context* context_;
  Layout layout_;
  Location location_;
  std::vector<double> values_;
};

/// Calls `visit(point)` for each point of a box, on every thread.
template <class Visit>
void for_each_point_in_parallel(Int3 extent, const Visit& visit) {
#pragma omp parallel for collapse(2)
  for (int z = 0; z < extent.z; ++z) {
    for (int y = 0; y < extent.y; ++y) {
      for (int x = 0; x < extent.x; ++x) visit(Int3{x, y, z});
    }
  }
}

}  // namespace semipic::detail
