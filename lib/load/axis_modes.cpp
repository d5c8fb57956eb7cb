// Every kind of axis has the basis Re(c_m exp(i t (m + a)(i + b))), for mode m and cell i. Bluestein's
// identity 2 p q = p^2 + q^2 - (p - q)^2 makes the sum over either a convolution with a chirp.
#include "lib/load/axis_modes.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numbers>

namespace semipic::detail {
namespace {

using Complex = std::complex<double>;
using std::numbers::pi;

/// One point of several lines, which are transformed side by side in SIMD registers.
struct Pack {
  static constexpr std::size_t lanes = 8;
  double real[lanes] = {}, imaginary[lanes] = {};
};

inline void scale(Pack& pack, Complex factor) {
  const double c = factor.real(), s = factor.imag();
#pragma omp simd
  for (std::size_t lane = 0; lane < Pack::lanes; ++lane) {
    const double real = pack.real[lane];
    pack.real[lane] = real * c - pack.imaginary[lane] * s;
    pack.imaginary[lane] = real * s + pack.imaginary[lane] * c;
  }
}

inline void sum_and_difference(Pack& a, Pack& b) {
#pragma omp simd
  for (std::size_t lane = 0; lane < Pack::lanes; ++lane) {
    const double real = b.real[lane], imaginary = b.imaginary[lane];
    b.real[lane] = a.real[lane] - real;
    b.imaginary[lane] = a.imaginary[lane] - imaginary;
    a.real[lane] += real;
    a.imaginary[lane] += imaginary;
  }
}

/// Of a power of two of points. The spectrum is left in bit-reversed order, which `inverse_fft` takes.
void fft(std::vector<Pack>& points, const std::vector<Complex>& roots) {
  const std::size_t size = points.size();
  for (std::size_t half = size / 2, stride = 1; half > 0; half /= 2, stride *= 2) {
    for (Pack* low = points.data(); low < points.data() + size; low += 2 * half) {
      for (std::size_t i = 0; i < half; ++i) {
        sum_and_difference(low[i], low[i + half]);
        scale(low[i + half], roots[i * stride]);
      }
    }
  }
}

/// Without the division by the size.
void inverse_fft(std::vector<Pack>& points, const std::vector<Complex>& roots) {
  const std::size_t size = points.size();
  for (std::size_t half = 1, stride = size / 2; half < size; half *= 2, stride /= 2) {
    for (Pack* low = points.data(); low < points.data() + size; low += 2 * half) {
      for (std::size_t i = 0; i < half; ++i) {
        scale(low[i + half], std::conj(roots[i * stride]));
        sum_and_difference(low[i], low[i + half]);
      }
    }
  }
}

}  // namespace

AxisModes::AxisModes(const Grid& grid, int axis) : periodic_(grid.periodic(axis)) {
  const std::int64_t n = grid.cells[axis];
  const bool low_is_odd = field_boundary(grid.boundaries[axis][0]).odd_charge;
  const bool high_is_odd = field_boundary(grid.boundaries[axis][1]).odd_charge;
  const std::int64_t twice_a = int{low_is_odd} + int{high_is_odd}, twice_b = periodic_ ? 0 : 1;
  first_mode_ = 0.5 * static_cast<double>(twice_a);
  // Angles are whole numbers of t / 4, and reduced as such, so that a long axis loses no digits.
  const std::int64_t turn = periodic_ ? 4 * n : 8 * n;
  const auto phasor = [turn](std::int64_t quarters) {
    return std::polar(1.0, 2 * pi * static_cast<double>(quarters % turn) / static_cast<double>(turn));
  };
  const Complex amplitude = periodic_ ? Complex(1, -1) : low_is_odd ? Complex(0, -1) : Complex(1, 0);
  for (std::int64_t j = 0; j < n; ++j) {
    const bool flat = periodic_ || (twice_a == 0 && j == 0) || (twice_a == 2 && j == n - 1);
    const double norm = std::sqrt((flat ? 1.0 : 2.0) / static_cast<double>(n));
    cell_factors_.push_back(phasor(2 * j * (j + twice_a)));
    mode_factors_.push_back(norm * amplitude * phasor(2 * j * (j + twice_b) + twice_a * twice_b));
  }

  const std::size_t size = std::bit_ceil(static_cast<std::size_t>(2 * n - 1));
  for (std::size_t j = 0; j < size / 2; ++j)
    roots_.push_back(std::polar(1.0, -2 * pi * static_cast<double>(j) / static_cast<double>(size)));
  std::vector<Pack> chirp(size);
  for (std::int64_t j = 0; j < n; ++j) {
    const Complex value = std::conj(phasor(2 * j * j)) / static_cast<double>(size);
    chirp[j] = chirp[(size - j) % size] = {{value.real()}, {value.imag()}};
  }
  fft(chirp, roots_);
  for (const Pack& point : chirp) chirp_spectrum_.emplace_back(point.real[0], point.imaginary[0]);
}

double AxisModes::wavenumber(int mode) const {
  return (periodic_ ? 2 : 1) * pi * (mode + first_mode_) / static_cast<double>(cell_factors_.size());
}

void AxisModes::transform(std::span<double> lines, const Factors& before, const Factors& after) const {
  const std::size_t n = before.size(), count = lines.size() / n;
#pragma omp parallel
  {
    std::vector<Pack> points;
#pragma omp for schedule(static)
    for (std::size_t first = 0; first < count; first += Pack::lanes) {
      const std::size_t lanes = std::min(Pack::lanes, count - first);
      double* const values = &lines[first * n];
      points.assign(chirp_spectrum_.size(), {});
      for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t lane = 0; lane < lanes; ++lane) points[i].real[lane] = values[lane * n + i];
        scale(points[i], before[i]);
      }
      fft(points, roots_);
      for (std::size_t i = 0; i < points.size(); ++i) scale(points[i], chirp_spectrum_[i]);
      inverse_fft(points, roots_);
      for (std::size_t i = 0; i < n; ++i) {
        scale(points[i], after[i]);
        for (std::size_t lane = 0; lane < lanes; ++lane) values[lane * n + i] = points[i].real[lane];
      }
    }
  }
}

}  // namespace semipic::detail
