// `semipic check`: refuses what `run` would, and says what the run will resolve and need.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "experiments/app/cli/commands.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"
#include "lib/particles/juttner_flux.hpp"
#include "lib/run/console.hpp"
#include "lib/run/estimate.hpp"

namespace semipic {
namespace {

void print_row(const std::string& label, const std::string& text) { fmt::print("{:<12}{}\n", label, text); }

/// The narrowest and widest cell along the axes that the grid resolves.
std::pair<double, double> resolved_spacings(const Grid& grid) {
  std::vector<double> spacings;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.cells[axis] > 1 || product(grid.cells) == 1) spacings.push_back(grid.spacing()[axis]);
  }
  return {std::ranges::min(spacings), std::ranges::max(spacings)};
}

void print_problem(const Prepared& run) {
  const Problem& problem = run.setup.problem;
  const Int3 cells = problem.grid.cells;
  const Real3 spacing = problem.grid.spacing();
  const StrategyChoice& strategy = run.plan.choice.strategy;
  const SolverChoice& solver = run.plan.choice.solver;
  const Int3 split = run.decomposition;
  const char unit = run.setup.units == Units::electron ? 'e' : 'i';
  print_row("case", excerpt(run.setup.name));
  print_row("grid", fmt::format("{} x {} x {} = {} cells of {:.4g} x {:.4g} x {:.4g} d_{}", cells.x, cells.y,
                                cells.z, product(cells), spacing.x, spacing.y, spacing.z, unit));
  print_row("time", fmt::format("{} steps of {:.4g} to t = {:.6g} / w_p{}; c dt/dx = {:.3g}", run.setup.steps,
                                problem.dt, static_cast<double>(run.setup.steps) * problem.dt, unit,
                                problem.dt / resolved_spacings(problem.grid).first));
  const bool estimated = std::ranges::any_of(run.survey.species, &SpeciesSurvey::estimated);
  print_row("particles", fmt::format("{}{}", estimated ? "about " : "", run.survey.particles));
  print_row("strategy", fmt::format("backend={} sort={} deposit={} precision={}", strategy.backend,
                                    strategy.sort, strategy.deposit, strategy.precision));
  print_row("solver",
            fmt::format("{}, preconditioner={} inner_precision={} tolerance={:.3g}", strategy.solver,
                        solver.preconditioner, solver.inner_precision, solver.tolerance.value_or(0)));
  print_row("ranks", fmt::format("{} ({} x {} x {})", product(split), split.x, split.y, split.z));
}

std::string ratio(double numerator, double denominator) {
  return numerator > 0 && denominator > 0 ? fmt::format("{:.3g}", numerator / denominator) : "-";
}

double lorentz_factor_of(const Problem& problem, const SpeciesSurvey& species) {
  if (!problem.scheme.relativistic) return 1;
  const Real3 spread = species.peak_thermal_speed;
  return detail::mean_lorentz_factor(dot(spread, spread) / 3, species.peak_speed);
}

void print_resolution(const Prepared& run) {
  if (run.survey.species.empty()) return;
  const Problem& problem = run.setup.problem;
  const auto [narrowest, widest] = resolved_spacings(problem.grid);
  constexpr auto row = "{:<16}{:>14}{:>10}{:>12}{:>10}{:>13}{:>10}{:>10}\n";
  fmt::print("\nresolution at each species' peak density, thermal speed and drift, and the peak B\n");
  fmt::print(row, "species", "particles", "w_p dt", "Omega_c dt", "dx/d", "dx/lambda_D", "dx/rho", "v dt/dx");
  std::string factors;
  for (std::size_t index = 0; index < problem.species.size(); ++index) {
    const SpeciesSurvey& species = run.survey.species[index];
    const double gamma = lorentz_factor_of(problem, species);
    const double charge_to_mass = std::abs(problem.species[index].charge_to_mass) / gamma;
    const double plasma_frequency = std::sqrt(charge_to_mass * species.peak_density);
    const double gyrofrequency = charge_to_mass * run.survey.peak_b;
    const double spread = norm(species.peak_thermal_speed) / std::sqrt(3);
    const double thermal_speed = velocity_spread(problem, spread);
    const double speed =
        std::min(thermal_speed + norm(species.peak_drift), problem.scheme.relativistic ? 1 : HUGE_VAL);
    factors += fmt::format("{}{} {:.4g}", index > 0 ? ", " : "", problem.species[index].name, gamma);
    fmt::print(row, problem.species[index].name, species.particles, ratio(plasma_frequency * problem.dt, 1),
               ratio(gyrofrequency * problem.dt, 1), ratio(widest * plasma_frequency, 1),
               ratio(widest * plasma_frequency, spread / std::sqrt(gamma)),
               ratio(widest * gyrofrequency, thermal_speed), ratio(speed * problem.dt, narrowest));
  }
  if (problem.scheme.relativistic)
    fmt::print("each mass is multiplied by the mean Lorentz factor: {}\n", factors);
  fmt::print("\n");
}

void print_needs(const Prepared& run, const MemoryEstimate& memory, const DiskEstimate& disk) {
  const std::string largest = product(run.decomposition) > 1
                                  ? fmt::format(", at most {} on one rank", format_bytes(memory.largest_rank))
                                  : "";
  print_row("memory", fmt::format("{} ({:.0f} bytes) on the {}{}", format_bytes(memory.total), memory.total,
                                  is_gpu(run.plan.variant.backend) ? "GPU" : "host", largest));
  print_row("disk", fmt::format("{} ({:.0f} bytes): snapshots {}, checkpoints {}, tables {}",
                                format_bytes(disk.total()), disk.total(), format_bytes(disk.snapshots),
                                format_bytes(disk.checkpoints), format_bytes(disk.tables)));
}

std::optional<std::string> disk_shortfall(const DiskEstimate& disk) {
  std::error_code unknown;
  const auto available = static_cast<double>(std::filesystem::space(".", unknown).available);
  if (unknown || disk.total() <= available) return std::nullopt;
  return fmt::format("the run writes {}, and the disk of this folder has {} free", format_bytes(disk.total()),
                     format_bytes(available));
}

}  // namespace

int check_command(const CheckOptions& options, const Registry& registry, const Communicator& world) {
  Case setup = read_case(options.case_file, options.settings, registry.diagnostics);
  const int ranks = options.ranks.value_or(world.size());
  if (ranks < 1) throw BadInput("--ranks must be at least 1");
  const Machine machine = probe_machine();
  const Prepared run = prepare(std::move(setup), registry, machine, ranks);
  const MemoryEstimate memory = estimate_memory(run);
  const DiskEstimate disk = estimate_disk(run);
  if (world.rank() != 0) return 0;
  std::vector<std::string> warnings = run.survey.warnings;
  if (!run.setup.initial_state.empty())
    std::ranges::copy(try_initial_state(initial_source(run.setup), run.setup.problem),
                      std::back_inserter(warnings));

  print_problem(run);
  print_resolution(run);
  print_needs(run, memory, disk);
  std::fflush(stdout);
  const Console console(world);
  for (const std::string& warning : warnings) console.warn(warning);
  for (const auto& shortfall : {memory_shortfall(run, memory, machine, ranks), disk_shortfall(disk)}) {
    if (shortfall) console.warn(*shortfall);
  }
  return 0;
}

}  // namespace semipic
