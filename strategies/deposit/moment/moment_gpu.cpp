#include "strategies/deposit/moment/moment_gpu.hpp"

#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/moment/moment_sums.hpp"

namespace semipic {
namespace {

class MomentDeposit final : public Deposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    detail::add_moments_on_gpu(context, particles, selection, b_node, moments, held_);
  }

 private:
  HeldSums held_;
};

}  // namespace

void detail::add_moments_on_gpu(const Context& context, const Particles& particles,
                                const Selection& selection, const Field& b_node, Moments& moments,
                                HeldSums& held) {
  const HeldRows rows = held.open(context, particles, selection);
  with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
    if (moments.quantities == Quantities::all) {
      deposit_by_cell<MomentSums<L, S::value, true>>(context, particles, selection, b_node, moments, true,
                                                     rows);
    } else {
      deposit_by_cell<MomentSums<L, S::value, false>>(context, particles, selection, b_node, moments, true,
                                                      rows);
    }
  });
  held.close(context, particles.grid(), moments);
}

std::unique_ptr<Deposit> make_moment_gpu() { return std::make_unique<MomentDeposit>(); }

}  // namespace semipic
