// Sums over a species: moments by a tree reduction, and histograms through private copies.
#include "lib/diagnostics/particle_sums_kernels.hpp"

#include <algorithm>
#include <cmath>

#include "lib/data/support.hpp"
#include "lib/diagnostics/species_reader.hpp"

namespace semipic {
namespace {

struct AddSpread {
  SpeciesReader reader;
  Real3 spacing;
  Attribute attribute;
  Real3 origin;

  SEMIPIC_HD void operator()(std::size_t number, Sums<spread_term::count>& sums) const {
    const Kinematics law = reader.grid.box.law;
    const Stretch stretch = reader.stretch(number);
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const double w = fabs(reader.charge[i]);
      Real3 value =
          attribute == Attribute::position ? reader.position(stretch.cell, i, spacing) : reader.velocity[i];
      if (attribute == Attribute::velocity) value = law.velocity(value);
      const Real3 d = value - origin;
      const Real3 partner = attribute == Attribute::momentum ? law.velocity(value) - law.velocity(origin) : d;
      sums[spread_term::weight] += w;
      SEMIPIC_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        sums[spread_term::first + axis] += w * d[axis];
        sums[spread_term::second + axis] += w * d[axis] * partner[axis];
      }
    }
  }
};

SEMIPIC_HD double coordinate_of(Coordinate coordinate, const Real3& x, const Real3& u, Kinematics law,
                                const Real3& origin, const Real3& along_b) {
  const Real3 r = x - origin, v = law.velocity(u);
  switch (coordinate) {
    case Coordinate::x:
      return x.x;
    case Coordinate::y:
      return x.y;
    case Coordinate::z:
      return x.z;
    case Coordinate::r:
      return sqrt(dot(r, r));
    case Coordinate::vx:
      return v.x;
    case Coordinate::vy:
      return v.y;
    case Coordinate::vz:
      return v.z;
    case Coordinate::vr:
      return dot(r, r) > 0 ? dot(r, v) / sqrt(dot(r, r)) : 0;
    case Coordinate::ux:
      return u.x;
    case Coordinate::uy:
      return u.y;
    case Coordinate::uz:
      return u.z;
    case Coordinate::energy:
      return law.energy(0.5, u);
    case Coordinate::v_parallel:
      return dot(v, along_b);
    case Coordinate::v_perpendicular: {
      const Real3 across = v - dot(v, along_b) * along_b;
      return sqrt(dot(across, across));
    }
    case Coordinate::speed:
      break;
  }
  return sqrt(dot(v, v));
}

/// The direction of B(n) and B_external together, or 0 where there is none.
struct FieldDirection {
  Layout layout;
  AnyVectors own{}, profile{};
  Real3 uniform;

  explicit FieldDirection(const HistogramBins& bins) : uniform(bins.b_uniform) {
    if (bins.b != nullptr) layout = bins.b->layout(), own = any_vectors(*bins.b);
    if (bins.b_profile != nullptr) profile = any_vectors(*bins.b_profile);
  }

  /// `place` is in cells, from the rank's first node.
  SEMIPIC_HD Real3 at(const Real3& place) const {
    Real3 b = uniform + linear(own, place - Real3{0.5, 0.5, 0.5});
    if (profile.x != nullptr) b = b + linear(profile, place);
    return dot(b, b) > 0 ? 1 / sqrt(dot(b, b)) * b : Real3{};
  }

  SEMIPIC_HD Real3 linear(const AnyVectors& field, const Real3& place) const {
    const Real3 whole{floor(place.x), floor(place.y), floor(place.z)};
    Real3 value;
    Support<Shape::cic, double>(layout, vec_cast<int>(whole), place - whole)
        .for_each_node([&](int index, double share) { value = value + share * field[index]; });
    return value;
  }
};

/// A thread holds its count while its particles fall in one bin, as those of a cold beam do.
struct AddToHistogram {
  static constexpr int outside = -1;
  SpeciesReader reader;
  Real3 spacing;
  HistogramBins bins;
  std::uint64_t* copies;
  std::size_t copy_count;
  std::size_t run;  ///< consecutive stretches that use the same copy
  FieldDirection b{bins};

  SEMIPIC_HD int bin_of(Int3 cell, Slot i) const {
    const Real3 x = reader.position(cell, i, spacing), u = reader.velocity[i];
    if (!bins.region.holds(x)) return outside;
    Real3 along_b;
    if (b.own.x != nullptr)
      along_b = b.at(vec_cast<double>(cell) + reader.offset[i] -
                     cell_shift(reader.grid.box.shape) * Real3{1, 1, 1});
    int bin = 0;
    SEMIPIC_UNROLL
    for (int k = 0; k < most_histogram_axes; ++k) {
      if (k >= bins.axis_count) break;
      const HistogramAxis axis = bins.axes[k];
      const double value = coordinate_of(axis.coordinate, x, u, reader.grid.box.law, bins.origin, along_b);
      if (!(value >= axis.low && value <= axis.high)) return outside;
      const double share = axis.logarithmic ? log(value / axis.low) / log(axis.high / axis.low)
                                            : (value - axis.low) / (axis.high - axis.low);
      const int place = static_cast<int>(share * axis.bins);
      bin = bin * axis.bins + (place < axis.bins ? place : axis.bins - 1);
    }
    return bin;
  }

  SEMIPIC_HD void operator()(std::size_t number) const {
    const Stretch stretch = reader.stretch(number);
    std::uint64_t* copy = copies + number / run % copy_count * bins.size;
    int held_bin = outside;
    std::uint64_t held = 0;
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const int bin = bin_of(stretch.cell, i);
      if (bin != held_bin) {
        if (held_bin != outside) atomic_add(copy + held_bin, held);
        held_bin = bin;
        held = 0;
      }
      held += static_cast<std::uint64_t>(round(fabs(reader.charge[i]) * bins.units_per_weight));
    }
    if (held_bin != outside) atomic_add(copy + held_bin, held);
  }
};

struct FoldCopies {
  std::uint64_t* copies;
  std::size_t copy_count, size;

  SEMIPIC_HD void operator()(std::size_t bin) const {
    std::uint64_t total = 0;
    for (std::size_t copy = 0; copy < copy_count; ++copy) total += copies[copy * size + bin];
    copies[bin] = total;
  }
};

struct Kernels final : ParticleSumKernels {
  void spread(Executor& exec, const Particles& particles, int species, Real3 spacing, Attribute attribute,
              Real3 origin, double* out) const override {
    const SpeciesReader reader(particles, species);
    sum<spread_term::count>(exec, reader.stretches(), AddSpread{reader, spacing, attribute, origin}, out);
  }

  Array<std::uint64_t> histogram(Executor& exec, const Particles& particles, int species, Real3 spacing,
                                 const HistogramBins& bins) const override {
    constexpr std::size_t most_counters = std::size_t{1} << 22;
    const SpeciesReader reader(particles, species);
    const auto size = static_cast<std::size_t>(bins.size);
    // Neighbouring GPU threads take different copies; a CPU thread's share of the loop is one long run.
    constexpr bool gpu = this_side == Side::gpu;
    const std::size_t wanted = gpu ? 1024 : static_cast<std::size_t>(exec.processors());
    const std::size_t copy_count = std::clamp<std::size_t>(most_counters / size, 1, wanted);
    const std::size_t run = gpu ? 1 : reader.stretches() / copy_count + 1;

    Array<std::uint64_t> copies(exec, copy_count * size);
    copies.zero();
    for_each(exec, reader.stretches(), AddToHistogram{reader, spacing, bins, copies.data(), copy_count, run});
    for_each(exec, size, FoldCopies{copies.data(), copy_count, size});
    return copies;
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(ParticleSumKernels, Kernels)

}  // namespace semipic
