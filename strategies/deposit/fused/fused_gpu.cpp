// `deposit=fused` on a GPU: the incremental push with the moment form as its accumulator.
#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/moment/moment_sums.hpp"
#include "strategies/frames/gpu/cell_push.hpp"

namespace semipic {
namespace {

class GpuFusedDeposit final : public FusedDeposit {
 public:
  void push_and_add(const Context& context, Particles& particles, const Fields& fields,
                    Moments& moments) override {
    with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
      push_by_cell<L, S::value, MomentSums<L, S::value>>(context, particles, fields,
                                                         DepositTarget<L>(context, fields.b_node, moments));
    });
  }

  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    unfused_->add(context, particles, selection, b_node, moments);
  }

 private:
  std::unique_ptr<Deposit> unfused_ = make_moment_gpu();
};

}  // namespace

std::unique_ptr<FusedDeposit> make_fused_gpu() { return std::make_unique<GpuFusedDeposit>(); }

}  // namespace semipic
