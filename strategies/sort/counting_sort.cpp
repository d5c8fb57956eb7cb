// `sort=full` and `sort=partial`: the counting sort of TPIC 5.3, with one rotating buffer.
#include "lib/exec/counting.hpp"
#include "strategies/sort/list_kernels.hpp"
#include "strategies/sort/sorts.hpp"

namespace semipic {
namespace {

enum class Migrants { awaited, left_travelling };

class CountingSort final : public Sort {
 public:
  explicit CountingSort(Migrants migrants) : migrants_(migrants) {}

  void reorder(const Context& context, Particles& particles) override {
    if (migrants_ == Migrants::awaited) particles.add(context.migration().finish());
    if (particles.size == 0) return;
    make_room(particles);
    find_destinations(particles);
    permute(particles);
    particles.binned = particles.size -= particles.outbox_size;
    kernels<ListKernels>(particles.exec()).fill_keys(particles);
  }

 private:
  void make_room(const Particles& particles) {
    if (spare_.size() == particles.id.size()) return;
    spare_ = {};
    destinations_ = {};
    spare_ = Array<std::uint64_t>(particles.exec(), particles.id.size());
    destinations_ = Array<Slot>(particles.exec(), particles.capacity());
  }

  void find_destinations(Particles& particles) {
    Executor& exec = particles.exec();
    const Counting& counting = kernels<Counting>(exec);
    const Bin bins = particles.grid().bin_count();
    particles.count.zero();
    counting.rank(exec, particles.key.data(), particles.size, bins, particles.count.data(),
                  destinations_.data());
    counting.exclusive_scan(exec, particles.count.data(), bins, particles.begin.data());
    kernels<ListKernels>(exec).add_bin_starts(particles, destinations_.data());
  }

  /// Each attribute is scattered into a buffer, and its old array is the next one's buffer. The keys are
  /// rewritten afterwards, so their array is the buffer of the 4-byte attributes.
  void permute(Particles& particles) {
    Executor& exec = particles.exec();
    particles.for_each_attribute([&](auto& attribute, std::size_t width) {
      const auto rotate = [&](auto& buffer) {
        kernels<ListKernels>(exec).scatter(exec, buffer.data(), attribute.data(), width, destinations_.data(),
                                           particles.size);
        attribute.swap(buffer);
      };
      if (width == sizeof(Bin)) {
        rotate(particles.key);
      } else {
        rotate(spare_);
      }
    });
  }

  Migrants migrants_;
  Array<std::uint64_t> spare_;
  Array<Slot> destinations_;
};

}  // namespace

std::unique_ptr<Sort> make_full_sort() { return std::make_unique<CountingSort>(Migrants::awaited); }
std::unique_ptr<Sort> make_partial_sort() {
  return std::make_unique<CountingSort>(Migrants::left_travelling);
}

}  // namespace semipic
