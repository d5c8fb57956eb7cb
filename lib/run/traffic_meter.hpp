// The bytes and messages of a step, by exchange, leaving out those of set-up and output.
#pragma once

#include <map>
#include <string>

#include "lib/comm/communicator.hpp"
#include "lib/comm/traffic.hpp"

namespace semipic {

/// [exchange]["bytes" or "messages"]
using TrafficTable = std::map<std::string, std::map<std::string, double>>;

class TrafficMeter {
 public:
  void add_step(const Traffic& before, const Traffic& after);
  /// Collective. Each figure is the mean over the steps, on the rank where that is largest.
  TrafficTable per_step(const Communicator& communicator) const;

 private:
  Traffic total_;
  std::uint64_t steps_ = 0;
};

}  // namespace semipic
