#include "lib/data/record_order.hpp"

#include <algorithm>

namespace semipic {

using detail::GpuRecordOrder;

void RecordOrder::by_id(ParticleRecord* records, std::size_t size) {
  if (size < 2) return;
  if (exec_->on_gpu()) {
    work_.reserve(size);
    words_.reserve(GpuRecordOrder::words_per_record * size + 1);
    gpu_kernels<GpuRecordOrder>().by_id(*exec_, records, static_cast<std::uint32_t>(size), work_.data(),
                                        words_.data());
  } else {
    std::sort(records, records + size, [](const auto& a, const auto& b) { return a.id < b.id; });
  }
}

void RecordOrder::within_bins(const BinnedRecords& binned, Slot* ranks) {
  const std::size_t words = GpuRecordOrder::words_per_record * binned.records.size + 1;
  words_.reserve(words + binned.bin_count);
  gpu_kernels<GpuRecordOrder>().within_bins(*exec_, binned, ranks, words_.data() + words, words_.data());
}

}  // namespace semipic
