// E or B in an openPMD file, matched to a case's grid. For lib/io alone.
#pragma once

#include "lib/data/field.hpp"
#include "lib/io/openpmd_reader.hpp"

namespace semipic {

/// The file's axes may come in any order, and may leave out those along which the grid has one cell.
class StoredMesh {
 public:
  /// Throws BadInput unless the mesh has the grid's points and spacing, at `location`.
  StoredMesh(const OpenPmdReader& file, const std::string& name, double unit, const Grid& grid,
             Location location);

  /// Where the file puts the box's low corner.
  Real3 origin() const { return origin_; }
  HostField read(Int3 first, Int3 extent) const;

 private:
  void find_axes(const h5::Object& mesh, const Grid& grid);
  void check_points(const RecordComponent& component, const Grid& grid, Location location) const;

  const OpenPmdReader& file_;
  std::string name_;
  std::vector<int> axes_;  ///< the grid's axis for each of the file's
  Real3 origin_;
  std::vector<RecordComponent> components_;
};

}  // namespace semipic
