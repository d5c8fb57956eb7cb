// Pushes the bins of one cell in place (TPIC Eq. 6), and takes out the particles that leave it.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "lib/comm/context.hpp"
#include "lib/data/displacement.hpp"
#include "lib/data/state.hpp"
#include "lib/physics/mover.hpp"
#include "strategies/frames/cpu/bin_push.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"
#include "strategies/frames/cpu/interpolant.hpp"
#include "strategies/frames/cpu/lookahead.hpp"

namespace semipic::cpu {

/// X, V and F are the level's position, velocity and field types. The arithmetic is in V.
template <class Isa, class X, class V, class F, Shape shape>
class PushKernel {
 public:
  PushKernel(const Context& context, Particles& particles, const Fields& fields)
      : grid_(particles.grid()),
        layout_(context.layout()),
        columns_(particles.columns<X, V>()),
        begin_(particles.begin.data()),
        count_(particles.count.data()),
        energy_(particles.bin_energy.data()),
        e_(fields.e_push.view<F>()),
        b_(fields.b_node_old.view<F>()),
        shift_(fields.shift.view_if_any<F>()),
        e_start_(starting_e<F>(fields.b_node_old)),
        is_displaced_(context.problem()),
        betas_(particles.betas()),
        mover_(Mover<V>::of(context.problem())) {}

  void operator()(Int3 local, Leavers& leavers, Lookahead& ahead) const {
    const Bin first_bin = grid_.number_of(local) * grid_.species;
    std::size_t runs = 0;
    for (int species = 0; species < grid_.species; ++species) runs += runs_in(first_bin + species);
    if (runs == 0) {
      std::fill_n(energy_ + first_bin, grid_.species, 0.0);
      return;
    }
    if (leavers.masks.size() < runs) leavers.masks.resize(runs);
    const CellNodes<shape> nodes(layout_, local);
    const Cell cell{grid_.limits<X, shape>(local), {e_, nodes}, {b_, nodes}};
    RunMask* masks = leavers.masks.data();
    const auto push_bins = [&](auto e_start) {
      for (int species = 0; species < grid_.species; masks += runs_in(first_bin + species++)) {
        const Beta beta(betas_[species]);
        if (is_displaced_(betas_[species])) {
          const Gather shift(shift_, nodes);
          Isa::run([&] { push_bin(cell, &shift, e_start, first_bin + species, beta, masks, ahead); });
        } else {
          Isa::run([&] { push_bin(cell, nullptr, e_start, first_bin + species, beta, masks, ahead); });
        }
      }
    };
    if (e_start_.data == nullptr) {
      push_bins(nullptr);
    } else if constexpr (std::is_same_v<V, double>) {
      const Gather e_start(e_start_, nodes);
      push_bins(&e_start);
    }
    // Branching on the masks only now keeps the arithmetic above flowing.
    for (int species = grid_.species - 1; species >= 0; --species) {
      masks -= runs_in(first_bin + species);
      take_out(grid_.first + local, first_bin + species, species, masks, leavers);
    }
  }

 private:
  static constexpr int lanes = Isa::lanes;
  using Reals = Pack<V, lanes>;
  using Doubles = Pack<double, lanes>;

  using Gather = Interpolant<Isa, V, shape>;

  struct Cell {
    CellLimits<X> limits;
    Gather e, b;
  };

  using Beta = typename Mover<V>::Beta;

  Slot runs_in(Bin bin) const { return (count_[bin] + run_length - 1) / run_length; }

  /// `shift` is a `const Gather*`, or `nullptr` itself for a species that is not displaced. So is `e_start`,
  /// for a classical run.
  template <class Shift, class Start>
  SEMIPIC_HD void push_bin(const Cell& cell, Shift shift, Start e_start, Bin bin, Beta beta, RunMask* masks,
                           Lookahead& ahead) const {
    const Columns<X, V> columns = columns_;
    const Slot end = begin_[bin] + count_[bin];
    Doubles energies{};
    for (Slot first = begin_[bin]; first < end; first += run_length) {
      const Slot count = std::min(end - first, run_length);
      RunMask staying = 0;
      for (Slot done = 0; done < count; done += lanes) {
        ahead.advance(lanes);
        __builtin_prefetch(columns.id + first + done);  // for take_out
        staying |=
            RunMask{push_pack(cell, shift, e_start, beta, columns, first + done, count - done, energies)}
            << done;
      }
      *masks++ = ~staying & (~RunMask{0} >> (run_length - count));
    }
    energy_[bin] = lane_sum(energies);
  }

  /// Works from the back, so that the particle which fills a hole is known to stay.
  void take_out(Int3 global_cell, Bin bin, int species, const RunMask* masks, Leavers& leavers) const {
    const Slot begin = begin_[bin];
    Slot end = begin + count_[bin];
    for (Slot run = runs_in(bin); run-- > 0;) {
      for (RunMask leaving = masks[run]; leaving != 0; leaving ^= std::bit_floor(leaving)) {
        const Slot hole = begin + run * run_length + std::bit_width(leaving) - 1;
        ParticleRecord record = columns_.record(hole, global_cell, species);
        grid_.box.relocate(record);
        leavers.add(record);
        columns_.move(hole, --end);
      }
    }
    count_[bin] = end - begin;
  }

  /// Returns a bit for each lane that stays.
  template <class Shift, class Start>
  SEMIPIC_HD unsigned push_pack(const Cell& cell, Shift shift, Start e_start, Beta beta,
                                const Columns<X, V>& p, Slot i, Slot count, Doubles& energies) const {
    const Vec3<Reals> offset{read_as<Isa, V>(p.x + i, count), read_as<Isa, V>(p.y + i, count),
                             read_as<Isa, V>(p.z + i, count)};
    const Vec3<Reals> before{read_as<Isa, V>(p.vx + i, count), read_as<Isa, V>(p.vy + i, count),
                             read_as<Isa, V>(p.vz + i, count)};
    typename Mover<V>::template Motion<Reals> after{offset, before};
    const Vec3<Reals>& v = after.velocity;
    if constexpr (std::is_pointer_v<Start>) {
      after = mover_.template push_relativistic<Isa>(after, beta.times(cell.e.at(offset)),
                                                     beta.times(cell.b.at(offset)),
                                                     beta.times(e_start->at(offset)));
      energies += Relativity<Reals, Isa>::energy(read_as<Isa, double>(p.charge + i, count), v);
    } else {
      after = mover_.push(after, beta, cell.e.at(offset), cell.b.at(offset));
      const Vec3<Doubles> wide{pack_cast<double>(v.x), pack_cast<double>(v.y), pack_cast<double>(v.z)};
      energies += Mover<double>::energy(read_as<Isa, double>(p.charge + i, count), wide);
    }
    if constexpr (std::is_pointer_v<Shift>) after.offset = after.offset + shift->at(offset);

    const Vec3<X*> offsets{p.x, p.y, p.z};
    const Vec3<V*> velocities{p.vx, p.vy, p.vz};
    unsigned staying = ~0U;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Pack<X, lanes> moved = pack_cast<X>(after.offset[axis]);
      Isa::write(offsets[axis] + i, moved, count);
      Isa::write(velocities[axis] + i, v[axis], count);
      staying &= Isa::within(pack_cast<double>(moved), cell.limits.low[axis], cell.limits.high[axis]);
    }
    return staying;
  }

  BinGrid grid_;
  Layout layout_;
  Columns<X, V> columns_;
  const Slot* begin_;
  Slot* count_;
  double* energy_;
  FieldView<F> e_, b_, shift_, e_start_;
  ElectronTest is_displaced_;
  const double* betas_;
  Mover<V> mover_;
};

}  // namespace semipic::cpu
