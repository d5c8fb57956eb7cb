// What one part of a cell gives to the centres and nodes around it. Axes are in the order of LiveAxes.
#pragma once

#include "lib/data/displacement.hpp"
#include "lib/data/live_axes.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/particles/centre_charge.hpp"

namespace semipic::detail {

/// The weight on centre `centre` of those that a particle touches. They are one more than its nodes, and
/// begin one earlier.
template <Shape shape>
SEMIPIC_HD double centre_weight(int centre, double s) {
  if constexpr (shape == Shape::cic) return weight<Shape::tsc>(centre, s);
  const double near = centre < 2 ? s : 1 - s, far = 1 - near;
  return centre == 0 || centre == 3 ? 1.0 / 6 * far * far * far : 2.0 / 3 + near * near * (0.5 * near - 1);
}

/// Sums over `side` points along each live axis, x fastest.
template <int side, int dims>
struct BoxSums {
  static constexpr int rows = dims == 3 ? side * side : dims == 2 ? side : 1;
  static constexpr int count = rows * side;
  double value[count] = {};

  template <class Weight>
  SEMIPIC_HD void add(double charge, const Real3& s, const Weight& weight_at) {
    SEMIPIC_UNROLL
    for (int row = 0; row < rows; ++row) {
      const double layer = dims == 3 ? charge * weight_at(row / side, s.z) : charge;
      const double line = dims > 1 ? layer * weight_at(row % side, s.y) : layer;
      SEMIPIC_UNROLL
      for (int n = 0; n < side; ++n) value[row * side + n] += line * weight_at(n, s.x);
    }
  }
};

template <Shape shape, int dims>
struct CentreSums {
  BoxSums<support_of(shape) + 1, dims> centres;
  BoxSums<support_of(shape), dims> electrons;
  static constexpr int count = decltype(centres)::count + decltype(electrons)::count;

  SEMIPIC_HD void add(double charge, const Real3& s, bool electron) {
    centres.add(charge, s, [](int n, double at) { return centre_weight<shape>(n, at); });
    if (electron) electrons.add(charge, s, [](int n, double at) { return weight<shape>(n, at); });
  }

  /// Calls `visit(number, sum)` for the centres' sums and then the electrons'.
  template <class Visit>
  SEMIPIC_HD void for_each(const Visit& visit) {
    SEMIPIC_UNROLL
    for (int n = 0; n < centres.count; ++n) visit(n, centres.value[n]);
    SEMIPIC_UNROLL
    for (int n = 0; n < electrons.count; ++n) visit(centres.count + n, electrons.value[n]);
  }
};

/// The particles as this deposit reads them.
template <class X>
struct ChargeSource {
  LiveAxes axes;
  Selection selection;
  Vec3<const X*> offset;
  const double *charge, *betas;
  ElectronTest is_electron;

  ChargeSource(const Problem& problem, const Particles& particles, const Layout& layout)
      : axes(particles.grid(), layout),
        selection(particles.all()),
        offset(axes.ordered<2>(Vec3<const X*>{particles.offset[0].data<X>(), particles.offset[1].data<X>(),
                                              particles.offset[2].data<X>()})),
        charge(particles.charge.data()),
        betas(particles.betas()),
        is_electron(problem) {}

  template <int dims>
  SEMIPIC_HD Real3 offset_of(Slot i) const {
    return {offset.x[i], dims > 1 ? offset.y[i] : X{0}, dims > 2 ? offset.z[i] : X{0}};
  }
};

struct PartsView {
  const Slot *first, *cell;
  double* sums;  ///< by sum and then by part
  Slot count;
};

/// Calls `visit(first slot, end, whether they are electrons)` for a part's share of each bin of its cell.
template <class X, class Visit>
SEMIPIC_HD void for_each_share(const ChargeSource<X>& source, const PartsView& parts, Slot part,
                               const Visit& visit) {
  const Slot cell = parts.cell[part];
  const Slot number = part - parts.first[cell], sharers = parts.first[cell + 1] - parts.first[cell];
  for (Bin species = 0; species < source.axes.species; ++species) {
    const Bin bin = cell * source.axes.species + species;
    const Slot count = source.selection.count[bin], begin = source.selection.begin[bin];
    const Slot share = (count + sharers - 1) / sharers;
    const Slot before = number * share < count ? number * share : count;
    visit(begin + before, begin + (count - before < share ? count : before + share),
          source.is_electron(source.betas[species]));
  }
}

/// Calls `body(shape tag, number of live axes as a constant, ChargeSource)`.
template <class Body>
void with_charge_source(const Problem& problem, const Particles& particles, const Layout& layout,
                        const Body& body) {
  with_scalar(particles.offset[0].scalar(), [&]<class X>(X) {
    const ChargeSource<X> source(problem, particles, layout);
    with_shape(problem.shape,
               [&](auto shape) { with_dims(source.axes, [&](auto dims) { body(shape, dims, source); }); });
  });
}

/// Fills `parts.sums`. Each backend has its own.
void sum_parts_on_cpu(const Problem& problem, const Particles& particles, const Layout& layout,
                      const PartsView& parts);
void sum_parts_on_gpu(const Problem& problem, const Particles& particles, const Layout& layout,
                      const PartsView& parts);

}  // namespace semipic::detail
