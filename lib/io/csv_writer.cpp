#include "lib/io/csv_writer.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <charconv>
#include <fstream>
#include <iterator>

#include "lib/core/error.hpp"

namespace semipic {
namespace {

std::string header_of(const std::vector<std::string>& columns) {
  std::string header = "step";
  for (const std::string& column : columns) header += "," + column;
  return header;
}

/// Without what may stand around a cell and means nothing.
std::string bare(std::string line) {
  std::erase_if(line, [](char c) { return c == '"' || c == ' ' || c == '\t' || c == '\r'; });
  return line;
}

/// Empty unless the line holds a step and then `count` numbers.
std::optional<std::int64_t> step_of_row(std::string_view line, std::size_t count) {
  const char* at = line.data();
  const char* const end = at + line.size();
  double step = -1;
  for (std::size_t cell = 0; cell <= count; ++cell) {
    if (cell > 0 && (at == end || *at++ != ',')) return {};
    double value = 0;
    const auto [next, error] = std::from_chars(at, end, cell == 0 ? step : value);
    if (error == std::errc::invalid_argument) return {};
    at = next;
  }
  if (at != end || !(step >= 0 && step <= 0x1p53)) return {};
  return static_cast<std::int64_t>(step);
}

}  // namespace

KeptRows rows_to_keep(const Path& path, const std::vector<std::string>& columns, std::int64_t last_step) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const std::string header = bare(header_of(columns));
  std::ifstream file(path, std::ios::binary);
  KeptRows kept;
  std::uint64_t bytes = 0;
  bool passed = false;  // a row of a later step
  std::string line;
  for (std::uint64_t number = 1; std::getline(file, line); ++number) {
    const bool unended = file.eof();
    bytes += line.size() + (unended ? 0 : 1);
    line = bare(line.substr(line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
    if (line.find_first_not_of(',') == std::string::npos) continue;
    if (kept.bytes == 0) {
      if (unended && header.starts_with(line)) break;
      if (line != header)
        throw BadInput(path.string() + " has other columns than this run would add to it; move it away");
    } else {
      const std::optional<std::int64_t> step = step_of_row(line, columns.size());
      passed = passed || step > last_step;
      if (step > last_step || (!step && (passed || unended))) continue;
      if (!step || passed) {
        throw BadInput(
            fmt::format("{}: line {} is {}; mend or remove that line", path.string(), number,
                        step ? "out of order" : fmt::format("not a row of {} numbers", columns.size() + 1)));
      }
      kept.steps.push_back(*step);
    }
    kept.bytes = bytes;
    kept.lacks_newline = unended;
  }
  return kept;
}

CsvWriter::CsvWriter(const Path& path, const std::vector<std::string>& columns,
                     std::optional<std::int64_t> resumed_step)
    : file_(path, O_WRONLY | O_CREAT) {
  const KeptRows kept = resumed_step ? rows_to_keep(path, columns, *resumed_step) : KeptRows{};
  size_ = kept.bytes;
  file_.truncate(size_);
  if (size_ == 0) waiting_ = header_of(columns);
  if (size_ == 0 || kept.lacks_newline) waiting_ += '\n';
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
