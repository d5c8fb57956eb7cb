// The five precision levels of TPIC's Table 2, as run-time rows and as compile-time types.
#pragma once

#include <array>
#include <cstddef>
#include <limits>
#include <string_view>
#include <type_traits>

namespace semipic {

enum class Scalar { f32, f64 };

constexpr std::size_t size_of(Scalar scalar) { return scalar == Scalar::f32 ? 4 : 8; }
constexpr double epsilon_of(Scalar scalar) {
  return scalar == Scalar::f32 ? std::numeric_limits<float>::epsilon()
                               : std::numeric_limits<double>::epsilon();
}
template <class T>
inline constexpr Scalar scalar_of = sizeof(T) == 4 ? Scalar::f32 : Scalar::f64;
template <Scalar scalar>
using TypeOf = std::conditional_t<scalar == Scalar::f32, float, double>;

enum class Precision { full, single_position, single_particles, single_double_mass, single };

/// Charges and reductions are FP64 on every level.
struct PrecisionRow {
  Precision precision;
  std::string_view name;
  Scalar position;      ///< storage of offsets
  Scalar velocity;      ///< storage of velocities, and the arithmetic of the push
  Scalar field;         ///< E, B and the current
  Scalar mass;          ///< storage of the mass matrix
  Scalar mass_compute;  ///< arithmetic of the mass matrix
};

inline constexpr std::array<PrecisionRow, 5> precision_rows{{
    {Precision::full, "double", Scalar::f64, Scalar::f64, Scalar::f64, Scalar::f64, Scalar::f64},
    {Precision::single_position, "single-position", Scalar::f32, Scalar::f64, Scalar::f64, Scalar::f64,
     Scalar::f64},
    {Precision::single_particles, "single-position-velocity", Scalar::f32, Scalar::f32, Scalar::f64,
     Scalar::f64, Scalar::f64},
    {Precision::single_double_mass, "single-particles-moments-fields-double-mass", Scalar::f32, Scalar::f32,
     Scalar::f32, Scalar::f32, Scalar::f64},
    {Precision::single, "single-particles-moments-fields", Scalar::f32, Scalar::f32, Scalar::f32, Scalar::f32,
     Scalar::f32},
}};

constexpr PrecisionRow row_of(Precision precision) { return precision_rows[static_cast<int>(precision)]; }

/// In a flow of Lorentz factor gamma, E and v x B cancel to 1 / gamma^2 of their size, which FP32 cannot
/// show.
constexpr bool holds_relativity(Precision precision) { return row_of(precision).velocity == Scalar::f64; }

/// The types of one level, for kernels.
template <Precision level>
struct Level {
  static constexpr Precision precision = level;
  using Position = TypeOf<row_of(level).position>;
  using Velocity = TypeOf<row_of(level).velocity>;
  using Field = TypeOf<row_of(level).field>;
  using Mass = TypeOf<row_of(level).mass>;
  using MassCompute = TypeOf<row_of(level).mass_compute>;
};

}  // namespace semipic
