// Finds the keys of a valid case that another key leaves without effect.
#pragma once

#include "lib/case/case.hpp"

namespace semipic::detail {

/// A warning for each such group of keys that is not at its default.
std::vector<std::string> idle_keys(const Case& setup);

}  // namespace semipic::detail
