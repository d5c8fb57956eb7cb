#include "experiments/app/verify/cover.hpp"

#include <algorithm>
#include <map>

namespace semipic::verify {

std::vector<std::size_t> cover(const std::vector<std::vector<std::string>>& sets) {
  std::map<std::string, std::vector<std::size_t>> holders;  // of each element that is not covered yet
  std::vector<std::size_t> gain;
  for (const std::vector<std::string>& set : sets) {
    for (const std::string& element : set) holders[element].push_back(gain.size());
    gain.push_back(set.size());
  }
  std::vector<std::size_t> chosen;
  while (!holders.empty()) {
    chosen.push_back(std::ranges::max_element(gain) - gain.begin());
    for (const std::string& element : sets[chosen.back()]) {
      for (const std::size_t holder : holders[element]) --gain[holder];
      holders.erase(element);
    }
  }
  std::ranges::sort(chosen);
  return chosen;
}

}  // namespace semipic::verify
