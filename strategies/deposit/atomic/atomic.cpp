// `deposit=atomic`: the papers' unsorted baseline. Its kernel also serves the tail of a partial sort, so it
// lives in lib/particles/scatter_kernels.cpp.
#include "lib/particles/particle_kernels.hpp"
#include "strategies/deposit/deposits.hpp"

namespace semipic {
namespace {

class AtomicDeposit final : public Deposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    kernels<Scatter>(context.exec()).add(context.problem(), particles, selection, b_node, moments);
  }
};

}  // namespace

std::unique_ptr<Deposit> make_atomic() { return std::make_unique<AtomicDeposit>(); }

}  // namespace semipic
