// Reads the selected particles of one cell a pack at a time. A pack runs on from one species' bin into the
// next, so only the cell's last pack has idle lanes.
#pragma once

#include <array>

#include "lib/data/particle_views.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"

namespace semipic::cpu {

/// T is a number, or a pack of them. Dividing the velocity by beta lets beta q alpha give the current too.
template <class T>
struct Source {
  Vec3<T> offset, velocity_over_beta;
  T density, beta;  ///< density is q / V
};

/// X and V are the stored types.
template <class X, class V>
struct SourceBins {
  Columns<X, V> columns;
  Selection selection;
  const double* betas;
  int species;
  double inverse_volume;
};

template <class Isa, class Real, class X, class V>
class PackReader {
 public:
  using Reals = Register<Isa, Real>;

  PackReader(const SourceBins<X, V>& bins, std::uint32_t cell_number)
      : bins_(&bins), first_bin_(cell_number * bins.species) {
    find_particles();
  }

  bool done() const { return slot_ == end_; }

  /// Idle lanes have no charge.
  SEMIPIC_HD Source<Reals> next() { return end_ - slot_ >= lanes ? whole_pack() : mixed_pack(); }

 private:
  static constexpr int lanes = lanes_of<Reals>;

  SEMIPIC_HD void find_particles() {
    for (; slot_ == end_ && next_species_ < bins_->species; ++next_species_) {
      slot_ = bins_->selection.first_of(first_bin_ + next_species_);
      end_ = bins_->selection.end_of(first_bin_ + next_species_);
      beta_ = static_cast<Real>(bins_->betas[next_species_]);
      inverse_beta_ = 1 / beta_;
    }
  }

  template <class Stored>
  SEMIPIC_HD Reals column(const Stored* values) const {
    return pack_cast<Real>(load<lanes>(values + slot_));
  }

  SEMIPIC_HD Source<Reals> whole_pack() {
    const Columns<X, V>& p = bins_->columns;
    const Source<Reals> pack{
        {column(p.x), column(p.y), column(p.z)},
        broadcast<Isa, Reals>(inverse_beta_) * Vec3<Reals>{column(p.vx), column(p.vy), column(p.vz)},
        static_cast<Real>(bins_->inverse_volume) * column(p.charge),
        broadcast<Isa, Reals>(beta_)};
    slot_ += lanes;
    find_particles();
    return pack;
  }

  SEMIPIC_HD Source<Reals> mixed_pack() {
    const Columns<X, V>& p = bins_->columns;
    Source<std::array<Real, lanes>> rows{};
    for (int lane = 0; lane < lanes && !done(); ++lane) {
      const Vec3<Real> offset = vec_cast<Real>(p.offset(slot_));
      const Vec3<Real> velocity = vec_cast<Real>(p.velocity(slot_));
      SEMIPIC_UNROLL
      for (int axis = 0; axis < 3; ++axis) {
        rows.offset[axis][lane] = offset[axis];
        rows.velocity_over_beta[axis][lane] = inverse_beta_ * velocity[axis];
      }
      rows.density[lane] = static_cast<Real>(bins_->inverse_volume * p.charge[slot_]);
      rows.beta[lane] = beta_;
      ++slot_;
      find_particles();
    }
    return {packed(rows.offset), packed(rows.velocity_over_beta), load<lanes>(rows.density.data()),
            load<lanes>(rows.beta.data())};
  }

  SEMIPIC_HD static Vec3<Reals> packed(const Vec3<std::array<Real, lanes>>& rows) {
    return {load<lanes>(rows.x.data()), load<lanes>(rows.y.data()), load<lanes>(rows.z.data())};
  }

  const SourceBins<X, V>* bins_;
  Bin first_bin_;
  int next_species_ = 0;
  Slot slot_ = 0, end_ = 0;
  Real beta_ = 0, inverse_beta_ = 0;
};

}  // namespace semipic::cpu
