// TPIC Eq. 6 for a list of particles: gather, new velocity, new position, new bin.
#include "lib/data/displacement.hpp"
#include "lib/data/support.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/particles/particle_kernels.hpp"
#include "lib/physics/mover.hpp"

namespace semipic {
namespace {

/// The papers' push is compiled apart, because a displacement or an exit takes a fifth more registers.
enum class Scheme { papers, general, relativistic };

template <class X, class V, class F, Shape shape, Scheme scheme>
struct PushParticle {
  BinGrid grid;
  Layout layout;
  Columns<X, V> columns;
  Bin* key;
  FieldView<F> e, b, shift;
  ElectronTest is_displaced;
  const double* betas;
  Mover<V> mover;
  OutboxView outbox;
  bool first_pass;
  FieldView<F> e_start;

  SEMIPIC_HD void operator()(std::size_t index) const {
    const auto slot = static_cast<Slot>(index);
    const Bin bin = key[slot];
    if (bin == no_bin) return;
    const Int3 cell = grid.cell_at(bin / grid.species);
    const int species = static_cast<int>(bin % grid.species);
    Vec3<X> offset = columns.offset(slot);
    Vec3<V> v = columns.velocity(slot);
    if (first_pass) {
      const Vec3<V> s = vec_cast<V>(offset);
      const Support<shape, V> support(layout, cell, s);
      const typename Mover<V>::Beta beta(betas[species]);
      typename Mover<V>::template Motion<V> moved{s, v};
      if constexpr (scheme == Scheme::relativistic) {
        moved = mover.push_relativistic(moved, beta.times(support.gather(e)), beta.times(support.gather(b)),
                                        beta.times(support.gather(e_start)));
      } else {
        moved = mover.push(moved, beta, support.gather(e), support.gather(b));
      }
      const bool displaced = scheme != Scheme::papers && is_displaced(betas[species]);
      offset = vec_cast<X>(displaced ? moved.offset + support.gather(shift) : moved.offset);
      v = moved.velocity;
    }
    if (!grid.own_limits<X, shape>(cell).hold(offset)) change_cell(slot, cell, species, offset, v);
    columns.set_offset(slot, offset);
    columns.set_velocity(slot, v);
  }

  SEMIPIC_HD void change_cell(Slot slot, Int3 cell, int species, Vec3<X>& offset, Vec3<V>& v) const {
    ParticleRecord p{grid.first + cell, species, vec_cast<double>(offset), vec_cast<double>(v)};
    ParticleBox box = grid.box;
    if constexpr (scheme == Scheme::papers) box.exits = 0;
    box.relocate(p);
    const Bin bin = grid.bin_of(p.cell, species);
    if (bin == no_bin) {
      const Slot place = atomic_add(outbox.wanted, Slot{1});
      if (place >= outbox.capacity) return;
      p.charge = columns.charge[slot];
      p.id = columns.id[slot];
      outbox.records[place] = p;
    }
    key[slot] = bin;
    offset = {stored_offset<X>(p.offset.x), stored_offset<X>(p.offset.y), stored_offset<X>(p.offset.z)};
    v = vec_cast<V>(p.velocity);
  }
};

struct Kernels final : ListPush {
  void push(const Problem& problem, Particles& particles, const Fields& fields, OutboxView outbox,
            bool first_pass) const override {
    with_level_and_shape(particles.precision(), problem.shape, [&]<class L, class S>(L, S) {
      using V = typename L::Velocity;
      using F = typename L::Field;
      const auto push_in = [&]<Scheme scheme>() {
        for_each(particles.exec(), std::size_t{particles.size},
                 PushParticle<typename L::Position, V, F, S::value, scheme>{
                     particles.grid(), fields.e_push.layout(), particles.columns<L>(), particles.key.data(),
                     fields.e_push.view<F>(), fields.b_node_old.view<F>(), fields.shift.view_if_any<F>(),
                     ElectronTest(problem), particles.betas(), Mover<V>::of(problem), outbox, first_pass,
                     starting_e<F>(fields.b_node_old)});
      };
      if constexpr (holds_relativity(L::precision)) {
        if (problem.scheme.relativistic) return push_in.template operator()<Scheme::relativistic>();
      }
      if (problem.scheme.displaces() || particles.grid().box.exits != 0)
        return push_in.template operator()<Scheme::general>();
      push_in.template operator()<Scheme::papers>();
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(ListPush, Kernels)

}  // namespace semipic
