// Everything on one rank that changes from step to step.
#pragma once

#include <cstdint>

#include "lib/data/fields.hpp"
#include "lib/data/particles.hpp"

namespace semipic {

struct State {
  State(Executor& exec, const Problem& problem, const Layout& layout, Precision precision, Storage storage,
        Quantities quantities = Quantities::all)
      : fields(exec, layout, row_of(precision).field),
        moments(exec, layout, problem.shape, precision, quantities),
        particles(exec, problem, layout, precision, storage) {}

  std::int64_t step = 0;
  Fields fields;
  Moments moments;      ///< from x(n + 1/2), v(n) and B(n)
  Particles particles;  ///< x(n + 1/2) and v(n)
  Ledger ledger;        ///< of the whole box since step 0, the same on every rank
};

}  // namespace semipic
