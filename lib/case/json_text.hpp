// The text of a JSON file before it is parsed: its encoding, its limits, and what a JSON parser lets pass.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace semipic {

inline constexpr std::size_t most_nesting = 64;
inline constexpr std::size_t most_keys_in_object = 10'000;
inline constexpr std::size_t most_values = 40'000'000;

/// Converts text that starts with a UTF-16 byte-order mark; any other is taken to be UTF-8.
std::string to_utf8(std::string bytes, const std::string& origin);

/// Blanks trailing commas, and refuses a repeated key, a zero byte and anything beyond the limits.
void screen_json(std::string& text, const std::string& origin);

/// Throws BadInput with the line and column of byte `offset`.
[[noreturn]] void fail_in_text(std::string_view text, std::size_t offset, const std::string& origin,
                               const std::string& cause);

}  // namespace semipic
