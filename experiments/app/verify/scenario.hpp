// The problems and states on which the strategies meet the reference.
#pragma once

#include <string>
#include <vector>

#include "lib/core/host_state.hpp"

namespace semipic::verify {

struct Scenario {
  std::string name;
  Problem problem;
  HostState state;
  /// Every kernel instance runs on it, and is held to the rules of its interface there. The other scenarios
  /// share the precision levels out between them.
  bool principal = true;
  /// A lone rank sends its halos and particles to itself, as many ranks would to each other.
  bool self_exchange = false;
  /// It has more bins than the others, so even a quick sweep tries every sort and deposit on it.
  bool wide = false;
};

std::vector<Scenario> awkward_scenarios(Shape shape, std::uint64_t seed);

}  // namespace semipic::verify
