// Particles of one cell, copied side by side whatever their species, so that sparse bins share SIMD packs.
#pragma once

#include <array>

#include "lib/data/particle_views.hpp"
#include "strategies/cpu/instruction_set.hpp"

namespace semipic::cpu {

/// Smaller batches sum their lanes too often, and the terms of larger ones leave the L1 cache. From AMD
/// Zen 4.
inline constexpr Slot batch_capacity = 160;

template <class Isa, class Real>
class Batch {
 public:
  static constexpr int lanes = Isa::lanes * sizeof(double) / sizeof(Real);
  using Reals = Pack<Real, lanes>;
  static_assert(batch_capacity % lanes == 0);

  /// One pack of particles. Dividing the velocity by beta lets beta q alpha give the current too.
  struct Members {
    Vec3<Reals> offset, velocity_over_beta;
    Reals density, beta;  ///< density is q / V
  };

  Slot size() const { return size_; }
  Slot room() const { return batch_capacity - size_; }
  int packs() const { return static_cast<int>((size_ + lanes - 1) / lanes); }
  void clear() { size_ = 0; }

  /// Takes the slots [first, first + count), which must fit.
  template <class X, class V>
  void append(const Columns<X, V>& columns, Slot first, Slot count, Real beta, double inverse_volume) {
    Isa::run([=, this, from = columns, start = size_] {
      const Real inverse_beta = 1 / beta;
      for (Slot done = 0; done < count; done += Isa::lanes) {
        const Slot i = first + done;
        const Slot left = count - done;
        const Slot to = start + done;
        store(&rows_[x][to], read_as<Isa, Real>(from.x + i, left));
        store(&rows_[y][to], read_as<Isa, Real>(from.y + i, left));
        store(&rows_[z][to], read_as<Isa, Real>(from.z + i, left));
        store(&rows_[ux][to], inverse_beta * read_as<Isa, Real>(from.vx + i, left));
        store(&rows_[uy][to], inverse_beta * read_as<Isa, Real>(from.vy + i, left));
        store(&rows_[uz][to], inverse_beta * read_as<Isa, Real>(from.vz + i, left));
        store(&rows_[density][to],
              pack_cast<Real>(inverse_volume * read_as<Isa, double>(from.charge + i, left)));
        store(&rows_[betas][to], broadcast<Isa, Pack<Real, Isa::lanes>>(beta));
      }
    });
    size_ += count;
  }

  /// Fills the last pack with particles of no charge.
  SEMIPIC_HD void pad() {
    for (auto& row : rows_) store(&row[size_], Reals{});
  }

  SEMIPIC_HD Members members(int pack) const {
    return {{at(x, pack), at(y, pack), at(z, pack)},
            {at(ux, pack), at(uy, pack), at(uz, pack)},
            at(density, pack),
            at(betas, pack)};
  }

 private:
  enum Row { x, y, z, ux, uy, uz, density, betas, row_count };

  SEMIPIC_HD Reals at(Row row, int pack) const { return load<lanes>(&rows_[row][pack * lanes]); }

  alignas(pack_alignment) std::array<std::array<Real, batch_capacity + lanes>, row_count> rows_;
  Slot size_ = 0;
};

}  // namespace semipic::cpu
