#include "lib/diagnostics/work.hpp"

#include "lib/diagnostics/sums.hpp"

namespace semipic::detail {

void add_work(const Context& context, State& state) {
  const std::vector<Species>& species = context.problem().species;
  const Array<double> partial(context.exec(), 3 * species.size());
  for (int index = 0; index < std::ssize(species); ++index) {
    kernels<WorkKernels>(context.exec())
        .sum_work(state.particles, index, state.fields, partial.data() + 3 * std::ptrdiff_t{index});
  }
  const std::vector<double> sums = sum_over_ranks(context, partial);
  for (std::size_t index = 0; index < species.size(); ++index) {
    Real3& work = state.watch.work[index];
    work = work + 2 / species[index].charge_to_mass *
                      Real3{sums[3 * index], sums[3 * index + 1], sums[3 * index + 2]};
  }
}

}  // namespace semipic::detail
