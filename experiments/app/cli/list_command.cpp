// `semipic list`: every strategy, and whether it can run here.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "experiments/app/cli/commands.hpp"
#include "lib/case/case.hpp"
#include "lib/comm/transport_choice.hpp"
#include "lib/registry/offers.hpp"

namespace semipic {
namespace {

std::vector<OfferAxis> all_offers(const Registry& registry) {
  const Machine machine = probe_machine();
  std::vector<OfferAxis> axes = list_offers(registry, machine);
  axes.push_back({"transport", list_transports(machine)});
  axes.push_back({"diagnostic", list_diagnostics(registry.diagnostics)});
  return axes;
}

void print_json(const std::vector<OfferAxis>& axes) {
  nlohmann::ordered_json json;
  for (const auto& [axis, offers] : axes) {
    for (const Offer& offer : offers) {
      json[axis].push_back({{"name", offer.name},
                            {"summary", offer.summary},
                            {"available", offer.available()},
                            {"reason", offer.reason}});
    }
  }
  fmt::print("{}\n", json.dump(2));
}

void print_table(const std::vector<OfferAxis>& axes) {
  for (const auto& [axis, offers] : axes) {
    std::size_t width = 0;
    for (const Offer& offer : offers) width = std::max(width, offer.name.size());
    fmt::print("{}\n", axis);
    for (const Offer& offer : offers) {
      fmt::print("  {:{}}  {}\n", offer.name, width, offer.summary);
      if (!offer.available()) fmt::print("  {:{}}    not available here: {}\n", "", width, offer.reason);
    }
  }
}

}  // namespace

int list_command(const ListOptions& options, const Registry& registry) {
  if (options.schema) {
    fmt::print("{}\n", case_schema(registry.diagnostics).dump(1));
    return 0;
  }
  const std::vector<OfferAxis> axes = all_offers(registry);
  options.json ? print_json(axes) : print_table(axes);
  return 0;
}

}  // namespace semipic
