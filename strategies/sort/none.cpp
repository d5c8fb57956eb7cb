// `sort=none`: particles keep their order. The list only closes the gaps that migrants leave.
#include "lib/exec/counting.hpp"
#include "strategies/sort/list_kernels.hpp"
#include "strategies/sort/sorts.hpp"

namespace semipic {
namespace {

class NoSort final : public Sort {
 public:
  void reorder(const Context& context, Particles& particles) override {
    if (particles.outbox_size == 0) return;
    Executor& exec = context.exec();
    const ListKernels& list = kernels<ListKernels>(exec);
    const Array<Slot> destinations(exec, particles.size);
    list.mark_residents(particles, destinations.data());
    kernels<Counting>(exec).exclusive_scan(exec, destinations.data(), particles.size, destinations.data());
    list.drop_leavers(particles, destinations.data());

    const Slot residents = particles.size - particles.outbox_size;
    const Array<std::uint64_t> buffer(exec, residents);
    const auto close_gaps = [&](auto& array, std::size_t width) {
      list.scatter(exec, buffer.data(), array.data(), width, destinations.data(), particles.size);
      exec.copy(array.data(), buffer.data(), residents * width);
    };
    particles.for_each_attribute(close_gaps);
    close_gaps(particles.key, sizeof(Bin));
    particles.size = residents;
  }
};

}  // namespace

std::unique_ptr<Sort> make_no_sort() { return std::make_unique<NoSort>(); }

}  // namespace semipic
