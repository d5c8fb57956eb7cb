#include "experiments/app/campaign/energy_difference.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "lib/run/run_folder.hpp"

namespace semipic::matrix {
namespace {

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream stream(line);
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

/// The energy columns by step. The first is the total.
std::map<std::string, std::vector<double>> read_energies(const std::filesystem::path& run) {
  std::ifstream file(history_path(run));
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = cells_of(line);
  std::map<std::string, std::vector<double>> energies;
  while (std::getline(file, line)) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.size() != names.size()) continue;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (names[i].starts_with("energy_"))
        energies[cells[0]].push_back(std::strtod(cells[i].c_str(), nullptr));
    }
  }
  return energies;
}

}  // namespace

std::optional<double> energy_difference(const std::filesystem::path& run,
                                        const std::filesystem::path& reference) {
  const auto ours = read_energies(run);
  std::optional<double> largest;
  double scale = 0;
  for (const auto& [step, expected] : read_energies(reference)) {
    const auto found = ours.find(step);
    if (found == ours.end() || found->second.size() != expected.size()) continue;
    scale = std::max(scale, expected[0]);
    for (std::size_t i = 0; i < expected.size(); ++i) {
      largest = std::max(largest.value_or(0), std::abs(found->second[i] - expected[i]));
    }
  }
  return largest && scale > 0 ? *largest / scale : largest;
}

}  // namespace semipic::matrix
