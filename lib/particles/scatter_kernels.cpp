// TPIC Eqs. 1 and 3, one particle at a time: each adds its share of J^, rho and M straight to the mesh.
#include "lib/data/for_each_particle.hpp"
#include "lib/data/support.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/particles/particle_kernels.hpp"
#include "lib/physics/mover.hpp"

namespace semipic {
namespace {

template <class L, Shape shape, bool relativistic>
struct ScatterParticle {
  using Real = typename L::MassCompute;
  using F = typename L::Field;
  using M = typename L::Mass;

  BinGrid grid;
  Layout layout;
  ColumnsOf<L> columns;
  FieldView<F> b, current;
  FieldView<M> mass;
  const double* betas;
  double inverse_volume;
  Quantities quantities;
  bool alone;  ///< one CPU thread, which needs no atomics
  FieldView<F> e_start;

  template <class T, class Value>
  SEMIPIC_HD void add(T* address, Value value) const {
    if (this_side == Side::cpu && alone) {
      *address += static_cast<T>(value);
    } else {
      atomic_add(address, static_cast<T>(value));
    }
  }

  SEMIPIC_HD void operator()(Slot slot, Bin bin) const {
    const Support<shape, Real> support(layout, grid.cell_at(bin / grid.species),
                                       vec_cast<Real>(columns.offset(slot)));
    const auto density = static_cast<Real>(columns.charge[slot] * inverse_volume);
    if (quantities == Quantities::scalar_mass) return add_mass<1>(support, &density);

    auto beta = static_cast<Real>(betas[bin % grid.species]);
    const Vec3<Real> field = support.gather(b);
    Vec3<Real> v{};
    if (relativistic || quantities == Quantities::all) v = vec_cast<Real>(columns.velocity(slot));
    if constexpr (relativistic) {
      const double light = Relativity<>::lightness(v, beta * support.gather(e_start), beta * field);
      v = light * v, beta *= light;
    }
    auto response = Mover<Real>::respond(density, v, beta, field);
    if (quantities == Quantities::all) {
      const Vec3<F> flow = vec_cast<F>(response.vector());
      support.for_each_node([&](int index, Real share) {
        SEMIPIC_UNROLL
        for (int axis = 0; axis < 3; ++axis) add(&current(axis, index), static_cast<F>(share) * flow[axis]);
        add(&current(charge_plane, index), share * density);
      });
    }
    for (Real& entry : response.tensor.entry) entry *= beta;
    add_mass<block_entries>(support, response.tensor.entry);
  }

  template <int entries>
  SEMIPIC_HD void add_mass(const Support<shape, Real>& support, const Real* coefficient) const {
    constexpr int pairs = pairs_of(shape);
    const auto* w = support.w;
    for (int pair = 0; pair < pairs * pairs * pairs; ++pair) {
      const NodePair i = pair_at(shape, pair % pairs);
      const NodePair j = pair_at(shape, pair / pairs % pairs);
      const NodePair k = pair_at(shape, pair / (pairs * pairs));
      const Real share = w[i.low].x * w[i.low + i.distance].x * w[j.low].y * w[j.low + j.distance].y *
                         w[k.low].z * w[k.low + k.distance].z;
      M* block = mass.block(kind_of(shape, {i.distance, j.distance, k.distance}),
                            support.part[i.low].x + support.part[j.low].y + support.part[k.low].z);
      SEMIPIC_UNROLL
      for (int entry = 0; entry < entries; ++entry) add(block + entry, share * coefficient[entry]);
    }
  }
};

struct Kernels final : Scatter {
  void add(const Problem& problem, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) const override {
    Executor& exec = particles.exec();
    with_level_and_shape(particles.precision(), problem.shape, [&]<class L, class S>(L, S) {
      using F = typename L::Field;
      with_law<holds_relativity(L::precision)>(problem.scheme.relativistic, [&]<class R>(R) {
        for_each_particle(exec, particles.grid(), selection,
                          ScatterParticle<L, S::value, R::value>{
                              particles.grid(), b_node.layout(), particles.columns<L>(), b_node.view<F>(),
                              moments.current.view<F>(), moments.mass.view<typename L::Mass>(),
                              particles.betas(), 1 / problem.grid.cell_volume(), moments.quantities,
                              exec.processors() == 1, starting_e<F>(b_node)});
      });
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(Scatter, Kernels)

}  // namespace semipic
