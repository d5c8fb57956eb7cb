#include "lib/run/solve_notes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <utility>

#include "lib/maxwell/refinement.hpp"

namespace semipic::detail {

StageSeconds solve_parts(const std::vector<TimedSpan>& spans) {
  StageSeconds parts;
  for (const TimedSpan& span : spans) {
    const std::string_view name = span.name;
    if (name == "solve") parts["apply"] += span.seconds;
    if (name == "petsc assembly") parts["assembly"] += span.seconds;
    if (name != solve_set_up) continue;
    parts["set_up"] += span.seconds;
    parts["apply"] -= span.seconds;
  }
  return parts;
}

void SolveNotes::note(const Console& console, std::int64_t step, const SolveReport& report) {
  const auto once = [&](bool& said, const std::string& text) {
    if (!std::exchange(said, true))
      console.warn(fmt::format("step {}: {}, and is not reported again", step, text));
  };
  if (report.outcome == SolveReport::Outcome::round_off) {
    once(round_off_,
         fmt::format("the field solve stalled at round-off, with residual {:.2g}; that counts as convergence",
                     report.residual));
  }
  if (report.switched_solver)
    once(switched_,
         "BiCGStab broke down or stalled, so GMRES took over for this step; that is counted in "
         "solver_switches");
  if (report.widened)
    once(widened_,
         "the narrow iterations stalled, so this step went on in FP64; that is counted in solver_widenings");
}

std::string describe_failure(const SolveReport& report, const SolverChoice& solver) {
  using Trouble = SolveReport::Trouble;
  constexpr double most_iterations = 1e5;  // beyond which more of them is no cure
  constexpr double loosest_tolerance = 1e-4;
  const double tolerance = solver.tolerance.value_or(0);
  const bool narrow =
      solver.inner_precision != "double" && solver.inner_precision != "auto" && !report.widened;
  std::string how = "it stalled, since a whole round gained nothing";
  std::vector<std::string> cures;
  if (report.trouble == Trouble::broke_down) {
    how = "BiCGStab broke down";
    cures.emplace_back("strategy.solver=gmres");
  } else if (report.trouble == Trouble::out_of_iterations) {
    const double needed = report.iterations * std::log(tolerance) / std::log(report.residual);
    const bool within_reach = report.residual < 1 && needed < most_iterations;
    how = within_reach ? fmt::format("it ran out of iterations, and at this rate needs about {:.0f}",
                                     std::ceil(needed))
                       : "it ran out of iterations, and was all but stalled";
    if (within_reach) cures.emplace_back("a higher solver.max_iterations");
  }
  if (narrow && (report.trouble != Trouble::out_of_iterations || cures.empty()))
    cures.emplace_back("solver.inner_precision=double");
  if (report.residual < loosest_tolerance)
    cures.push_back(fmt::format("a solver.tolerance above {:.2g}", report.residual));
  // At a sharp edge only `lines` is close to the operator, and only if the edge lies across its axis.
  const PlasmaSketch& plasma = solver.plasma;
  const Real3 uneven = plasma.contrast_in_planes;
  const char* fitting = !plasma.known                                              ? "tiles"
                        : plasma.contrast < even_contrast                          ? "fourier"
                        : std::min({uneven.x, uneven.y, uneven.z}) < even_contrast ? "lines"
                                                                                   : "tiles";
  if (solver.preconditioner != fitting && solver.petsc_options.empty())
    cures.push_back(fmt::format("solver.preconditioner={}", fitting));
  cures.emplace_back("a shorter time.dt");
  return fmt::format(
      "the field solve did not converge: {}; residual {:.3g} after {} iterations, tolerance {:.3g}; try {}",
      how, report.residual, report.iterations, tolerance, fmt::join(cures, ", or "));
}

}  // namespace semipic::detail
