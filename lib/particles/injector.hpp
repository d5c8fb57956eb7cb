// Makes the particles that enter through this rank's part of the open faces. Their number, ids and values
// depend on the step and the face's cell alone, so no rank count and no resume changes them.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/particles.hpp"
#include "lib/exec/kernels.hpp"
#include "lib/particles/juttner_flux.hpp"

namespace semipic::detail {

/// One cell of a feed. It has a run of records to fill in each step.
struct Gate {
  FacePlasma plasma;
  Int3 cell;
  int species, axis, side;
  double per_step;  ///< the mean number of particles
  std::uint64_t first_number;
  Slot first_record;
  JuttnerFlux hot;  ///< only with relativity
  int feed;
  double pace;  ///< 0 unless the feed is `by_trial`
};

/// What a kernel needs of a feed that is `by_trial`.
struct TrialFeed {
  double kappa;
  ProfileCode velocity[3];
};

/// The flux of a unit Maxwellian with the inward drift `a`, counting the speeds above a + z.
SEMIPIC_HD double flux_beyond(double a, double z) {
  constexpr double per_root_two = 0.70710678118654752440, per_root_two_pi = 0.39894228040143267794;
  return per_root_two_pi * exp(-z * z / 2) + a / 2 * erfc(per_root_two * z);
}

struct Injection {
  const Gate* gates;
  const Slot* gate_of;  ///< by record
  ParticleBox box;
  Real3 dt_over_dx;
  std::uint64_t seed, first_id;
  std::int64_t step;
  const TrialFeed* trials;  ///< by feed; null if none is `by_trial`
  Real3 spacing;
};

class Injector {
 public:
  Injector(const Context& context, const BinGrid& grid);

  /// The records that `make` writes.
  std::size_t room() const { return gate_of_.size(); }
  /// Writes the relocated newcomers of the step from `step`, and marks the other records as removed.
  /// Every rank takes Inflow::ids_per_step ids from `first_id`.
  void make(std::int64_t step, std::uint64_t first_id, ParticleRecord* records) const;

 private:
  const Context& context_;
  ParticleBox box_;
  std::uint64_t seed_;
  Array<Gate> gates_;
  Array<Slot> gate_of_;
  std::vector<Array<formula::Instruction>> code_;
  Array<TrialFeed> trials_;
};

struct InjectorKernels : KernelTable {
  virtual void make(Executor& exec, const Injection& injection, std::size_t size,
                    ParticleRecord* records) const = 0;
};

}  // namespace semipic::detail
