// Warns, once, when a run accelerates particles beyond the speed of light.
#pragma once

#include "lib/run/console.hpp"
#include "lib/run/engine.hpp"
#include "lib/run/prepare.hpp"

namespace semipic::detail {

class SpeedWatch {
 public:
  explicit SpeedWatch(const Prepared& run);

  /// Collective, after each step. It looks only now and then, since that takes a pass over the particles.
  void watch(Engine& engine, std::int64_t step, const Console& console);

 private:
  std::int64_t last_step_;
  bool warned_;
};

}  // namespace semipic::detail
