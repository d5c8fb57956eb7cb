// Deposits a species' moments. A thread sums one bin for one node, and then adds to the mesh once.
#include "lib/diagnostics/moment_terms.hpp"
#include "lib/diagnostics/species_moments.hpp"
#include "lib/diagnostics/species_reader.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

/// Without `more`, the particles are classical, and only the first ten planes are summed.
template <Shape shape, bool more>
struct DepositOnNodes {
  SpeciesReader reader;
  Real3 back;
  Layout layout;
  FieldView<double> moments;
  double per_volume;
  int first_node, nodes;  ///< the part of the support that this launch serves
  int planes;

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const Stretch stretch = reader.stretch(thread / nodes);
    if (stretch.first >= stretch.end) return;
    const Int3 node = distance_of(shape, first_node + static_cast<int>(thread % nodes));
    const CellLimits<double> limits = reader.grid.own_limits<double, shape>(stretch.cell);
    const Kinematics law{more && reader.grid.box.law.relativistic};
    Terms terms;
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const Real3 u = reader.velocity[i], v = law.velocity(u);
      const Real3 s = offset_before(reader.offset[i], v, back);
      if (limits.hold(s)) add_terms(weight_on<shape>(node, s) * reader.charge[i], u, v, law, terms);
    }
    constexpr int first = first_node_of(shape);
    const int index = layout.index(stretch.cell + node + Int3{first, first, first});
    SEMIPIC_UNROLL
    for (int plane = 0; plane < (more ? moment_plane::j_dot_e : moment_plane::count); ++plane) {
      if (!more || plane < planes) atomic_add(&moments(plane, index), terms[plane] * per_volume);
    }
  }
};

struct RemoveFlow {
  Layout layout;
  FieldView<double> moments;
  double mass_to_charge;
  int planes;
  Kinematics law;

  SEMIPIC_HD Real3 vector(int first, int index) const {
    return {moments(first, index), moments(first + 1, index), moments(first + 2, index)};
  }

  SEMIPIC_HD void operator()(Int3 node) const {
    const int index = layout.index(node);
    const double rho = moments(moment_plane::density, index);
    if (rho == 0) return;
    const Real3 current = vector(moment_plane::current, index), flow = 1 / rho * current;
    const Real3 carried = law.relativistic ? vector(moment_plane::momentum, index) : current;
    if (planes > moment_plane::heat_flux) {
      const Real3 heat = mass_to_charge * heat_flux(index, rho, flow, carried);
      for (int i = 0; i < 3; ++i) moments(moment_plane::heat_flux + i, index) = heat[i];
    }
    int pair = moment_plane::pressure;
    SEMIPIC_UNROLL
    for (int i = 0; i < 3; ++i) {
      if (planes > moment_plane::momentum) moments(moment_plane::momentum + i, index) *= mass_to_charge;
      SEMIPIC_UNROLL
      for (int j = i; j < 3; ++j) {
        double& entry = moments(pair++, index);
        entry = mass_to_charge * (entry - (carried[i] * flow[j] + carried[j] * flow[i]) / 2);
        if (i == j && entry < 0) entry = 0;  // a cold beam leaves rounding of either sign
      }
    }
  }

  /// From the sums as they were deposited. With relativity it is the energy flux in the frame of the flow, as
  /// a four-vector's components in the box's.
  SEMIPIC_HD Real3 heat_flux(int index, double rho, const Real3& flow, const Real3& carried) const {
    const Real3 x = vector(moment_plane::pressure, index), rest = vector(moment_plane::pressure + 3, index);
    const Real3 stress{dot(x, flow), dot(Real3{x.y, rest.x, rest.y}, flow),
                       dot(Real3{x.z, rest.y, rest.z}, flow)};
    const Real3 third = vector(moment_plane::heat_flux, index);
    if (!law.relativistic)
      return 0.5 * third - stress + (rho * dot(flow, flow) - (x.x + rest.x + rest.z) / 2) * flow;
    const double gamma_squared = 1 / (1 - dot(flow, flow));
    const double energy = gamma_squared * (third.x - 2 * dot(carried, flow) + dot(stress, flow));
    return sqrt(gamma_squared) * (carried - stress - energy * flow);
  }
};

struct FindJDotE {
  FieldView<double> e, moments;

  SEMIPIC_HD void operator()(std::size_t point) const {
    const auto index = static_cast<int>(point);
    double sum = 0;
    for (int i = 0; i < 3; ++i) sum += moments(moment_plane::current + i, index) * e(i, index);
    moments(moment_plane::j_dot_e, index) = sum;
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
      const auto launch = [&](auto more) {
        for_each(exec, reader.stretches() * nodes,
                 DepositOnNodes<shape, decltype(more)::value>{reader, back, moments.layout(),
                                                              moments.view<double>(), 1 / volume, first,
                                                              nodes, moments.planes()});
      };
      moments.planes() > moment_plane::count ? launch(std::true_type{}) : launch(std::false_type{});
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

  void remove_flow(Executor& exec, double charge_to_mass, Field& moments, Kinematics law) const override {
    for_each(exec, moments.owned(),
             RemoveFlow{moments.layout(), moments.view<double>(), 1 / charge_to_mass, moments.planes(), law});
  }

  void find_j_dot_e(Executor& exec, const Field& e, Field& moments) const override {
    for_each(exec, moments.layout().size(), FindJDotE{e.view<double>(), moments.view<double>()});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(SpeciesMomentKernels, Kernels)

}  // namespace semipic
