// Takes a cell-centred quantity of the whole box to its modes and back. Mode m is kept where cell m is.
#pragma once

#include <array>

#include "lib/load/axis_modes.hpp"
#include "lib/load/mesh_values.hpp"

namespace semipic::detail {

class MeshModes {
 public:
  explicit MeshModes(const Context& context);

  /// k dx of one of this rank's modes.
  double wavenumber(int axis, int local) const {
    return axes_[axis].wavenumber(context_.layout().first[axis] + local);
  }
  /// Collective. They read and write the owned points.
  void to_modes(MeshValues& values) const;
  void to_cells(MeshValues& values) const;

 private:
  void transform(MeshValues& values, int axis, void (AxisModes::*task)(std::span<double>) const) const;

  const Context& context_;
  std::array<AxisModes, 3> axes_;
};

}  // namespace semipic::detail
