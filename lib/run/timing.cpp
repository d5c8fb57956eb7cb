#include "lib/run/timing.hpp"

#include <algorithm>

namespace semipic {
namespace {

constexpr std::uint64_t most_samples = 4096;

}  // namespace

double median_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

void StepTimes::add(double seconds, const StageSeconds& stages) {
  const std::uint64_t slot = steps_ < most_samples ? steps_ : random_() % (steps_ + 1);
  ++steps_;
  if (slot >= most_samples) return;
  whole_.resize(std::min(steps_, most_samples));
  whole_[slot] = seconds;
  for (const auto& stage : stages) stages_.try_emplace(stage.first);
  for (auto& [name, samples] : stages_) {
    samples.resize(whole_.size());
    const auto stage = stages.find(name);
    samples[slot] = stage == stages.end() ? 0 : stage->second;
  }
}

double StepTimes::median() const { return median_of(whole_); }

StageSeconds StepTimes::stage_medians() const {
  StageSeconds medians;
  for (const auto& [name, samples] : stages_) medians[name] = median_of(samples);
  return medians;
}

}  // namespace semipic
