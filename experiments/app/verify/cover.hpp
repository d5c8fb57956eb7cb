// Greedy set cover.
#pragma once

#include <string>
#include <vector>

namespace semipic::verify {

/// The indices, ascending, of a few sets that together hold every element of all of them.
std::vector<std::size_t> cover(const std::vector<std::vector<std::string>>& sets);

}  // namespace semipic::verify
