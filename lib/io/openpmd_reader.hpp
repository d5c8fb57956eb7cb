// Finds a step in an openPMD file, and reads its record components in code units. For lib/io alone.
#pragma once

#include <optional>

#include "lib/io/hdf5.hpp"
#include "lib/io/si_units.hpp"

namespace semipic {

/// A dataset, or a constant that stands for one.
class RecordComponent {
 public:
  /// `unit` is the SI value of the code's unit.
  RecordComponent(h5::Object object, double unit);

  const h5::Object& object() const { return object_; }
  const h5::Extent& shape() const { return shape_; }
  std::vector<double> read(const h5::Slab& slab) const;

 private:
  h5::Object object_;
  h5::Extent shape_;
  double scale_;
  std::optional<double> constant_;
};

class OpenPmdReader {
 public:
  /// The code units follow from the file's own reference density and mass if it is semipic's, else from the
  /// given ones.
  /// Without a `step`, the file must hold only one.
  OpenPmdReader(const Path& path, double reference_density, std::optional<std::int64_t> step = {},
                double unit_mass = SiUnits::mass);

  bool is_semipics() const { return file_.has_attribute("referenceDensity"); }
  /// The first of its meshes, with E before all; none if it has none.
  std::optional<h5::Object> any_mesh() const;
  /// A mesh's `gridSpacing` or `gridGlobalOffset`, in code units.
  std::vector<double> lengths(const h5::Object& mesh, const char* attribute) const;
  const SiUnits& units() const { return units_; }
  h5::Object mesh(const std::string& name) const { return member("meshesPath", "mesh", name); }
  h5::Object species(const std::string& name) const { return member("particlesPath", "species", name); }
  std::vector<std::string> species_names() const;
  /// A record's `timeOffset`, in code units.
  double time_offset(const h5::Object& record) const;

  /// Throws BadInput, naming the file.
  [[noreturn]] void refuse(const std::string& problem) const;

 private:
  h5::Object find_step(std::optional<std::int64_t> step) const;
  std::optional<h5::Object> group(const char* path_attribute) const;
  h5::Object member(const char* path_attribute, const char* kind, const std::string& name) const;

  Path path_;
  h5::InputFile file_;
  h5::Object step_;
  SiUnits units_;
};

}  // namespace semipic
