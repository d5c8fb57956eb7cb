// A thin owner of HDF5 objects, for lib/io alone. Every error is a Failure that names the file.
// HDF5 need not be thread-safe, so one thread at a time uses these classes.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "lib/core/vec3.hpp"
#include "lib/io/files.hpp"

namespace semipic::h5 {

using Extent = std::vector<hsize_t>;

inline Extent extent_of(Int3 n) {
  return {static_cast<hsize_t>(n.x), static_cast<hsize_t>(n.y), static_cast<hsize_t>(n.z)};
}

/// A box of a dataset.
struct Slab {
  Extent first, count;
};

/// Starts the library. A parallel HDF5 calls MPI as it starts, so the main thread does this before any other.
void start();

/// A box of one dataset that shows a box of another, which lies in another file.
struct Source {
  std::string file;  ///< relative to the file that shows it
  std::string dataset;
  Extent shape;
  Slab from, to;
};

class Handle {
 public:
  explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  hid_t id() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_;
};

/// A group or a dataset. Names may be paths; missing groups on the way are created.
class Object {
 public:
  bool has(const std::string& name) const;
  Object open(const std::string& name) const;
  Object create_group(const std::string& name) const;
  std::vector<std::string> members() const;
  bool is_dataset() const;

  // Attributes. Strings have a fixed length, as openPMD requires.
  void set(const char* name, const std::string& text) const;
  void set(const char* name, const std::vector<std::string>& texts) const;
  void set(const char* name, double value) const;
  void set(const char* name, std::uint32_t value) const;
  void set(const char* name, const std::vector<double>& values) const;
  void set(const char* name, const Extent& values) const;
  bool has_attribute(const char* name) const;
  std::vector<std::string> texts(const char* name) const;
  std::vector<double> numbers(const char* name) const;
  double number(const char* name) const { return numbers(name).front(); }

  // Datasets. `type` describes the values in memory.
  Extent shape() const;
  void write(hid_t type, const void* values, const Slab& slab) const;
  void read(hid_t type, void* values, const Slab& slab) const;
  /// Where the values begin in the file, for a dataset from OutputFile::create_dataset that has been written
  /// to.
  std::uint64_t offset() const;
  /// For a dataset from OutputFile::create_list.
  void append(hid_t type, const void* values, hsize_t count) const;

 protected:
  Object(std::string failure, hid_t id);

  /// Passes on the result of an HDF5 call, or throws with the library's reason.
  hid_t check(hid_t result) const;
  Handle own(hid_t result) const { return Handle(check(result)); }
  Object child(hid_t result) const { return {failure_, check(result)}; }
  Handle link_properties() const;
  Handle space_of(const Extent& shape) const;

  std::string failure_;  ///< how a message starts: "cannot write FILE"
  Handle handle_;

 private:
  void set(const char* name, hid_t type, const void* values, const Extent& shape) const;
  Handle selection_of(const Slab& slab) const;
  Handle string_type(std::size_t length) const;
  std::pair<Handle, std::size_t> open_attribute(const char* name) const;
};

class InputFile : public Object {
 public:
  explicit InputFile(const Path& path);
};

/// Keeps its datasets open until `close`, which is then the one place where a delayed write can fail.
class OutputFile : public Object {
 public:
  /// HDF5 leaves the first `reserved_bytes` of the file alone.
  OutputFile(const Path& path, hsize_t reserved_bytes);

  const Object& create_dataset(const std::string& name, hid_t type, const Extent& shape);
  /// An empty one-dimensional dataset that grows by `chunk` values at a time.
  const Object& create_list(const std::string& name, hid_t type, hsize_t chunk);
  /// A dataset with no values of its own. Doubles whose source is missing read as NaN.
  const Object& create_view(const std::string& name, hid_t type, const Extent& shape,
                            const std::vector<Source>& sources);
  const Object& dataset(const std::string& name) const { return datasets_.at(name); }
  void close();

 private:
  const Object& create(const std::string& name, hid_t type, const Handle& space, const Handle& properties);

  std::map<std::string, Object> datasets_;
};

}  // namespace semipic::h5
