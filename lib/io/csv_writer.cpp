#include "lib/io/csv_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <iterator>

#include "lib/core/error.hpp"

namespace semipic {
namespace {

/// The length of the header and the whole rows up to `last_step`; 0 if not even the header is whole.
std::uint64_t length_to_keep(const Path& path, const std::string& header, std::int64_t last_step) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  const auto read_whole_line = [&] { return std::getline(file, line) && !file.eof(); };
  if (!read_whole_line()) return 0;
  std::uint64_t length = line.size() + 1;
  if (line.ends_with('\r')) line.pop_back();
  if (line != header) {
    throw BadInput(path.string() + " has other columns than this run would add to it; move it away");
  }
  while (read_whole_line()) {
    std::int64_t step = 0;
    const bool numbered = std::from_chars(line.data(), line.data() + line.size(), step).ec == std::errc{};
    if (!numbered || step > last_step) break;
    length += line.size() + 1;
  }
  return length;
}

}  // namespace

CsvWriter::CsvWriter(const Path& path, const std::vector<std::string>& columns,
                     std::optional<std::int64_t> resumed_step)
    : file_(path, O_WRONLY | O_CREAT) {
  std::string header = "step";
  for (const std::string& column : columns) header += "," + column;
  if (resumed_step) size_ = length_to_keep(path, header, *resumed_step);
  file_.truncate(size_);
  if (size_ == 0) waiting_ = header + "\n";
  flush();
}

void CsvWriter::add(std::int64_t step, std::span<const double> values, int digits) {
  const auto out = std::back_inserter(waiting_);
  fmt::format_to(out, "{}", step);
  for (const double& value : values) {
    if (digits > 0 && &value != values.data()) {
      fmt::format_to(out, ",{:.{}g}", value, digits);
    } else {
      fmt::format_to(out, ",{}", value);
    }
  }
  waiting_ += '\n';
}

void CsvWriter::flush() {
  try {
    file_.write_at(size_, waiting_);
  } catch (const Failure&) {
    file_.truncate(size_);
    throw;
  }
  size_ += waiting_.size();
  waiting_.clear();
}

void CsvWriter::sync() {
  flush();
  file_.sync();
}

}  // namespace semipic
