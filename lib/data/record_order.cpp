#include "lib/data/record_order.hpp"

#include <algorithm>

namespace semipic {

void RecordOrder::by_id(ParticleRecord* records, std::size_t size) {
  if (size < 2) return;
  if (exec_->on_gpu()) {
    work_.reserve(size + size / 4 + 1);
    gpu_kernels<detail::GpuRecordOrder>().by_id(*exec_, records, static_cast<std::uint32_t>(size),
                                                work_.data());
  } else {
    std::sort(records, records + size, [](const auto& a, const auto& b) { return a.id < b.id; });
  }
}

}  // namespace semipic
