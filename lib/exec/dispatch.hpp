// Turns run-time choices into template arguments. `body` is a generic lambda that receives a tag.
#pragma once

#include <cstdint>
#include <type_traits>

#include "lib/core/precision.hpp"
#include "lib/core/problem.hpp"

namespace semipic {

/// Calls `body(float{})` or `body(double{})`.
template <class Body>
decltype(auto) with_scalar(Scalar scalar, Body&& body) {
  if (scalar == Scalar::f32) return body(float{});
  return body(double{});
}

/// Calls `body` with the unsigned integer of `bytes` bytes, 4 or 8, for kernels that only move values.
template <class Body>
decltype(auto) with_word(std::size_t bytes, Body&& body) {
  if (bytes == sizeof(std::uint32_t)) return body(std::uint32_t{});
  return body(std::uint64_t{});
}

template <Shape shape>
using ShapeTag = std::integral_constant<Shape, shape>;

template <class Body>
decltype(auto) with_shape(Shape shape, Body&& body) {
  if (shape == Shape::cic) return body(ShapeTag<Shape::cic>{});
  return body(ShapeTag<Shape::tsc>{});
}

/// Calls `body(Level<precision>{})`.
template <class Body>
decltype(auto) with_level(Precision precision, Body&& body) {
  switch (precision) {
    case Precision::single_position:
      return body(Level<Precision::single_position>{});
    case Precision::single_particles:
      return body(Level<Precision::single_particles>{});
    case Precision::single_double_mass:
      return body(Level<Precision::single_double_mass>{});
    case Precision::single:
      return body(Level<Precision::single>{});
    case Precision::full:
      break;
  }
  return body(Level<Precision::full>{});
}

/// Calls `body(std::true_type{})` or `body(std::false_type{})`. The first is compiled only where relativity
/// is `possible`; `resolve` has refused it elsewhere.
template <bool possible, class Body>
void with_law([[maybe_unused]] bool relativistic, Body&& body) {
  if constexpr (possible) {
    if (relativistic) return body(std::true_type{});
  }
  body(std::false_type{});
}

/// Calls `body(Level<precision>{}, ShapeTag<shape>{})`.
template <class Body>
void with_level_and_shape(Precision precision, Shape shape, Body&& body) {
  with_level(precision, [&](auto level) { with_shape(shape, [&](auto tag) { body(level, tag); }); });
}

}  // namespace semipic
