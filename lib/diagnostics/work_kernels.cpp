#include "lib/data/support.hpp"
#include "lib/diagnostics/species_reader.hpp"
#include "lib/diagnostics/work.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

/// A vector field on the nodes that one cell's particles touch.
template <Shape shape>
struct CellField {
  static constexpr int side = support_of(shape);
  Real3 at_node[side * side * side];

  SEMIPIC_HD CellField(const Support<shape, double>& support, const AnyVectors& field) {
    int node = 0;
    support.for_each_node([&](int index, double /*weight*/) { at_node[node++] = field[index]; });
  }

  SEMIPIC_HD Real3 at(const Real3& s) const {
    Real3 total;
    SEMIPIC_UNROLL
    for (int row = 0; row < side * side; ++row) {
      Real3 along;
      SEMIPIC_UNROLL
      for (int i = 0; i < side; ++i) along = along + weight<shape>(i, s.x) * at_node[row * side + i];
      total = total + weight<shape>(row % side, s.y) * weight<shape>(row / side, s.z) * along;
    }
    return total;
  }
};

template <Shape shape>
struct AddWork {
  SpeciesReader reader;
  Layout layout;
  AnyVectors e, b, e_start;
  const double* betas;

  SEMIPIC_HD void operator()(std::size_t number, Sums<3>& sums) const {
    const Stretch stretch = reader.stretch(number);
    if (stretch.first >= stretch.end) return;
    const double beta = betas[reader.species];
    const Support<shape, double> nodes(layout, stretch.cell, {});
    const CellField<shape> e_here(nodes, e), b_here(nodes, b);
    Real3 work;
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const Real3 s = reader.offset[i], u = reader.velocity[i];
      const Real3 kick = beta * e_here.at(s), turn = beta * b_here.at(s);
      double light = 1;
      if (reader.grid.box.law.relativistic)
        light = Relativity<>::lightness(u, beta * CellField<shape>(nodes, e_start).at(s), turn);
      const Real3 flow = scaled_rotation(light * turn, light * reader.charge[i]).times(u + kick);
      work = work + Real3{kick.x * flow.x, kick.y * flow.y, kick.z * flow.z};
    }
    sums[0] += work.x, sums[1] += work.y, sums[2] += work.z;
  }
};

struct Kernels final : detail::WorkKernels {
  void sum_work(const Particles& particles, int species, const Fields& fields, double* out) const override {
    const SpeciesReader reader(particles, species,
                               sharers_of_long_bins(particles) * (this_side == Side::gpu ? 4 : 1));
    const Field& b = fields.b_node_old;
    with_shape(reader.grid.box.shape, [&](auto tag) {
      sum<3>(particles.exec(), reader.stretches(),
             AddWork<decltype(tag)::value>{
                 reader, b.layout(), any_vectors(fields.e_push), any_vectors(b),
                 any_vectors(b, reader.grid.box.law.relativistic ? starting_e_plane : 0), particles.betas()},
             out);
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::WorkKernels, Kernels)

}  // namespace semipic
