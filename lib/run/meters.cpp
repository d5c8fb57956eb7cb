#include "lib/run/meters.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <string>

namespace semipic {
namespace {

constexpr std::uint64_t most_samples = 4096;

constexpr std::array exchanges{
    std::pair{"halo_sums", &Traffic::halo_sums}, std::pair{"halo_copies", &Traffic::halo_copies},
    std::pair{"particles", &Traffic::particles}, std::pair{"reductions", &Traffic::reductions}};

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
  sampled_steps_.resize(whole_.size());
  sampled_steps_[slot] = steps_;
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

std::vector<StepTime> StepTimes::samples() const {
  std::vector<StepTime> samples(whole_.size());
  for (std::size_t i = 0; i < whole_.size(); ++i) samples[i] = {sampled_steps_[i], whole_[i]};
  std::ranges::sort(samples, {}, &StepTime::step);
  return samples;
}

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

HostMemoryUse host_memory_use() {
  constexpr std::uint64_t kibibyte = 1024;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  HostMemoryUse use{static_cast<std::uint64_t>(usage.ru_maxrss) * kibibyte, 0};
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (std::uint64_t size = 0; (word == "VmPeak:" || word == "VmSize:") && status >> size) {
      use.peak_mapped = std::max(use.peak_mapped, size * kibibyte);
    } else if (word == "VmHWM:" && status >> size) {
      use.peak_resident =
          size * kibibyte;  // ru_maxrss starts at the peak of the process that launched this one
    }
  }
  return use;
}

}  // namespace semipic
