// E or B in an openPMD file, matched to a case's grid. For lib/io alone.
#pragma once

#include "lib/data/field.hpp"
#include "lib/io/openpmd_reader.hpp"

namespace semipic {

/// Where the file puts the box's low corner: at that of its meshes, or else at 0.
Real3 box_origin(const OpenPmdReader& file);

/// The file's axes may come in any order, and may leave out those along which the grid has one cell.
class StoredMesh {
 public:
  /// Throws BadInput unless the mesh has the grid's cells and spacing. Its points may lie anywhere in a cell.
  StoredMesh(const OpenPmdReader& file, const std::string& name, double unit, const Grid& grid,
             Location location);

  Real3 origin() const { return origin_; }
  /// What of the file is not used as it stands.
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// At `location`, by linear interpolation. Beyond the last point before a wall, its value holds.
  HostField read(Int3 first, Int3 extent) const;

 private:
  struct Component {
    RecordComponent stored;
    Real3 lag;  ///< of its points behind the wanted ones, in cells
  };

  void find_axes(const h5::Object& mesh);
  Real3 lag_of(const RecordComponent& component, Real3 shift, Location location) const;
  void read_component(int index, HostField& box) const;

  const OpenPmdReader& file_;
  std::string name_;
  Grid grid_;
  std::vector<int> axes_;  ///< the grid's axis for each of the file's
  Real3 origin_;
  std::vector<Component> components_;
  std::vector<std::string> warnings_;
};

}  // namespace semipic
