// Deposits a species' moments. A thread sums one bin for one node, and then adds to the mesh once.
#include "lib/diagnostics/moment_terms.hpp"
#include "lib/diagnostics/species_moments.hpp"
#include "lib/diagnostics/species_reader.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

template <Shape shape, bool relativistic>
struct DepositOnNodes {
  SpeciesReader reader;
  Real3 back;
  Layout layout;
  FieldView<double> moments;
  double per_volume;
  int first_node, nodes;  ///< the part of the support that this launch serves

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const Stretch stretch = reader.stretch(thread / nodes);
    if (stretch.first >= stretch.end) return;
    const Int3 node = distance_of(shape, first_node + static_cast<int>(thread % nodes));
    const CellLimits<double> limits = reader.grid.own_limits<double, shape>(stretch.cell);
    constexpr Kinematics law{relativistic};
    Terms terms;
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const Real3 u = reader.velocity[i], v = law.velocity(u);
      const Real3 s = offset_before(reader.offset[i], v, back);
      if (limits.hold(s)) add_terms(weight_on<shape>(node, s) * reader.charge[i], u, v, law, terms);
    }
    constexpr int first = first_node_of(shape);
    const int index = layout.index(stretch.cell + node + Int3{first, first, first});
    SEMIPIC_UNROLL
    for (int plane = 0; plane < (relativistic ? moment_plane::most : moment_plane::count); ++plane) {
      atomic_add(&moments(plane, index), terms[plane] * per_volume);
    }
  }
};

struct RemoveFlow {
  Layout layout;
  FieldView<double> moments;
  double mass_to_charge;
  bool relativistic;

  SEMIPIC_HD void operator()(Int3 node) const {
    const int index = layout.index(node);
    const double rho = moments(moment_plane::density, index);
    const int carried = relativistic ? moment_plane::momentum : moment_plane::current;
    const auto mean = [&](int plane) { return rho == 0 ? 0 : moments(plane, index) / rho; };
    int pair = moment_plane::pressure;
    for (int i = 0; i < 3; ++i) {
      for (int j = i; j < 3; ++j) {
        double& entry = moments(pair++, index);
        const double bulk = mean(carried + i) * moments(moment_plane::current + j, index) +
                            mean(carried + j) * moments(moment_plane::current + i, index);
        entry = mass_to_charge * (entry - bulk / 2);
        if (i == j && entry < 0) entry = 0;  // a cold beam leaves rounding of either sign
      }
    }
    for (int i = 0; relativistic && i < 3; ++i) moments(carried + i, index) *= mass_to_charge;
  }
};

struct CopyOutside {
  Layout layout;
  Int3 first, last;  ///< the global nodes that are left alone
  FieldView<double> from, to;
  int planes;

  SEMIPIC_HD void operator()(Int3 node) const {
    const Int3 above = layout.first + node - first, below = last - layout.first - node;
    if ((above.x | above.y | above.z | below.x | below.y | below.z) >= 0) return;
    for (int plane = 0; plane < planes; ++plane)
      to(plane, layout.index(node)) = from(plane, layout.index(node));
  }
};

/// With one thread for a bin and one node of the support per launch no two threads meet, so the sums have a
/// fixed order.
void deposit_on_nodes(Executor& exec, const SpeciesReader& reader, Real3 back, bool node_by_node,
                      double volume, Field& moments) {
  with_shape(reader.grid.box.shape, [&](auto tag) {
    constexpr Shape shape = decltype(tag)::value;
    const int nodes = node_by_node ? 1 : kinds_of(shape);
    for (int first = 0; first < kinds_of(shape); first += nodes) {
      with_law<true>(reader.grid.box.law.relativistic, [&](auto law) {
        for_each(exec, reader.stretches() * nodes,
                 DepositOnNodes<shape, decltype(law)::value>{
                     reader, back, moments.layout(), moments.view<double>(), 1 / volume, first, nodes});
      });
    }
  });
}

struct Kernels final : SpeciesMomentKernels {
  void deposit(Executor& exec, const Particles& particles, int species, double volume, Field& moments,
               Real3 back) const override {
    if (this_side == Side::cpu) return deposit_in_order(exec, particles, species, volume, moments, back);
    deposit_on_nodes(exec, SpeciesReader(particles, species, sharers_of_long_bins(particles)), back, false,
                     volume, moments);
  }

  void deposit_in_order(Executor& exec, const Particles& particles, int species, double volume,
                        Field& moments, Real3 back) const override {
    deposit_on_nodes(exec, SpeciesReader(particles, species, 1), back, true, volume, moments);
  }

  void copy_at_open_faces(Executor& exec, const Problem& problem, const Field& from,
                          Field& to) const override {
    const Grid& grid = problem.grid;
    CopyOutside copy{to.layout(), {}, grid.cells, from.view<double>(), to.view<double>(), to.planes()};
    for (int axis = 0; axis < 3; ++axis) {
      if (grid.boundaries[axis][0] == Boundary::open) copy.first[axis] += support_of(problem.shape) - 1;
      if (grid.boundaries[axis][1] == Boundary::open) copy.last[axis] -= support_of(problem.shape) - 1;
    }
    for_each(exec, to.owned(), copy);
  }

  void remove_flow(Executor& exec, double charge_to_mass, Field& moments) const override {
    for_each(exec, moments.owned(),
             RemoveFlow{moments.layout(), moments.view<double>(), 1 / charge_to_mass,
                        moments.planes() == moment_plane::most});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(SpeciesMomentKernels, Kernels)

}  // namespace semipic
