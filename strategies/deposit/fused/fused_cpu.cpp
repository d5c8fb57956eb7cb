// `deposit=fused` on the CPU: pushes each cell, and deposits its stayers in moment form from the cache.
#include "strategies/deposit/deposits.hpp"
#include "strategies/frames/cpu/bin_push.hpp"

namespace semipic {
namespace {

class FusedCpu final : public cpu::TiledDeposit<FusedDeposit> {
 public:
  FusedCpu() : TiledDeposit(cpu::moment_cell_deposit) {}

  void push_and_add(const Context& context, Particles& particles, const Fields& fields,
                    Moments& moments) override {
    // The selection points at the bins' counts, and so follows the push.
    bins_.push(context, particles, fields,
               cell_deposit({context, particles, particles.all(), fields.b_node, moments}));
  }

 private:
  cpu::BinPush bins_;
};

}  // namespace

std::unique_ptr<FusedDeposit> make_fused_cpu() { return std::make_unique<FusedCpu>(); }

}  // namespace semipic
