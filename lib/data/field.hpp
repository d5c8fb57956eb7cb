// A quantity on one rank's mesh, ghosts included, in an executor's memory.
#pragma once

#include "lib/core/host_state.hpp"
#include "lib/data/layout.hpp"
#include "lib/exec/array.hpp"

namespace semipic {

/// Stored [plane][point][width]. A vector has three planes of width 1; the mass matrix has a plane for each
/// kind, of width 9.
template <class T>
struct FieldView {
  T* data;
  std::size_t points;  ///< in one plane
  int width;

  /// For width 1. `index` comes from Layout::index.
  SEMIPIC_HD T& operator()(int plane, int index) const { return data[plane * points + index]; }
  SEMIPIC_HD Vec3<std::remove_const_t<T>> vector(int index) const {
    return {(*this)(0, index), (*this)(1, index), (*this)(2, index)};
  }
  SEMIPIC_HD T* block(int plane, int index) const { return data + (plane * points + index) * width; }
};

class Field {
 public:
  Field() = default;
  /// Starts as zeros.
  Field(Executor& exec, const Layout& layout, Location location, Scalar scalar, int planes, int width = 1);

  const Layout& layout() const { return layout_; }
  Location location() const { return location_; }
  Scalar scalar() const { return values_.scalar(); }
  int planes() const { return planes_; }
  int width() const { return width_; }
  /// The points that this rank owns, from local index 0.
  Int3 owned() const { return layout_.owned(location_); }

  template <class T>
  FieldView<T> view() const {
    return {values_.data<T>(), layout_.size(), width_};
  }
  /// For a field that may be empty, and then has no type.
  template <class T>
  FieldView<T> view_if_any() const {
    return planes_ > 0 ? view<T>() : FieldView<T>{};
  }
  Array<std::byte>& bytes() { return values_.bytes(); }
  const Array<std::byte>& bytes() const { return values_.bytes(); }
  void zero() { bytes().zero(); }

  /// The owned points. Host component = plane * width + entry.
  HostField download() const;
  /// Takes the owned points from any box that holds them, rounds them, and zeroes the ghosts.
  void upload(const HostField& host);

 private:
  Layout layout_;
  Location location_ = Location::node;
  int planes_ = 0;
  int width_ = 1;
  RealArray values_;
};

}  // namespace semipic
