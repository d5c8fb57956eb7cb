// Pushes the bins of one cell in place (TPIC Eq. 6), and takes out the particles that leave it.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/physics/response.hpp"
#include "strategies/cpu/instruction_set.hpp"
#include "strategies/cpu/interpolant.hpp"
#include "strategies/cpu/lookahead.hpp"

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
        betas_(particles.betas()),
        dt_over_dx_(vec_cast<V>(cells_per_speed(context.problem()))) {}

  void operator()(Int3 local, std::vector<ParticleRecord>& leavers, Lookahead& ahead) const {
    const Bin first_bin = grid_.number_of(local) * grid_.species;
    if (std::all_of(count_ + first_bin, count_ + first_bin + grid_.species, [](Slot n) { return n == 0; })) {
      std::fill_n(energy_ + first_bin, grid_.species, 0.0);
      return;
    }
    const CellNodes<shape> support(layout_, local);
    const Cell cell{grid_.first + local, grid_.limits<X, shape>(local), {e_, support}, {b_, support}};
    for (int species = 0; species < grid_.species; ++species)
      push_bin(cell, first_bin + species, species, leavers, ahead);
  }

 private:
  static constexpr int lanes = Isa::lanes;
  using Reals = Pack<V, lanes>;
  using Doubles = Pack<double, lanes>;

  /// A run of slots is pushed at once, and has a bit for each of its leavers.
  using RunMask = std::uint64_t;
  static constexpr Slot run_length = 64;

  struct Cell {
    Int3 global;
    CellLimits<X> limits;
    Interpolant<Isa, V, shape> e, b;
  };

  /// Works from the back, so that the particle which fills a hole has been pushed and is known to stay.
  void push_bin(const Cell& cell, Bin bin, int species, std::vector<ParticleRecord>& leavers,
                Lookahead& ahead) const {
    const Slot begin = begin_[bin];
    Slot end = begin + count_[bin];
    double energy = 0;
    for (Slot left = count_[bin]; left > 0;) {
      const Slot before = (left - 1) / run_length * run_length;
      RunMask leaving =
          push_run(cell, static_cast<V>(betas_[species]), begin + before, left - before, energy, ahead);
      while (leaving != 0) {
        const int last = std::bit_width(leaving) - 1;
        leaving ^= RunMask{1} << last;
        const Slot hole = begin + before + last;
        grid_.box.relocate(leavers.emplace_back(columns_.record(hole, cell.global, species)));
        columns_.move(hole, --end);
      }
      left = before;
    }
    count_[bin] = end - begin;
    energy_[bin] = energy;
  }

  RunMask push_run(const Cell& cell, V beta, Slot first, Slot count, double& energy, Lookahead& ahead) const {
    RunMask staying = 0;
    Isa::run([&, beta, first, count] {
      const Columns<X, V> columns = columns_;
      Doubles energies{};
      RunMask mask = 0;
      for (Slot done = 0; done < count; done += lanes) {
        ahead.advance(lanes);
        mask |= RunMask{push_pack(cell, beta, columns, first + done, count - done, energies)} << done;
      }
      energy += lane_sum(energies);
      staying = mask;
    });
    return ~staying & (~RunMask{0} >> (run_length - count));
  }

  /// Returns a bit for each lane that stays.
  SEMIPIC_HD unsigned push_pack(const Cell& cell, V beta, const Columns<X, V>& p, Slot i, Slot count,
                                Doubles& energies) const {
    const Vec3<Reals> offset{read_as<Isa, V>(p.x + i, count), read_as<Isa, V>(p.y + i, count),
                             read_as<Isa, V>(p.z + i, count)};
    const Vec3<Reals> before{read_as<Isa, V>(p.vx + i, count), read_as<Isa, V>(p.vy + i, count),
                             read_as<Isa, V>(p.vz + i, count)};
    const Reals betas = broadcast<Isa, Reals>(beta);
    const Vec3<Reals> v = pushed_velocity(before, betas * cell.e.at(offset), betas * cell.b.at(offset));
    const Vec3<Doubles> wide{pack_cast<double>(v.x), pack_cast<double>(v.y), pack_cast<double>(v.z)};
    energies += read_as<Isa, double>(p.charge + i, count) * dot(wide, wide);

    const Vec3<X*> offsets{p.x, p.y, p.z};
    const Vec3<V*> velocities{p.vx, p.vy, p.vz};
    unsigned staying = ~0U;
    SEMIPIC_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const Pack<X, lanes> moved = pack_cast<X>(offset[axis] + dt_over_dx_[axis] * v[axis]);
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
  FieldView<F> e_, b_;
  const double* betas_;
  Vec3<V> dt_over_dx_;
};

}  // namespace semipic::cpu
