// Case folding, quoting, and suggestions by edit distance.
#include "lib/case/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace semipic {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U; }

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

bool is_plain_name(std::string_view text) {
  return !text.empty() &&
         lower_case(text).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 100;
  std::size_t size = std::min(text.size(), longest);
  while (size > 0 && size < text.size() && continues_character(text[size])) --size;
  std::string shown(text.substr(0, size));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' '; }, '?');
  return size < text.size() ? shown + "..." : shown;
}

std::string csv_quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string suggestion(std::string_view word, const std::vector<std::string_view>& names) {
  constexpr std::size_t most_listed = 24;
  const std::string wanted = lower_case(excerpt(word));
  const auto distance = [&](std::string_view name) { return edit_distance(wanted, lower_case(name)); };
  const auto nearest =
      std::min_element(names.begin(), names.end(), [&](auto a, auto b) { return distance(a) < distance(b); });
  const std::string question = fmt::format("did you mean \"{}\"?", *nearest);
  return names.size() > most_listed ? question
                                    : fmt::format("{} (valid: {})", question, fmt::join(names, ", "));
}

}  // namespace semipic
