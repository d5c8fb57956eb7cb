// A table of numbers whose first column is the step, and which a resumed run carries on.
#pragma once

#include <optional>

#include "lib/io/files.hpp"

namespace semipic {

class CsvWriter {
 public:
  /// `columns` follow "step". With `resumed_step`, an existing table with the same header keeps its rows up
  /// to and including that step; one with another header is refused.
  CsvWriter(const Path& path, const std::vector<std::string>& columns,
            std::optional<std::int64_t> resumed_step = {});

  /// Adds a row, with numbers that round-trip unless `digits` is given; the first, the time, always does.
  /// Rows wait in memory until `flush`.
  void add(std::int64_t step, std::span<const double> values, int digits = 0);
  /// Writes the waiting rows, or none of them.
  void flush();
  /// Also waits for the disk. Call it before a checkpoint.
  void sync();

 private:
  Descriptor file_;
  std::uint64_t size_ = 0;
  std::string waiting_;
};

}  // namespace semipic
