// A three-component value. T is a number or a SIMD pack of numbers.
#pragma once

#include <cstdint>

#include "lib/core/portable.hpp"

namespace semipic {

template <class T>
struct Vec3 {
  T x{}, y{}, z{};

  SEMIPIC_HD constexpr T& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  SEMIPIC_HD constexpr const T& operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

using Int3 = Vec3<int>;
using Real3 = Vec3<double>;

template <class T>
SEMIPIC_HD constexpr bool operator==(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
template <class T>
SEMIPIC_HD constexpr Vec3<T> operator+(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
template <class T>
SEMIPIC_HD constexpr Vec3<T> operator-(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
template <class S, class T>
SEMIPIC_HD constexpr Vec3<T> operator*(const S& scale, const Vec3<T>& a) {
  return {scale * a.x, scale * a.y, scale * a.z};
}
template <class T>
SEMIPIC_HD constexpr T dot(const Vec3<T>& a, const Vec3<T>& b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
template <class T>
SEMIPIC_HD constexpr Vec3<T> cross(const Vec3<T>& a, const Vec3<T>& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
template <class To, class From>
SEMIPIC_HD constexpr Vec3<To> vec_cast(const Vec3<From>& a) {
  return {static_cast<To>(a.x), static_cast<To>(a.y), static_cast<To>(a.z)};
}
SEMIPIC_HD constexpr std::int64_t product(const Int3& n) { return std::int64_t{n.x} * n.y * n.z; }

}  // namespace semipic
