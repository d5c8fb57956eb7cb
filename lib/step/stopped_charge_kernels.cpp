#include "lib/core/box.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/particles/centre_sums.hpp"
#include "lib/step/stopped_charge.hpp"

namespace semipic {
namespace {

using namespace detail;

struct Trace {
  ParticleBox box;
  Real3 half_step;       ///< dt / (2 dx)
  unsigned odd_mirrors;  ///< the faces that reverse a charge
  const ParticleRecord* outbox;
  Slot* counter;
  ParticleRecord* records;

  /// Of the charge's image in the box. The mirror at k times the box's length is the low face's for even k.
  SEMIPIC_HD double sign(const ParticleRecord& p, int axis) const {
    if (box.periodic[axis]) return 1;
    const double boxes = floor((p.cell[axis] - cell_shift(box.shape) + p.offset[axis]) / box.cells[axis]);
    const double low = (odd_mirrors >> 2 * axis & 1) != 0 ? floor(boxes / 2) : 0;
    const double high = (odd_mirrors >> 2 * axis & 2) != 0 ? floor((boxes + 1) / 2) : 0;
    return fmod(low + high, 2.0) == 0 ? 1 : -1;
  }

  SEMIPIC_HD void operator()(std::size_t i) const {
    if (!is_removed(outbox[i])) return;
    ParticleRecord p = outbox[i];
    p.cell.x = 0;
    if (box.has_passed(box.open, p)) {
      mark_removed(p);
    } else {
      SEMIPIC_UNROLL
      for (int axis = 0; axis < 3; ++axis) p.offset[axis] -= half_step[axis] * p.velocity[axis];
      p.charge *= sign(p, 0) * sign(p, 1) * sign(p, 2) / 2;
      box.keep_inside(p);
    }
    records[atomic_add(counter, Slot{1})] = p;
  }
};

template <Shape shape>
struct DepositStopped {
  BinGrid grid;
  Layout layout;
  RecordSpan records;
  std::size_t threads;
  double per_volume;
  double* charge;

  SEMIPIC_HD void operator()(std::size_t thread) const {
    constexpr int side = support_of(shape) + 1;
    for (std::size_t i = thread; i < records.size; i += threads) {
      const ParticleRecord& p = records.data[i];
      if (grid.bin_of(p.cell, 0) == no_bin) continue;
      const int lowest = first_node_of(shape) - 1;
      for (int n = 0; n < side * side * side; ++n) {
        const Int3 step = point_at(n, {side, side, side});
        const double weight = centre_weight<shape>(step.x, p.offset.x) *
                              centre_weight<shape>(step.y, p.offset.y) *
                              centre_weight<shape>(step.z, p.offset.z);
        atomic_add(charge + layout.index(p.cell - grid.first + step + Int3{lowest, lowest, lowest}),
                   p.charge * per_volume * weight);
      }
    }
  }
};

struct Kernels final : StoppedChargeKernels {
  void trace(const Problem& problem, const Particles& particles, Slot* counter,
             ParticleRecord* records) const override {
    unsigned odd = 0;
    for (int face = 0; face < 6; ++face)
      odd |= field_boundary(problem.grid.boundaries[face / 2][face % 2]).odd_charge ? 1U << face : 0;
    for_each(particles.exec(), std::size_t{particles.outbox_size},
             Trace{particles.grid().box, 0.5 * cells_per_speed(problem), odd, particles.outbox.data(),
                   counter, records});
  }
  void deposit(Executor& exec, const BinGrid& grid, double volume, RecordSpan records, bool in_order,
               Field& charge) const override {
    const std::size_t threads = in_order ? std::min<std::size_t>(records.size, 1) : records.size;
    with_shape(grid.box.shape, [&]<class S>(S) {
      for_each(exec, threads,
               DepositStopped<S::value>{grid, charge.layout(), records, threads, 1 / volume,
                                        charge.view<double>().data});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::StoppedChargeKernels, Kernels)

}  // namespace semipic
