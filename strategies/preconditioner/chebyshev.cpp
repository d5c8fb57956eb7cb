// `preconditioner=chebyshev`, and `none`, which it is rated against. Its iteration is also what the operator
// offers a solver that names no preconditioner, so that lives in lib/maxwell/chebyshev.cpp.
#include <cmath>

#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/maxwell.hpp"
#include "strategies/preconditioner/preconditioners.hpp"

namespace semipic {

// It gains where light waves need iterations; of the plasma it sees little once that is smoothed.
bool chebyshev_pays(const Problem& problem, Backend backend) {
  const int row = problem.grid.nodes().x;
  if (!is_gpu(backend) && row >= 4 && row < 8) return false;      // fills a register in FP64, but not in FP32
  const double courant = std::sqrt(curl_curl_norm(problem)) / 2;  // c theta dt / dx
  return courant >= (problem.smoothing.passes > 0 ? 0.25 : 0.04);
}

PreconditionerEntry no_preconditioner_entry() {
  PreconditionerEntry entry{{"none", "the solver iterates on the operator as it is"}};
  entry.rating = rated_if_best("none");
  return entry;
}

PreconditionerEntry chebyshev_entry() {
  const SolverOption degree{.name = "degree", .fallback = 0, .least = 0, .most = 1000, .whole = true};
  PreconditionerEntry entry{
      {"chebyshev", "a few FP32 iterations on a cheap likeness of the operator; option: degree"}};
  entry.rating = rated_if_best("chebyshev");
  entry.options = {degree};
  entry.bytes = [](const Problem& /*problem*/, const Layout& layout, const Variant& variant,
                   const SolverChoice& choice) { return chebyshev_bytes(layout, variant.precision, choice); };
  entry.make = [degree](const Context& context, FieldOperator& a, const SolverChoice& choice) {
    return std::make_unique<Chebyshev>(context, a.sweeper(), a.plasma_planes(),
                                       static_cast<int>(degree.value_in(choice)), a.sketch());
  };
  return entry;
}

}  // namespace semipic
