// `preconditioner=fourier` inverts the operator of a uniform plasma, wave by wave. `tiles` does so on each of
// many overlapping tiles, with that tile's own plasma.
#include <cmath>

#include "lib/core/error.hpp"
#include "strategies/preconditioner/preconditioners.hpp"
#include "strategies/preconditioner/spectral.hpp"

namespace semipic {
namespace {

const SolverOption width_option{.name = "width", .fallback = 0, .least = 8, .most = 1024, .whole = true};

/// A tile must hold the distance over which light spreads a disturbance in one step.
int width_of(const Problem& problem, const SolverChoice& choice) {
  constexpr int step = 8, widest = 128;
  const int named = static_cast<int>(width_option.value_in(choice));
  if (named % step != 0)
    throw BadInput("solver.options.width: must be a multiple of 8, but is " + std::to_string(named));
  const double courant = std::sqrt(curl_curl_norm(problem));  // 2 c theta dt / dx
  return named > 0
             ? named
             : step * static_cast<int>(std::clamp(std::ceil(3 * courant / step), 2.0, 1.0 * widest / step));
}

}  // namespace

PreconditionerEntry fourier_entry() {
  PreconditionerEntry entry{
      {"fourier", "the exact inverse for a uniform plasma, wave by wave; local to a rank"}};
  entry.rating = rated_if_best("fourier");
  entry.bytes = [](const Problem& /*problem*/, const Layout& layout, const Variant& /*variant*/,
                   const SolverChoice& /*choice*/) {
    if (const std::string reason = detail::too_long(layout, -1); !reason.empty())
      throw Unsupported("preconditioner=fourier: " + reason);
    return detail::Spectral::bytes(layout, 0, -1);
  };
  entry.make = [](const Context& context, FieldOperator& a, const SolverChoice& /*choice*/) {
    return std::make_unique<detail::Spectral>(context, a, 0, -1);
  };
  return entry;
}

PreconditionerEntry tiles_entry() {
  PreconditionerEntry entry{
      {"tiles", "fourier on overlapping tiles, each with its own plasma; local to a rank; option: width"}};
  entry.rating = rated_if_best("tiles");
  entry.options = {width_option};
  entry.bytes = [](const Problem& problem, const Layout& layout, const Variant& /*variant*/,
                   const SolverChoice& choice) {
    return detail::Spectral::bytes(layout, width_of(problem, choice), -1);
  };
  entry.make = [](const Context& context, FieldOperator& a, const SolverChoice& choice) {
    return std::make_unique<detail::Spectral>(context, a, width_of(context.problem(), choice), -1);
  };
  return entry;
}

}  // namespace semipic
