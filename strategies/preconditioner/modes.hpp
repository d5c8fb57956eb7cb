// The operator of a uniform plasma acts on each plane wave by a 3 x 3 matrix. This is how the real
// coefficients of cosines and sines make up those waves, and the kernels that the spectral preconditioners
// share.
#pragma once

#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/mesh.hpp"
#include "strategies/preconditioner/axis_basis.hpp"

namespace semipic::detail {

/// Coefficients [component][z][y][x].
struct Spectrum {
  /// For each mode, the planes of `table`: sin(k / 2), cos(k / 2), and what M and one pass of the filter do
  /// to it.
  enum Column { sine, cosine, shape, filter, columns };

  Vec3<Waves> waves;
  Vec3<const float*> table;
  Int3 stride;
  int size;
  /// The axes with two parts, in order, and the steps from a cosine's coefficient to its sine's.
  int periodic_count;
  Int3 periodic_axis, part_step;
  Int3 wall_sines;  ///< by component: along how many axes between walls it has sines
  int coupled;      ///< bit 3 i + j is set if a sine or cosine basis can hold entry ij of the plasma's tensor

  SEMIPIC_HD const float* column(int axis, Column which) const {
    return table[axis] + which * waves[axis].modes;
  }
  /// -1 if the waves of this kind run backwards along the axis. They all run forwards along the first
  /// periodic one.
  SEMIPIC_HD float direction(int kind, int axis) const {
    const bool backwards =
        ((kind & 1) != 0 && periodic_axis.y == axis) || ((kind & 2) != 0 && periodic_axis.z == axis);
    return backwards ? -1 : 1;
  }
};

template <class V>
struct Complex {
  V re, im;

  SEMIPIC_HD Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
  SEMIPIC_HD Complex operator-(const Complex& b) const { return {re - b.re, im - b.im}; }
  SEMIPIC_HD Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
  /// Times (-i)^quarters.
  SEMIPIC_HD Complex turned(int quarters) const {
    const Complex once = (quarters & 1) != 0 ? Complex{im, -re} : *this;
    return (quarters & 2) != 0 ? Complex{-once.re, -once.im} : once;
  }
};

/// The complex amplitudes of one component, for each kind of wave with the same |k| along every axis. A
/// cosine is two waves of amplitude 1 and a sine two of amplitude -+i; common factors are left out.
template <int periodic, class V>
struct Amplitudes {
  static constexpr int kinds = periodic < 2 ? 1 : 1 << (periodic - 1);
  Complex<V> kind[kinds];

  template <class Load>
  SEMIPIC_HD void read(const Spectrum& spectrum, int component, const Load& load) {
    SEMIPIC_UNROLL
    for (int n = 0; n < kinds; ++n) {
      const int at = offset(spectrum, component, n);
      const Complex<V> first{load(at), periodic > 0 ? -load(at + spectrum.part_step.x) : V{}};
      kind[n] = first.turned(n % 2 + n / 2).turned(spectrum.wall_sines[component]);
    }
    mix();
  }

  template <class Store>
  SEMIPIC_HD void write(const Spectrum& spectrum, int component, const Store& store) {
    mix();
    SEMIPIC_UNROLL
    for (int n = 0; n < kinds; ++n) {
      const int at = offset(spectrum, component, n);
      const Complex<V> first = kind[n].turned(4 - spectrum.wall_sines[component]).turned(4 - n % 2 - n / 2);
      store(at, 1.0F / kinds * first.re);
      if (periodic > 0) store(at + spectrum.part_step.x, -1.0F / kinds * first.im);
    }
  }

 private:
  static SEMIPIC_HD int offset(const Spectrum& spectrum, int component, int n) {
    return component * spectrum.size + n % 2 * spectrum.part_step.y + n / 2 * spectrum.part_step.z;
  }
  /// The Hadamard transform, which is its own inverse.
  SEMIPIC_HD void mix() {
    SEMIPIC_UNROLL
    for (int n = 0; n < 2 * kinds; ++n) {
      const int bit = 1 << (n / kinds), low = n % kinds;
      if (bit >= kinds || (low & bit) != 0) continue;
      const Complex<V> a = kind[low], b = kind[(low | bit) % kinds];
      kind[low] = a + b;
      kind[(low | bit) % kinds] = a - b;
    }
  }
};

/// Calls `body` with the number of periodic axes as a type.
template <int most, class Body>
void with_periodic_count(const Spectrum& spectrum, const Body& body) {
  if constexpr (most > 0) {
    if (spectrum.periodic_count < most) return with_periodic_count<most - 1>(spectrum, body);
  }
  body(std::integral_constant<int, most>{});
}

/// Sums of the rows of 4 pi h M, at every `stride`-th node, as planes [entry][z][y][x]. Along `kept_axis`, if
/// it is not -1, they begin `reach` nodes lower, and each distance has nine planes of its own.
struct RowSums {
  PackedMass mass;
  float plasma;
  Int3 count, stride;
  int kept_axis;
  float* sums;
};

struct ModeSolve {
  Spectrum spectrum;
  Vec3<float> curl;  ///< 2 h / dx
  Smoothing smoothing;
  const float* tensor;  ///< [entry][segment]: the mean row sum of 4 pi h M
  float* values;
  const int* skip;
};

struct ModeKernels : KernelTable {
  virtual void sum_rows(Executor& exec, const RowSums& job) const = 0;
  /// Multiplies each wave by the inverse of its matrix, in place.
  virtual void solve(Executor& exec, const ModeSolve& job) const = 0;
};

}  // namespace semipic::detail
