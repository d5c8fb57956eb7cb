// A table of numbers whose first column is the step, and which a resumed run carries on.
#pragma once

#include <optional>

#include "lib/io/files.hpp"

namespace semipic {

/// What a resumed run keeps of a table.
struct KeptRows {
  std::uint64_t bytes = 0;  ///< 0 if not even the header is whole
  bool lacks_newline = false;
  std::vector<std::int64_t> steps;
};

/// The rows up to and including `last_step`, as an editor or a spreadsheet may have saved them. Changes
/// nothing. Throws BadInput for other columns, and for a line that is no row, unless the end of the file cuts
/// it short.
KeptRows rows_to_keep(const Path& path, const std::vector<std::string>& columns, std::int64_t last_step);

class CsvWriter {
 public:
  /// `columns` follow "step". With `resumed_step`, the table goes on from `rows_to_keep`.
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
