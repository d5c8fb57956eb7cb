#include "strategies/preconditioner/lines.hpp"

#include <cmath>
#include <numbers>

#include "lib/core/error.hpp"
#include "strategies/preconditioner/preconditioners.hpp"
#include "strategies/preconditioner/spectral.hpp"

namespace semipic {
namespace {

using namespace detail;

/// The filter is kept to this many standard deviations. Cutting S, and not S M S, keeps the system definite.
constexpr double filter_deviations = 2.2;
constexpr int longest_filter = 12;

/// Without its arrays.
LineSystems systems_of(const Problem& problem, const Layout& layout, int axis) {
  const Mesh mesh = mesh_of(layout, problem.shape);
  const Smoothing& smoothing = problem.smoothing;
  const double variance = smoothing.passes * (smoothing.stencil == 27 ? 0.5 : (1 - smoothing.alpha) / 3);
  const int far =
      std::min({smoothing.passes, static_cast<int>(std::ceil(filter_deviations * std::sqrt(variance))),
                longest_filter});
  LineSystems systems{.axis = axis,
                      .across = {axis == 0 ? 1 : 0, axis == 2 ? 1 : 2},
                      .ends = mirrored(mesh, axis),
                      .cut_low = layout.low[axis] == Edge::neighbour,
                      .cut_high = layout.high[axis] == Edge::neighbour,
                      .curl = vec_cast<float>(coefficients_of(problem).curl),
                      .reach = mesh.reach[axis],
                      .filter_reach = far};
  systems.open = mesh.open >> 2 * axis & 3;
  systems.leaving = static_cast<float>(8 * coefficients_of(problem).curl[axis] * problem.outside.admittance);
  const int nodes_apart = std::max(1, 2 * far + systems.reach) * (systems.ends.walls ? 1 : 2);
  systems.band = 3 * std::min(nodes_apart, systems.ends.nodes - 1) + 2;
  const Waves first = waves_along(layout, systems.across.x, 0),
              second = waves_along(layout, systems.across.y, 0);
  systems.kinds = first.parts == 2 && second.parts == 2 ? 2 : 1;
  systems.lines = systems.kinds * first.modes * second.modes;
  return systems;
}

std::size_t factor_size(const LineSystems& s) { return std::size_t{2} * s.lines * s.unknowns() * s.width(); }
std::size_t vectors_size(const LineSystems& s) { return std::size_t{2} * s.lines * s.vector_size(); }

/// The stencil of all passes along the line, from their response to waves along it.
std::vector<float> filter_stencils(const Smoothing& smoothing, int far, const std::vector<float>& first,
                                   const std::vector<float>& second) {
  constexpr int samples = 32;
  std::vector<float> stencils;
  for (const double b : second) {
    for (const double a : first) {
      std::vector<double> stencil(far + 1);
      for (int sample = 0; sample < samples; ++sample) {
        const double k = std::numbers::pi * (sample + 0.5) / samples;
        const double once = smoothing.stencil == 27
                                ? a * b * (1 + std::cos(k)) / 2
                                : a + b + (smoothing.alpha + (1 - smoothing.alpha) * std::cos(k)) / 3;
        const double all = std::pow(once, smoothing.passes) / samples;
        for (int step = 0; step <= far; ++step) stencil[step] += all * std::cos(k * step);
      }
      for (const double value : stencil)
        stencils.push_back(std::abs(value) < 1e-7 ? 0 : static_cast<float>(value));
    }
  }
  return stencils;
}

std::vector<float> diagonal_of(const Sweeper& sweeper, int axis) {
  const auto& open = sweeper.open_terms();
  std::vector<float> diagonal =
      open ? open->mean_damping(axis) : std::vector<float>(sweeper.mesh().nodes[axis]);
  for (float& value : diagonal) value += 1;
  return diagonal;
}

class Lines final : public Spectral {
 public:
  Lines(const Context& context, FieldOperator& a, int axis)
      : Spectral(context, a, 0, axis),
        systems_(systems_of(context.problem(), context.layout(), axis)),
        filter_(context.exec(),
                filter_stencils(context.problem().smoothing, systems_.filter_reach,
                                filter_parts(systems_.across.x), filter_parts(systems_.across.y))),
        diagonal_(context.exec(), diagonal_of(a.sweeper(), axis)),
        factors_(context.exec(), factor_size(systems_)),
        vectors_(context.exec(), vectors_size(systems_)) {
    systems_.spectrum = spectrum_;
    systems_.profile = means_.data();
    systems_.filter = filter_.data();
    systems_.diagonal = diagonal_.data();
    systems_.factors = factors_.data();
    systems_.vectors = vectors_.data();
    vectors_.zero();
  }

  void tune(double mean_plasma) override {
    Spectral::tune(mean_plasma);
    factors_.zero();
    kernels<LineKernels>(context_.exec()).factor(context_.exec(), systems_);
  }

 private:
  void divide(float* values, const int* skip) override {
    kernels<LineKernels>(context_.exec()).solve(context_.exec(), systems_, values, skip);
  }

  std::vector<float> filter_parts(int axis) const {
    std::vector<float> parts(spectrum_.waves[axis].modes);
    context_.exec().download(parts.data(), spectrum_.column(axis, Spectrum::filter),
                             parts.size() * sizeof(float));
    return parts;
  }

  LineSystems systems_;
  Array<float> filter_, diagonal_, factors_, vectors_;
};

const SolverOption axis_option{.name = "axis", .fallback = -1, .least = 0, .most = 2, .whole = true};

int axis_of(const Problem& problem, const SolverChoice& choice) {
  const int named = static_cast<int>(axis_option.value_in(choice));
  return named >= 0 ? named : line_axis(problem, choice.plasma);
}

}  // namespace

// It is the open one, if there is only one. Otherwise the planes across it are the most even. Among equals it
// is one with walls, which waves cannot hold all of M between, and then the longest, which costs a transform
// the most.
int line_axis(const Problem& problem, const PlasmaSketch& plasma) {
  const Grid& grid = problem.grid;
  const auto merit = [&](int axis) {
    return std::tuple(grid.nodes()[axis] > 1, opens_only(grid, axis),
                      -std::round(4 * std::log(plasma.contrast_in_planes[axis])),
                      grid.nodes()[axis] > grid.cells[axis], grid.cells[axis]);
  };
  return std::max({0, 1, 2}, [&](int a, int b) { return merit(a) < merit(b); });
}

PreconditionerEntry lines_entry() {
  PreconditionerEntry entry{{"lines",
                             "waves across one axis and a banded solve along it, for layered plasma; local "
                             "to a rank; option: axis"}};
  entry.rating = rated_if_best("lines");
  entry.options = {axis_option};
  entry.bytes = [](const Problem& problem, const Layout& layout, const Variant& /*variant*/,
                   const SolverChoice& choice) {
    const int axis = axis_of(problem, choice);
    if (const std::string reason = too_long(layout, axis); !reason.empty())
      throw Unsupported("preconditioner=lines: " + reason);
    const LineSystems systems = systems_of(problem, layout, axis);
    return Spectral::bytes(layout, 0, axis) + (factor_size(systems) + vectors_size(systems)) * sizeof(float);
  };
  entry.make = [](const Context& context, FieldOperator& a, const SolverChoice& choice) {
    return std::make_unique<Lines>(context, a, axis_of(context.problem(), choice));
  };
  return entry;
}

}  // namespace semipic
