#include "lib/io/hdf5.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <limits>

#include "lib/core/error.hpp"

namespace semipic::h5 {
namespace {

/// The innermost message on the library's error stack, or the system's own words if it quotes them.
std::string last_error() {
  std::string message = "unknown HDF5 error";
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* kept) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(kept) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &message);
  constexpr std::string_view quote = "error message = '";
  if (const std::size_t found = message.find(quote); found != std::string::npos) {
    const std::size_t start = found + quote.size();
    return message.substr(start, message.find('\'', start) - start);
  }
  return message;
}

Handle file_access() {
  start();
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
  // Lists are written once, in long runs, so a chunk cache would only cost memory.
  H5Pset_cache(access.id(), 0, 0, 0, 1.0);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERSION_GE(1, 10, 7))
  // No file changes under its final name, and many cluster file systems have no locks.
  H5Pset_file_locking(access.id(), false, true);
#endif
  return access;
}

bool is_empty(const Slab& slab) { return std::count(slab.count.begin(), slab.count.end(), 0) > 0; }

}  // namespace

void start() {
  // The library's exit handler crashes on a file whose closing failed, as it does on a full disk.
  H5dont_atexit();
  // Each thread has a switch of its own for the printing of errors.
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Handle::~Handle() {
  if (id_ < 0) return;
  start();  // This may be another thread than the one that made it.
  H5Idec_ref(id_);
}

Object::Object(std::string failure, hid_t id) : failure_(std::move(failure)), handle_(id) {}

hid_t Object::check(hid_t result) const {
  if (result < 0) throw Failure(failure_ + ": " + last_error());
  return result;
}

Handle Object::link_properties() const {
  Handle properties = own(H5Pcreate(H5P_LINK_CREATE));
  check(H5Pset_create_intermediate_group(properties.id(), 1));
  return properties;
}

Handle Object::space_of(const Extent& shape) const {
  return own(shape.empty() ? H5Screate(H5S_SCALAR)
                           : H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr));
}

Handle Object::selection_of(const Slab& slab) const {
  Handle space = own(H5Dget_space(handle_.id()));
  if (H5Sget_simple_extent_ndims(space.id()) != static_cast<int>(slab.count.size())) {
    throw Failure(failure_ + ": a dataset has the wrong number of dimensions");
  }
  check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, slab.first.data(), nullptr, slab.count.data(),
                            nullptr));
  return space;
}

Handle Object::string_type(std::size_t length) const {
  Handle type = own(H5Tcopy(H5T_C_S1));
  check(H5Tset_size(type.id(), length));
  check(H5Tset_strpad(type.id(), H5T_STR_NULLPAD));
  return type;
}

bool Object::has(const std::string& name) const {
  return H5Lexists(handle_.id(), name.c_str(), H5P_DEFAULT) > 0;
}

Object Object::open(const std::string& name) const {
  return child(H5Oopen(handle_.id(), name.c_str(), H5P_DEFAULT));
}

Object Object::create_group(const std::string& name) const {
  const Handle links = link_properties();
  return child(H5Gcreate2(handle_.id(), name.c_str(), links.id(), H5P_DEFAULT, H5P_DEFAULT));
}

std::vector<std::string> Object::members() const {
  std::vector<std::string> names;
  const auto keep = [](hid_t /*group*/, const char* name, const H5L_info_t* /*link*/, void* kept) -> herr_t {
    static_cast<std::vector<std::string>*>(kept)->emplace_back(name);
    return 0;
  };
  check(H5Literate(handle_.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, keep, &names));
  return names;
}

bool Object::is_dataset() const { return H5Iget_type(handle_.id()) == H5I_DATASET; }

void Object::set(const char* name, hid_t type, const void* values, const Extent& shape) const {
  const Handle space = space_of(shape);
  const Handle attribute = own(H5Acreate2(handle_.id(), name, type, space.id(), H5P_DEFAULT, H5P_DEFAULT));
  check(H5Awrite(attribute.id(), type, values));
}

void Object::set(const char* name, const std::string& text) const {
  set(name, string_type(std::max<std::size_t>(text.size(), 1)).id(), text.c_str(), {});
}

void Object::set(const char* name, const std::vector<std::string>& texts) const {
  std::size_t length = 1;
  for (const std::string& text : texts) length = std::max(length, text.size());
  std::string padded;
  for (const std::string& text : texts) padded.append(text).append(length - text.size(), '\0');
  set(name, string_type(length).id(), padded.data(), {texts.size()});
}

void Object::set(const char* name, double value) const { set(name, H5T_NATIVE_DOUBLE, &value, {}); }

void Object::set(const char* name, std::uint32_t value) const { set(name, H5T_NATIVE_UINT32, &value, {}); }

void Object::set(const char* name, const std::vector<double>& values) const {
  set(name, H5T_NATIVE_DOUBLE, values.data(), {values.size()});
}

void Object::set(const char* name, const Extent& values) const {
  set(name, H5T_NATIVE_HSIZE, values.data(), {values.size()});
}

bool Object::has_attribute(const char* name) const { return check(H5Aexists(handle_.id(), name)) > 0; }

std::pair<Handle, std::size_t> Object::open_attribute(const char* name) const {
  Handle attribute = own(H5Aopen(handle_.id(), name, H5P_DEFAULT));
  const Handle space = own(H5Aget_space(attribute.id()));
  const hssize_t count = check(H5Sget_simple_extent_npoints(space.id()));
  if (count == 0) throw Failure(fmt::format("{}: the attribute {} is empty", failure_, name));
  return {std::move(attribute), count};
}

std::vector<double> Object::numbers(const char* name) const {
  const auto [attribute, count] = open_attribute(name);
  std::vector<double> values(count);
  check(H5Aread(attribute.id(), H5T_NATIVE_DOUBLE, values.data()));
  return values;
}

std::vector<std::string> Object::texts(const char* name) const {
  const auto [attribute, count] = open_attribute(name);
  const Handle type = own(H5Aget_type(attribute.id()));
  std::vector<std::string> values;
  if (check(H5Tis_variable_str(type.id())) > 0) {
    std::vector<char*> pointers(count);
    check(H5Aread(attribute.id(), type.id(), pointers.data()));
    for (char* text : pointers) {
      values.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return values;
  }
  if (H5Tget_class(type.id()) != H5T_STRING) {
    throw Failure(fmt::format("{}: the attribute {} is not text", failure_, name));
  }
  const std::size_t length = H5Tget_size(type.id());
  std::string padded(count * length, '\0');
  check(H5Aread(attribute.id(), type.id(), padded.data()));
  for (std::size_t i = 0; i < count; ++i) {
    const char* text = padded.data() + i * length;
    values.emplace_back(text, strnlen(text, length));
  }
  return values;
}

Extent Object::shape() const {
  const Handle space = own(H5Dget_space(handle_.id()));
  Extent extent(check(H5Sget_simple_extent_ndims(space.id())));
  check(H5Sget_simple_extent_dims(space.id(), extent.data(), nullptr));
  return extent;
}

void Object::write(hid_t type, const void* values, const Slab& slab) const {
  if (is_empty(slab)) return;
  check(
      H5Dwrite(handle_.id(), type, space_of(slab.count).id(), selection_of(slab).id(), H5P_DEFAULT, values));
}

void Object::read(hid_t type, void* values, const Slab& slab) const {
  if (is_empty(slab)) return;
  check(H5Dread(handle_.id(), type, space_of(slab.count).id(), selection_of(slab).id(), H5P_DEFAULT, values));
}

std::uint64_t Object::offset() const {
  const haddr_t address = H5Dget_offset(handle_.id());
  check(address == HADDR_UNDEF ? -1 : 0);
  return address;
}

void Object::append(hid_t type, const void* values, hsize_t count) const {
  const hsize_t first = shape().front();
  const hsize_t size = first + count;
  check(H5Dset_extent(handle_.id(), &size));
  write(type, values, {{first}, {count}});
}

InputFile::InputFile(const Path& path) : Object("cannot read " + path.string(), H5I_INVALID_HID) {
  const Handle access = file_access();
  handle_ = own(H5Fopen(path.c_str(), H5F_ACC_RDONLY, access.id()));
}

OutputFile::OutputFile(const Path& path, hsize_t reserved_bytes)
    : Object("cannot write " + path.string(), H5I_INVALID_HID) {
  const Handle access = file_access();
  const Handle creation = own(H5Pcreate(H5P_FILE_CREATE));
  check(H5Pset_userblock(creation.id(), reserved_bytes));
  handle_ = own(H5Fcreate(path.c_str(), H5F_ACC_EXCL, creation.id(), access.id()));
}

const Object& OutputFile::create(const std::string& name, hid_t type, const Handle& space,
                                 const Handle& properties) {
  if (H5Pget_layout(properties.id()) != H5D_VIRTUAL)
    check(H5Pset_fill_time(properties.id(), H5D_FILL_TIME_NEVER));
  check(H5Pset_obj_track_times(properties.id(), false));
  const Handle links = link_properties();
  Object dataset = child(
      H5Dcreate2(handle_.id(), name.c_str(), type, space.id(), links.id(), properties.id(), H5P_DEFAULT));
  return datasets_.emplace(name, std::move(dataset)).first->second;
}

const Object& OutputFile::create_dataset(const std::string& name, hid_t type, const Extent& shape) {
  return create(name, type, space_of(shape), own(H5Pcreate(H5P_DATASET_CREATE)));
}

const Object& OutputFile::create_list(const std::string& name, hid_t type, hsize_t chunk) {
  const hsize_t size = 0;
  const hsize_t limit = H5S_UNLIMITED;
  const Handle properties = own(H5Pcreate(H5P_DATASET_CREATE));
  check(H5Pset_chunk(properties.id(), 1, &chunk));
  return create(name, type, own(H5Screate_simple(1, &size, &limit)), properties);
}

const Object& OutputFile::create_view(const std::string& name, hid_t type, const Extent& shape,
                                      const std::vector<Source>& sources) {
  const auto select = [this](const Extent& whole, const Slab& slab) {
    Handle space = space_of(whole);
    check(H5Sselect_hyperslab(space.id(), H5S_SELECT_SET, slab.first.data(), nullptr, slab.count.data(),
                              nullptr));
    return space;
  };
  const Handle properties = own(H5Pcreate(H5P_DATASET_CREATE));
  for (const Source& source : sources) {
    if (is_empty(source.to)) continue;
    check(H5Pset_virtual(properties.id(), select(shape, source.to).id(), source.file.c_str(),
                         source.dataset.c_str(), select(source.shape, source.from).id()));
  }
  const double missing = std::numeric_limits<double>::quiet_NaN();
  if (H5Tequal(type, H5T_NATIVE_DOUBLE) > 0) check(H5Pset_fill_value(properties.id(), type, &missing));
  return create(name, type, space_of(shape), properties);
}

void OutputFile::close() {
  check(H5Fflush(handle_.id(), H5F_SCOPE_LOCAL));
  datasets_.clear();
  check(H5Fclose(handle_.release()));
}

}  // namespace semipic::h5
