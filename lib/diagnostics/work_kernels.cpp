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
    const CellField<shape> e_here(nodes, e), b_here(nodes, b), e_start_here(nodes, e_start);
    // In batches, whose second loop a CPU vectorises.
    constexpr Slot batch = this_side == Side::cpu ? 32 : 1;
    double x = 0, y = 0, z = 0;
    for (Slot next = stretch.first; next < stretch.end;) {
      double s[3][batch], u[3][batch], light[batch], charge[batch];
      Slot count = 0;
      for (; count < batch && next < stretch.end; ++count, next += stretch.stride) {
        const Real3 offset = reader.offset[next], stored = reader.velocity[next];
        SEMIPIC_UNROLL
        for (int axis = 0; axis < 3; ++axis) s[axis][count] = offset[axis], u[axis][count] = stored[axis];
        charge[count] = reader.charge[next];
        light[count] = 1;
        if (reader.grid.box.law.relativistic)
          light[count] =
              Relativity<>::lightness(stored, beta * e_start_here.at(offset), beta * b_here.at(offset));
      }
      double work[3][batch];
      for (Slot i = 0; i < count; ++i) {
        const Real3 at{s[0][i], s[1][i], s[2][i]}, kick = beta * e_here.at(at);
        const Real3 flow = scaled_rotation(light[i] * beta * b_here.at(at), light[i] * charge[i])
                               .times(Real3{u[0][i], u[1][i], u[2][i]} + kick);
        work[0][i] = kick.x * flow.x, work[1][i] = kick.y * flow.y, work[2][i] = kick.z * flow.z;
      }
      for (Slot i = 0; i < count; ++i) x += work[0][i], y += work[1][i], z += work[2][i];
    }
    sums[0] += x, sums[1] += y, sums[2] += z;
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
