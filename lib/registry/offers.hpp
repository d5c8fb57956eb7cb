// What `semipic list` shows.
#pragma once

#include <string>
#include <vector>

#include "lib/core/offer.hpp"
#include "lib/registry/registry.hpp"

namespace semipic {

struct OfferAxis {
  std::string axis;
  std::vector<Offer> offers;
};

/// The backends, sorts, deposits, precisions, shapes and solvers, and whether each can run here.
std::vector<OfferAxis> list_offers(const Registry& registry, const Machine& machine);

}  // namespace semipic
