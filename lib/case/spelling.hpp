// Words in messages: case folding, safe quoting, and the nearest valid name to a misspelt one.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace semipic {

/// ASCII only, whatever the locale.
std::string lower_case(std::string_view text);
/// True for letters, digits and `_` alone, and at least one of them.
bool is_plain_name(std::string_view text);
/// A user's text, cut to fit a line and with control characters replaced.
std::string excerpt(std::string_view text);
/// As one cell of a CSV file, whatever it holds.
std::string csv_quoted(std::string_view text);

/// `did you mean "a"? (valid: a, b, c)`. `names` is not empty.
std::string suggestion(std::string_view word, const std::vector<std::string_view>& names);

}  // namespace semipic
