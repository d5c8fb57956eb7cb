// The particles' part of the totals.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/particles/particle_kernels.hpp"

namespace semipic {
namespace {

template <class V, bool relativistic>
struct ChargeTimesSpeedSquared {
  const V *vx, *vy, *vz;
  const double* charge;
  SEMIPIC_HD double operator()(std::size_t slot) const {
    return Kinematics{relativistic}.energy(charge[slot], Real3{vx[slot], vy[slot], vz[slot]});
  }
};

template <class Energy>
struct SumSlot {
  Energy energy;
  const Bin* key;
  int species_count, first_species;
  SEMIPIC_HD void operator()(std::size_t slot, Sums<sums_per_pass>& sums) const {
    const int species = static_cast<int>(key[slot] % species_count) - first_species;
    if (species < 0 || species >= species_per_pass) return;
    const double value = energy(slot);
    SEMIPIC_UNROLL
    for (int s = 0; s < species_per_pass; ++s) sums[s] += s == species ? value : 0.0;
    sums[species_per_pass] += 1;
  }
};

template <class Energy>
struct MeasureBin {
  Energy energy;
  Selection all;
  double* bin_energy;
  SEMIPIC_HD void operator()(std::size_t bin) const {
    double total = 0;
    const Slot end = all.end_of(static_cast<Bin>(bin));
    double lost = 0;  // Kahan's sum: a cold beam's equal terms would all round the same way
    for (Slot slot = all.begin[bin]; slot < end; ++slot) {
      const double term = energy(slot) - lost;
      const double larger = total + term;
      lost = (larger - total) - term;
      total = larger;
    }
    bin_energy[bin] = total;
  }
};

struct SumCell {
  const double* bin_energy;
  const Slot* count;
  int species_count, first_species;
  SEMIPIC_HD void operator()(std::size_t cell, Sums<sums_per_pass>& sums) const {
    SEMIPIC_UNROLL
    for (int s = 0; s < species_per_pass; ++s) {
      if (first_species + s >= species_count) break;
      const std::size_t bin = cell * species_count + first_species + s;
      sums[s] += bin_energy[bin];
      sums[species_per_pass] += count[bin];
    }
  }
};

struct SumShare {
  const double* share_energy;
  int species_count, first_species;
  Slot size;
  SEMIPIC_HD void operator()(std::size_t share, Sums<sums_per_pass>& sums) const {
    SEMIPIC_UNROLL
    for (int s = 0; s < species_per_pass; ++s) {
      if (first_species + s < species_count)
        sums[s] += share_energy[share * species_count + first_species + s];
    }
    if (share == 0 && first_species == 0) sums[species_per_pass] += size;
  }
};

template <class Energy>
void sum_energies(Particles& p, const Energy& energy, int first_species, double* sums) {
  const int species = p.grid().species;
  if (p.shares_measured > 0) {
    return sum<sums_per_pass>(p.exec(), p.shares_measured,
                              SumShare{p.share_energy.data(), species, first_species, p.size}, sums);
  }
  if (p.storage() == Storage::list) {
    return sum<sums_per_pass>(p.exec(), p.size, SumSlot<Energy>{energy, p.key.data(), species, first_species},
                              sums);
  }
  if (!p.bin_energy_known && first_species == 0) {
    for_each(p.exec(), p.count.size(), MeasureBin<Energy>{energy, p.all(), p.bin_energy.data()});
  }
  sum<sums_per_pass>(p.exec(), p.grid().cell_count(),
                     SumCell{p.bin_energy.data(), p.count.data(), species, first_species}, sums);
}

struct Kernels final : KineticKernels {
  void sum_species(Particles& p, int first_species, double* sums) const override {
    with_scalar(p.velocity[0].scalar(), [&]<class V>(V) {
      with_law<std::is_same_v<V, double>>(p.grid().box.law.relativistic, [&]<class R>(R) {
        const ChargeTimesSpeedSquared<V, R::value> energy{p.velocity[0].data<V>(), p.velocity[1].data<V>(),
                                                          p.velocity[2].data<V>(), p.charge.data()};
        sum_energies(p, energy, first_species, sums);
      });
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(KineticKernels, Kernels)

}  // namespace semipic
