// `deposit=fused` on a GPU: the incremental push with the moment form as its accumulator.
#include "lib/exec/dispatch.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/moment/moment_gpu.hpp"
#include "strategies/deposit/moment/moment_sums.hpp"
#include "strategies/frames/gpu/cell_push.hpp"

namespace semipic {
namespace {

class GpuFusedDeposit final : public FusedDeposit {
 public:
  void push_and_add(const Context& context, Particles& particles, const Fields& fields,
                    Moments& moments) override {
    const HeldRows rows = held_.open(context, particles, particles.all());
    with_level_and_shape(context.precision(), context.problem().shape, [&]<class L, class S>(L, S) {
      push_by_cell<L, S::value, MomentSums<L, S::value>>(
          context, particles, fields, DepositTarget<L>(context, fields.b_node, moments, rows));
    });
    held_.close(context, particles.grid(), moments);
  }

  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    detail::add_moments_on_gpu(context, particles, selection, b_node, moments, held_);
  }

 private:
  HeldSums held_;
};

}  // namespace

std::unique_ptr<FusedDeposit> make_fused_gpu() { return std::make_unique<GpuFusedDeposit>(); }

}  // namespace semipic
