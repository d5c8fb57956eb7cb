// The text of a JSON file: its encoding, its limits, and places in it.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace semipic {

inline constexpr std::size_t most_nesting = 64;
inline constexpr std::size_t most_keys_in_object = 10'000;
inline constexpr std::size_t most_values = 40'000'000;

/// Converts UTF-16 and UTF-32; any other text is taken to be UTF-8.
std::string to_utf8(std::string bytes, const std::string& origin);

/// Rewrites what `parse_json` reads as strict JSON, and refuses a repeated key and anything beyond the
/// limits. Text with a syntax error stays as it is.
void screen_json(std::string& text, const std::string& origin);

/// Throws BadInput with the line and column of byte `offset`.
[[noreturn]] void fail_in_text(std::string_view text, std::size_t offset, const std::string& origin,
                               const std::string& cause);

}  // namespace semipic
