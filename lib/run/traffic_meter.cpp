// Names the exchanges as run.json does.
#include "lib/run/traffic_meter.hpp"

#include <array>

namespace semipic {
namespace {

constexpr std::array exchanges{
    std::pair{"halo_sums", &Traffic::halo_sums}, std::pair{"halo_copies", &Traffic::halo_copies},
    std::pair{"particles", &Traffic::particles}, std::pair{"reductions", &Traffic::reductions}};

}  // namespace

void TrafficMeter::add_step(const Traffic& before, const Traffic& after) {
  ++steps_;
  for (const auto& [name, sent] : exchanges) {
    (total_.*sent).bytes += (after.*sent).bytes - (before.*sent).bytes;
    (total_.*sent).messages += (after.*sent).messages - (before.*sent).messages;
  }
}

TrafficTable TrafficMeter::per_step(const Communicator& communicator) const {
  if (steps_ == 0) return {};
  const auto mean = [&](std::uint64_t total) {
    return static_cast<double>(total) / static_cast<double>(steps_);
  };
  TrafficTable table;
  for (const auto& [name, sent] : exchanges) {
    std::array figures{mean((total_.*sent).bytes), mean((total_.*sent).messages)};
    communicator.max(figures);
    table[name] = {{"bytes", figures[0]}, {"messages", figures[1]}};
  }
  return table;
}

}  // namespace semipic
