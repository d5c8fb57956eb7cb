// `sort=incremental` on the CPU.
#include "strategies/frames/cpu/bin_push.hpp"
#include "strategies/sort/sorts.hpp"

namespace semipic {
namespace {

class IncrementalCpu final : public IncrementalSort {
 public:
  void push(const Context& context, Particles& particles, const Fields& fields) override {
    bins_.push(context, particles, fields);
  }

 private:
  cpu::BinPush bins_;
};

}  // namespace

std::unique_ptr<Sort> make_incremental_cpu() { return std::make_unique<IncrementalCpu>(); }

}  // namespace semipic
