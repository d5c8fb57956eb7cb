#include "lib/exec/counting.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/particles/centre_sums.hpp"

namespace semipic {
namespace {

using detail::ChargeSource;
using detail::PartsView;

struct CountParts {
  const Slot* count;  ///< null if no particle is binned
  Bin cells, species;
  Slot most;
  Slot* parts;

  SEMIPIC_HD void operator()(std::size_t cell) const {
    Slot particles = 0;
    for (Bin s = 0; count != nullptr && cell < cells && s < species; ++s)
      particles += count[cell * species + s];
    parts[cell] = (particles + most - 1) / most;
  }
};

struct ListParts {
  const Slot* first;
  Slot* cell_of;

  SEMIPIC_HD void operator()(std::size_t cell) const {
    for (Slot part = first[cell], end = first[cell + 1]; part < end; ++part)
      cell_of[part] = static_cast<Slot>(cell);
  }
};

/// Only a ring without ghosts wraps.
SEMIPIC_HD int wrapped(const LiveAxes& axes, int along, int i) {
  const int n = axes.cells[along];
  return axes.ghost[along] > 0 || (i >= 0 && i < n) ? i : (i + 2 * n) % n;
}

/// Runs over the stored points, in the order of the live axes.
template <Shape shape, int dims>
struct Collect {
  LiveAxes axes;
  PartsView parts;
  double inverse_volume;
  double *centres, *electrons;

  SEMIPIC_HD void operator()(Int3 stored) const {
    constexpr int side = support_of(shape);
    const int index = (stored.z * axes.extent.y + stored.y) * axes.extent.x + stored.x;
    const Int3 point = stored - axes.ghost;
    centres[index] = inverse_volume * total<side + 1>(point, first_node_of(shape) - 1, 0);
    electrons[index] =
        inverse_volume * total<side>(point, first_node_of(shape), detail::BoxSums<side + 1, dims>::count);
  }

  template <int side>
  SEMIPIC_HD double total(Int3 point, int lowest, int first_sum) const {
    double sum = 0;
    for (int row = 0; row < detail::BoxSums<side, dims>::rows; ++row) {
      const int y = dims > 1 ? wrapped(axes, 1, point.y - lowest - row % side) : 0;
      const int z = dims > 2 ? wrapped(axes, 2, point.z - lowest - row / side) : 0;
      if (y < 0 || y >= axes.cells.y || z < 0 || z >= axes.cells.z) continue;
      const Slot* first = parts.first + (z * axes.cells.y + y) * axes.cells.x;
      SEMIPIC_UNROLL
      for (int n = 0; n < side; ++n) {
        const int x = wrapped(axes, 0, point.x - lowest - n);
        if (x < 0 || x >= axes.cells.x) continue;
        const double* sums = parts.sums + (first_sum + row * side + n) * std::size_t{parts.count};
        for (Slot part = first[x], end = first[x + 1]; part < end; ++part) sum += sums[part];
      }
    }
    return sum;
  }
};

/// For the particles of a list that are in no bin.
template <Shape shape, int dims, class X>
struct ScatterTail {
  ChargeSource<X> source;
  double inverse_volume;
  double *centres, *electrons;

  SEMIPIC_HD void operator()(std::size_t number) const {
    const Slot slot = source.selection.tail_begin + static_cast<Slot>(number);
    const Bin bin = source.selection.key[slot], species = source.axes.species;
    const bool electron = source.is_electron(source.betas[bin % species]);
    detail::CentreSums<shape, dims> sums;
    sums.add(source.charge[slot] * inverse_volume, source.template offset_of<dims>(slot), electron);
    const Int3 cell = source.axes.template cell_at<dims>(bin / species);
    scatter(sums.centres, cell, first_node_of(shape) - 1, centres);
    if (electron) scatter(sums.electrons, cell, first_node_of(shape), electrons);
  }

  template <int side>
  SEMIPIC_HD void scatter(const detail::BoxSums<side, dims>& sums, Int3 cell, int lowest,
                          double* field) const {
    for (int n = 0; n < sums.count; ++n) {
      int index = 0;
      for (int axis = 0, rest = n; axis < dims; ++axis, rest /= side)
        index += source.axes.part(axis, wrapped(source.axes, axis, cell[axis] + lowest + rest % side));
      atomic_add(field + index, sums.value[n]);
    }
  }
};

/// Runs over the stored points.
struct AddUniform {
  Layout layout;
  Shape shape;
  double density;
  double* centres;

  /// The share of a centre's spline that lies below the node `node` places above its cell's first.
  SEMIPIC_HD double below(int node) const {
    const int beyond = node > 0 ? node - 1 : -node;
    const double tail = shape == Shape::cic ? (beyond == 0 ? 1.0 / 6 : 0)
                        : beyond == 0       ? 77.0 / 384
                        : beyond == 1       ? 1.0 / 384
                                            : 0;
    return node > 0 ? 1 - tail : tail;
  }

  SEMIPIC_HD void operator()(Int3 stored) const {
    const Int3 cell = stored - layout.ghost;
    double share = 1;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      if (layout.ghost[axis] > 0) share *= below(layout.cells[axis] - cell[axis]) - below(-cell[axis]);
    }
    centres[layout.index(cell)] += share * density;
  }
};

PartsView cut_in_parts(const Particles& particles, CellParts& parts, int sums_per_part) {
  Executor& exec = particles.exec();
  const Bin cells = particles.grid().cell_count();
  const Selection all = particles.all();
  if (parts.first.size() == 0) parts = {{exec, std::size_t{cells} + 1}, {exec, 0}, {exec, 0}};
  for_each(exec, parts.first.size(),
           CountParts{all.begin != nullptr ? all.count : nullptr, cells,
                      static_cast<Bin>(particles.grid().species), CellParts::most_particles(particles.size),
                      parts.first.data()});
  kernels<Counting>(exec).exclusive_scan(exec, parts.first.data(), parts.first.size(), parts.first.data());
  const Slot count = parts.first.download(cells, 1).front();
  parts.cell.reserve(count);
  parts.sums.reserve(std::size_t{count} * sums_per_part);
  for_each(exec, std::size_t{cells}, ListParts{parts.first.data(), parts.cell.data()});
  return {parts.first.data(), parts.cell.data(), parts.sums.data(), count};
}

struct Kernels final : CentreChargeKernels {
  void deposit(const Problem& problem, const Particles& particles, CellParts& lists, Field& centres,
               Field& electrons) const override {
    Executor& exec = particles.exec();
    const Layout& layout = centres.layout();
    const double inverse_volume = 1 / problem.grid.cell_volume();
    double *on_centres = centres.view<double>().data, *on_nodes = electrons.view<double>().data;
    detail::with_charge_source(
        problem, particles, layout, [&]<class S, class D, class X>(S, D, const ChargeSource<X>& source) {
          const PartsView parts =
              cut_in_parts(particles, lists, detail::CentreSums<S::value, D::value>::count);
          if constexpr (this_side == Side::gpu) {
            if (parts.count > 0) detail::sum_parts_on_gpu(problem, particles, layout, parts);
          } else {
            detail::sum_parts_on_cpu(problem, particles, layout, parts);
          }
          for_each(exec, source.axes.extent,
                   Collect<S::value, D::value>{source.axes, parts, inverse_volume, on_centres, on_nodes});
          for_each(exec, std::size_t{source.selection.tail_end - source.selection.tail_begin},
                   ScatterTail<S::value, D::value, X>{source, inverse_volume, on_centres, on_nodes});
        });
  }

  void add_uniform(Executor& exec, Shape shape, double density, Field& centres) const override {
    const Layout& layout = centres.layout();
    for_each(exec, layout.extent, AddUniform{layout, shape, density, centres.view<double>().data});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(CentreChargeKernels, Kernels)

}  // namespace semipic
