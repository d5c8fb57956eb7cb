// Reads JSON as people save it: comments, trailing commas, a byte-order mark, UTF-16. Keys stay in order.
#pragma once

#include <cstddef>
#include <filesystem>
#include <nlohmann/json_fwd.hpp>
#include <string>

namespace semipic {

using Json = nlohmann::ordered_json;

inline constexpr std::size_t most_file_bytes = std::size_t{512} << 20;

/// Throws BadInput with `origin`, the line and the cause. A repeated key is an error.
Json parse_json(std::string bytes, const std::string& origin);
Json read_json_file(const std::filesystem::path& file);

namespace detail {
/// As `parse_json`, for UTF-8 text, but a syntax error gives a discarded value.
Json parse_json_if_well_formed(const std::string& text, const std::string& origin);
}  // namespace detail

}  // namespace semipic
