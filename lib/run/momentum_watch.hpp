// Warns, once, when a run loses momentum that its equations conserve. The step conserves energy, not
// momentum, so a flow can stop on the mesh with no other sign.
#pragma once

#include "lib/run/console.hpp"
#include "lib/run/engine.hpp"
#include "lib/run/record.hpp"

namespace semipic::detail {

/// Every call is collective.
class MomentumWatch {
 public:
  /// Compares with the momentum in the summary of a resumed run, and otherwise puts the present one there.
  MomentumWatch(const Prepared& run, Engine& engine, Summary& summary);

  /// After each step. It looks only now and then, since that takes a pass over the particles.
  void watch(std::int64_t step, const Console& console);

 private:
  const Prepared& run_;
  Engine& engine_;
  const Summary& summary_;
  std::vector<Real3> directions_;  ///< along which it is conserved; none once it has warned
};

}  // namespace semipic::detail
