// Puts records that threads have collected in any order into one that every run repeats.
#pragma once

#include "lib/core/particle_record.hpp"
#include "lib/exec/array.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

class RecordOrder {
 public:
  explicit RecordOrder(Executor& exec) : exec_(&exec), work_(exec, 0) {}

  /// Sorts records in the executor's memory.
  void by_id(ParticleRecord* records, std::size_t size);

 private:
  Executor* exec_;
  Array<ParticleRecord> work_;
};

namespace detail {

struct GpuRecordOrder : KernelTable {
  /// `work` has room for 1.25 times as many records, and one more.
  virtual void by_id(Executor& exec, ParticleRecord* records, std::uint32_t size,
                     ParticleRecord* work) const = 0;
};

}  // namespace detail
}  // namespace semipic
