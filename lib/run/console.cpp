#include "lib/run/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace semipic {
namespace {

constexpr const char* erase_line = "\r\033[K";

void put(std::FILE* stream, const std::string& text) {
  std::fputs(text.c_str(), stream);
  std::fflush(stream);
}

}  // namespace

std::string format_duration(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  if (seconds < 100) return fmt::format("{:.3g} s", seconds);
  const auto whole = static_cast<long long>(seconds);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

std::string format_bytes(double bytes) {
  for (const char* unit : {"B", "kB", "MB", "GB", "TB", "PB"}) {
    if (bytes < 999.5) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= 1000;
  }
  return fmt::format("{:.3g} EB", bytes);
}

void Console::say(const std::string& line) const {
  if (speaks_) put(stdout, line + "\n");
}

void Console::warn(const std::string& line) const {
  if (log_ != nullptr && std::ranges::count(*log_, line) == 0) log_->push_back(line);
  if (speaks_)
    put(stderr, fmt::format("{}warning: {}\n", isatty(STDERR_FILENO) != 0 ? erase_line : "", line));
}

// A launcher gives each rank a terminal of its own, wherever the output goes.
ProgressLine::ProgressLine(const Communicator& communicator, std::int64_t first_step, std::int64_t last_step)
    : speaks_(communicator.rank() == 0),
      terminal_(communicator.size() == 1 && isatty(STDOUT_FILENO) != 0),
      first_step_(first_step),
      last_step_(last_step) {}

ProgressLine::~ProgressLine() {
  if (terminal_) put(stdout, erase_line);
}

void ProgressLine::show(std::int64_t step, double energy_error, int iterations) {
  const double elapsed = clock_.seconds();
  if (!speaks_ || elapsed < next_seconds_) return;
  next_seconds_ = elapsed + (terminal_ ? 0.2 : std::clamp(elapsed, 2.0, 60.0));
  const double left =
      elapsed / static_cast<double>(step - first_step_) * static_cast<double>(last_step_ - step);
  const std::string line = fmt::format("step {}/{}, energy error {:.1e}, {} iterations, {} left", step,
                                       last_step_, energy_error, iterations, format_duration(left));
  put(stdout, terminal_ ? erase_line + line : line + "\n");
}

}  // namespace semipic
