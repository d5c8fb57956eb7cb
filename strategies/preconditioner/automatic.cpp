// Which preconditioner `auto` takes. `semipic reproduce solvers` shows how near the best it comes.
#include <cmath>

#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/small_system.hpp"
#include "strategies/preconditioner/preconditioners.hpp"

namespace semipic {
namespace {

/// Beyond this cost, in Chebyshev steps, tiles are cheaper than waves over whole axes.
constexpr double dearest_transform = 12;
/// In an open box, the (w_p theta dt)^2 from which `lines` is faster than Chebyshev, and from which waves
/// are.
constexpr double dense_for_open_lines = 4, dense_for_open_waves = 20;

/// In Chebyshev steps. A dense product costs each value the length of the axis.
double transform_cost(const Problem& problem, Backend backend) {
  const Int3 nodes = problem.grid.nodes();
  return 2 + (nodes.x + nodes.y + nodes.z) / (backend == Backend::cuda ? 150.0 : 60.0);
}

/// Up to this (w_p theta dt)^2, the iterations that Chebyshev leaves cost less than tiles do.
double tolerable_plasma(const Problem& problem, const PlasmaSketch& plasma) {
  const bool resembles_cheap_operator = problem.smoothing.passes == 0 && plasma.gyration < 0.5;
  return resembles_cheap_operator ? 100 : plasma.filled < 0.25 ? 15 : 5;
}

}  // namespace

std::string best_preconditioner(const Variant& variant, const Workload& workload) {
  const Problem& problem = *workload.problem;
  const PlasmaSketch& plasma = workload.plasma;
  if (detail::solves_in_one_block(problem, plasma, variant.backend, workload.ranks)) return "none";
  std::string polynomial = chebyshev_pays(problem, variant.backend) ? "chebyshev" : "none";
  if (!plasma.known) return polynomial;

  const double transform = transform_cost(problem, variant.backend);
  const bool affordable = transform <= dearest_transform;
  const int axis = line_axis(problem, plasma);
  const bool layered = affordable && plasma.contrast_in_planes[axis] < even_contrast;
  // Waves cannot hold an open face or a layer, and a banded solve holds only those across its axis.
  if (problem.damps_fields()) {
    if (layered && opens_only(problem.grid, axis) && plasma.peak_mu > dense_for_open_lines) return "lines";
    if (plasma.peak_mu < dense_for_open_waves) return polynomial;
  }
  if (layered && has_stiff_edge(plasma)) return "lines";
  if (plasma.peak_mu > 1 && plasma.contrast < even_contrast) return affordable ? "fourier" : "tiles";
  if (plasma.peak_mu > tolerable_plasma(problem, plasma))
    return problem.smoothing.passes > 0 || !has_stiff_edge(plasma) ? "tiles" : "chebyshev";
  // Only light is stiff. A preconditioner that is local to a rank would miss most of it.
  const double chebyshev_steps = 1.2 * std::sqrt(curl_curl_norm(problem));
  return workload.ranks == 1 && affordable && chebyshev_steps > transform ? "fourier" : polynomial;
}

std::function<int(const Variant&, const Workload&)> rated_if_best(const std::string& name) {
  return [name](const Variant& variant, const Workload& workload) {
    return best_preconditioner(variant, workload) == name ? 3
           : name == "chebyshev"                          ? 2
           : name == "none"                               ? 1
                                                          : 0;
  };
}

}  // namespace semipic
