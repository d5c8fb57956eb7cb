// Owning arrays in an executor's memory. The executor outlives them.
#pragma once

#include <cstddef>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "lib/core/precision.hpp"
#include "lib/exec/executor.hpp"

namespace semipic {

template <class T>
class Array {
 public:
  Array() = default;
  /// Uninitialised.
  Array(Executor& exec, std::size_t size, Space space = Space::device)
      : exec_(&exec),
        space_(space),
        size_(size),
        data_(size == 0 ? nullptr : static_cast<T*>(exec.allocate(size * sizeof(T), space))) {}
  Array(Executor& exec, const std::vector<T>& values) : Array(exec, values.size()) { upload(values); }
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  Array(Array&& other) noexcept { swap(other); }
  Array& operator=(Array&& other) noexcept {
    Array(std::move(other)).swap(*this);
    return *this;
  }
  ~Array() {
    if (data_ != nullptr) exec_->release(shifted(-start_), bytes() + margin_, space_);
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }

  std::span<std::byte> memory() { return {reinterpret_cast<std::byte*>(data_), bytes()}; }

  void zero() { exec_->zero(data_, bytes()); }
  void upload(std::span<const T> values) { exec_->copy(data_, values.data(), values.size_bytes()); }
  std::vector<T> download() const { return download(0, size_); }
  std::vector<T> download(std::size_t first, std::size_t count) const {
    std::vector<T> values(count);
    if (count > 0) exec_->download(values.data(), data_ + first, count * sizeof(T));
    return values;
  }

  /// Makes room for `size` values, with a quarter to spare if it has to grow, and keeps the first `kept`.
  void reserve(std::size_t size, std::size_t kept = 0) {
    if (size <= size_) return;
    if (kept == 0) *this = Array(*exec_, 0, space_);
    Array larger(*exec_, size + size / 4, space_);
    exec_->copy(larger.data_, data_, kept * sizeof(T));
    swap(larger);
  }

  /// Takes the last `count` values out of sight, as a margin for `slide`.
  void set_aside(std::size_t count) {
    size_ -= count;
    margin_ = count * sizeof(T);
  }
  /// Moves `data` up by the margin, or back down if it is up. The values stay where they are in memory.
  void slide() {
    const std::ptrdiff_t step = start_ == 0 ? static_cast<std::ptrdiff_t>(margin_) : -start_;
    data_ = shifted(step);
    start_ += step;
  }

  /// Exchanges the memory, which need not have held the same type.
  template <class U>
  void swap(Array<U>& other) noexcept {
    const std::size_t other_bytes = other.bytes();
    void* other_data = other.data_;
    other.size_ = bytes() / sizeof(U);
    other.data_ = static_cast<U*>(static_cast<void*>(data_));
    size_ = other_bytes / sizeof(T);
    data_ = static_cast<T*>(other_data);
    std::swap(exec_, other.exec_);
    std::swap(space_, other.space_);
    std::swap(margin_, other.margin_);
    std::swap(start_, other.start_);
  }

 private:
  template <class U>
  friend class Array;

  T* shifted(std::ptrdiff_t by_bytes) const {
    return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(data_) + by_bytes);
  }

  Executor* exec_ = nullptr;
  Space space_ = Space::device;
  std::size_t size_ = 0;
  T* data_ = nullptr;
  std::size_t margin_ = 0;    ///< in bytes
  std::ptrdiff_t start_ = 0;  ///< of `data_` in its allocation: 0, or the margin
};

/// Numbers whose type is chosen at run time.
class RealArray {
 public:
  RealArray() = default;
  RealArray(Executor& exec, Scalar scalar, std::size_t size)
      : scalar_(scalar), bytes_(exec, size * size_of(scalar)) {}

  Scalar scalar() const { return scalar_; }
  std::size_t size() const { return bytes_.size() / size_of(scalar_); }
  Array<std::byte>& bytes() { return bytes_; }
  const Array<std::byte>& bytes() const { return bytes_; }

  template <class T>
  T* data() const {
    if (scalar_of<T> != scalar_) throw std::logic_error("an array is read as the wrong floating-point type");
    return reinterpret_cast<T*>(bytes_.data());
  }

 private:
  Scalar scalar_ = Scalar::f64;
  Array<std::byte> bytes_;
};

}  // namespace semipic
