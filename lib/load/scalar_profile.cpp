// Sampling of formulas and of sums of waves on the host's threads.
#include "lib/load/scalar_profile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>

#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

using Complex = std::complex<double>;

/// Below this many values, compiling a formula on every thread costs more than it saves.
constexpr std::size_t least_parallel_samples = 16384;

Real3 position_of(const Points& points, Int3 extent, std::size_t index) {
  const std::size_t row = index / extent.x;
  return {points[0][index % extent.x], points[1][row % extent.y], points[2][row / extent.y]};
}

Samples sample_formula(const Formula& formula, const Points& points, const Real3& shift) {
  constexpr std::size_t run = 256;
  Samples samples(points, formula.uses);
  const std::size_t count = samples.values.size();
  const auto row_length = static_cast<std::size_t>(samples.extent.x);
#pragma omp parallel if (count >= least_parallel_samples)
  {
    Evaluator evaluate(formula);
#pragma omp for schedule(static)
    for (std::size_t first = 0; first < count; first += run) {
      Real3 position = position_of(points, samples.extent, first) + shift;
      for (std::size_t i = first, x = first % row_length; i < std::min(first + run, count); ++i, ++x) {
        if (x == row_length) {
          x = 0;
          position = position_of(points, samples.extent, i) + shift;
        }
        position.x = points[0][x] + shift.x;
        samples.values[i] = evaluate(position);
      }
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    const double value = samples.values[i];
    if (!std::isfinite(value)) refuse_value(formula, value, position_of(points, samples.extent, i) + shift);
  }
  return samples;
}

std::vector<Complex> phasors(double k, const std::vector<double>& coordinates, int count) {
  std::vector<Complex> values(count);
  for (int i = 0; i < count; ++i) values[i] = std::polar(1.0, k * coordinates[i]);
  return values;
}

/// The waves that share a k_x. Along a row of points they add up to a single wave, so a point costs one
/// product for each distinct k_x, and no sine.
struct WaveFamily {
  struct Member {
    Complex amplitude;
    std::vector<Complex> along_y, along_z;
  };
  std::vector<Complex> along_x;
  std::vector<Member> members;

  void add_to_row(int y, int z, double* row) const {
    Complex sum;
    for (const Member& wave : members) sum += wave.amplitude * wave.along_y[y] * wave.along_z[z];
    for (const Complex& phasor : along_x) *row++ += sum.real() * phasor.real() - sum.imag() * phasor.imag();
  }
};

void add_waves(const std::vector<Wave>& waves, const Points& points, Samples& samples) {
  const Int3 extent = samples.extent;
  std::map<double, WaveFamily> families;
  for (const Wave& wave : waves) {
    WaveFamily& family = families[wave.k.x];
    if (family.members.empty()) family.along_x = phasors(wave.k.x, points[0], extent.x);
    family.members.push_back(
        {wave.amplitude, phasors(wave.k.y, points[1], extent.y), phasors(wave.k.z, points[2], extent.z)});
  }
#pragma omp parallel for collapse(2) if (samples.values.size() >= least_parallel_samples)
  for (int z = 0; z < extent.z; ++z) {
    for (int y = 0; y < extent.y; ++y) {
      for (const auto& family : families)
        family.second.add_to_row(y, z, &samples.values[samples.index({0, y, z})]);
    }
  }
}

}  // namespace

Samples::Samples(const Points& points, Vec3<bool> varying) {
  std::int64_t size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    extent[axis] = varying[axis] ? static_cast<int>(points[axis].size()) : 1;
    stride[axis] = varying[axis] ? size : 0;
    size *= extent[axis];
  }
  values.resize(size);
}

double Samples::peak() const {
  double peak = 0;
  for (const double value : values) peak = std::max(peak, std::abs(value));
  return peak;
}

ScalarProfile::ScalarProfile(const Formula& formula) {
  if (!formula.zero()) terms_.push_back({&formula, 1, {}});
}

ScalarProfile::ScalarProfile(const std::vector<FourierMode>& modes, int component, const Grid& grid) {
  for (const FourierMode& mode : modes) {
    Wave wave{{}, Complex(mode.cosine[component], -mode.sine[component]) * std::polar(1.0, mode.phase)};
    for (int axis = 0; axis < 3; ++axis)
      wave.k[axis] = 2 * std::numbers::pi * mode.n[axis] / grid.length[axis];
    if (wave.amplitude != 0.0) waves_.push_back(wave);
  }
}

ScalarProfile::ScalarProfile(const VectorProfile& vector, int component, const Grid& grid)
    : ScalarProfile(vector.modes, component, grid) {
  add(ScalarProfile(vector.formulas[component]));
}

Vec3<bool> ScalarProfile::varying() const {
  Vec3<bool> varying;
  for (const Term& term : terms_) varying = either(varying, term.formula->uses);
  for (const Wave& wave : waves_) varying = either(varying, vec_cast<bool>(wave.k));
  return varying;
}

void ScalarProfile::add(const ScalarProfile& other, double weight) {
  for (const Term& term : other.terms_) terms_.push_back({term.formula, weight * term.weight, term.shift});
  for (const Wave& wave : other.waves_) {
    const auto same =
        std::find_if(waves_.begin(), waves_.end(), [&](const Wave& own) { return own.k == wave.k; });
    (same != waves_.end() ? *same : waves_.emplace_back(Wave{wave.k, {}})).amplitude +=
        weight * wave.amplitude;
  }
}

ScalarProfile ScalarProfile::derivative(int axis, double width) const {
  Real3 half;
  half[axis] = width / 2;
  ScalarProfile result;
  for (const Term& term : terms_) {
    if (!term.formula->uses[axis]) continue;
    result.terms_.push_back({term.formula, term.weight / width, term.shift + half});
    result.terms_.push_back({term.formula, -term.weight / width, term.shift - half});
  }
  for (const Wave& wave : waves_) {
    const Complex factor(0, 2 * std::sin(dot(wave.k, half)) / width);
    if (wave.k[axis] != 0) result.waves_.push_back({wave.k, factor * wave.amplitude});
  }
  return result;
}

Samples ScalarProfile::sample(const Points& points) const {
  if (waves_.empty() && terms_.size() == 1 && terms_[0].weight == 1) {
    return sample_formula(*terms_[0].formula, points, terms_[0].shift);
  }
  Samples sum(points, varying());
  for (const Term& term : terms_) {
    const Samples part = sample_formula(*term.formula, points, term.shift);
    for_each_point_by_row(sum.extent,
                          [&](Int3 point) { sum.values[sum.index(point)] += term.weight * part(point); });
  }
  add_waves(waves_, points, sum);
  return sum;
}

void refuse_value(const Formula& formula, double value, const Real3& position) {
  throw BadInput(fmt::format("{}: \"{}\" is {:.6g} at x = {:.6g}, y = {:.6g}, z = {:.6g}, but must {}",
                             formula.path, excerpt(formula.text), value, position.x, position.y, position.z,
                             std::isfinite(value) ? "not be negative" : "be finite"));
}

}  // namespace semipic
