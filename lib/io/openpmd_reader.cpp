#include "lib/io/openpmd_reader.hpp"

#include <fmt/format.h>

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

OpenPmdReader::OpenPmdReader(const Path& path, double reference_density)
    : path_(path),
      file_(path),
      step_(only_step()),
      units_{file_.has_attribute("referenceDensity") ? file_.number("referenceDensity") : reference_density} {
}

h5::Object OpenPmdReader::only_step() const {
  if (!file_.has_attribute("openPMD") || !file_.has("data")) refuse("is not an openPMD file");
  const h5::Object data = file_.open("data");
  const std::vector<std::string> steps = data.members();
  if (steps.size() != 1) refuse(fmt::format("holds {} steps; give a file with one", steps.size()));
  return data.open(steps.front());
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
  if (!parent || !parent->has(name)) refuse(fmt::format("has no {} {}", kind, name));
  return parent->open(name);
}

std::vector<std::string> OpenPmdReader::species_names() const {
  const std::optional<h5::Object> particles = group("particlesPath");
  return particles ? particles->members() : std::vector<std::string>{};
}

double OpenPmdReader::time_offset(const h5::Object& record) const {
  return record.number("timeOffset") * (step_.number("timeUnitSI") / units_.time());
}

void OpenPmdReader::refuse(const std::string& problem) const {
  throw BadInput(fmt::format("initial_state: {} {}", path_.string(), problem));
}

}  // namespace semipic
