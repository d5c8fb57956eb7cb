#include "lib/io/openpmd_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <functional>
#include <numeric>

#include "lib/core/error.hpp"

namespace semipic {

RecordComponent::RecordComponent(h5::Object object, double unit)
    : object_(std::move(object)), scale_(object_.number("unitSI") / unit) {
  if (object_.is_dataset()) {
    shape_ = object_.shape();
    return;
  }
  constant_ = object_.number("value");
  for (const double length : object_.numbers("shape")) shape_.push_back(static_cast<hsize_t>(length));
}

std::vector<double> RecordComponent::read(const h5::Slab& slab) const {
  const hsize_t count = std::accumulate(slab.count.begin(), slab.count.end(), hsize_t{1}, std::multiplies{});
  std::vector<double> values(count, constant_.value_or(0));
  if (!constant_) object_.read(H5T_NATIVE_DOUBLE, values.data(), slab);
  for (double& value : values) value *= scale_;
  return values;
}

OpenPmdReader::OpenPmdReader(const Path& path, double reference_density, std::optional<std::int64_t> step,
                             double unit_mass)
    : path_(path), file_(path), step_(find_step(step)), units_{reference_density, unit_mass} {
  if (is_semipics()) units_ = {file_.number("referenceDensity")};
  if (file_.has_attribute("referenceMass")) units_.unit_mass = file_.number("referenceMass");
}

h5::Object OpenPmdReader::find_step(std::optional<std::int64_t> step) const {
  if (!file_.has_attribute("openPMD") || !file_.has("data")) refuse("is not an openPMD file");
  if (file_.has_attribute("pieces")) {
    for (int number = 0; number < file_.number("pieces"); ++number) {
      if (const Path piece = piece_path(path_, number); !std::filesystem::exists(piece))
        refuse("lacks its piece " + piece.string());
    }
  }
  h5::Object data = file_.open("data");
  // A variable-based file has no group for its step.
  if (file_.has_attribute("iterationEncoding") &&
      file_.texts("iterationEncoding").front() == "variableBased") {
    if (step && !(data.has_attribute("snapshot") && data.number("snapshot") == static_cast<double>(*step)))
      refuse(fmt::format("holds no step {}", *step));
    return data;
  }
  const std::vector<std::string> steps = data.members();
  const std::string known = fmt::format("{}", fmt::join(steps, ", "));
  if (step && !data.has(std::to_string(*step)))
    refuse(fmt::format("holds no step {}, but {:.200}", *step, known));
  if (!step && steps.size() != 1)
    refuse(fmt::format("holds {} steps; choose one with initial_state.step: {:.200}", steps.size(), known));
  return data.open(step ? std::to_string(*step) : steps.front());
}

std::optional<h5::Object> OpenPmdReader::any_mesh() const {
  const std::optional<h5::Object> meshes = group("meshesPath");
  if (!meshes || meshes->members().empty()) return {};
  return meshes->open(meshes->has("E") ? "E" : meshes->members().front());
}

std::vector<double> OpenPmdReader::lengths(const h5::Object& mesh, const char* attribute) const {
  std::vector<double> values = mesh.numbers(attribute);
  const std::vector<double> units = mesh.numbers("gridUnitSI");  // openPMD 2 has one for each axis
  if (values.size() != mesh.texts("axisLabels").size() ||
      (units.size() != 1 && units.size() != values.size()))
    refuse(fmt::format("does not give its meshes one {} and unit for each axis", attribute));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= units[i % units.size()] / units_.length();
  return values;
}

std::optional<h5::Object> OpenPmdReader::group(const char* path_attribute) const {
  if (!file_.has_attribute(path_attribute)) return {};
  const std::string path = file_.texts(path_attribute).front();
  if (!step_.has(path)) return {};
  return step_.open(path);
}

h5::Object OpenPmdReader::member(const char* path_attribute, const char* kind,
                                 const std::string& name) const {
  const std::optional<h5::Object> parent = group(path_attribute);
  if (!parent || !parent->has(name))
    refuse(fmt::format("has no {} {}{}", kind, name,
                       parent                             ? ""
                       : std::string_view(kind) == "mesh" ? "; set initial_state.fields=false"
                                                          : "; set initial_state.particles=false"));
  return parent->open(name);
}

std::vector<std::string> OpenPmdReader::species_names() const {
  const std::optional<h5::Object> particles = group("particlesPath");
  return particles ? particles->members() : std::vector<std::string>{};
}

double OpenPmdReader::time_offset(const h5::Object& record) const {
  if (!record.has_attribute("timeOffset")) return 0;
  return record.number("timeOffset") * (step_.number("timeUnitSI") / units_.time());
}

void OpenPmdReader::refuse(const std::string& problem) const {
  throw BadInput(fmt::format("initial_state: {} {}", path_.string(), problem));
}

}  // namespace semipic
