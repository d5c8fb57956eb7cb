// From a file's bytes to a JSON document, with syntax errors put in the user's terms.
#include "lib/case/json_file.hpp"

#include <fmt/format.h>

#include <array>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "lib/case/json_text.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

/// The library's message without its error code and position.
std::string cause_of(const Json::exception& error) {
  std::string_view message = error.what();
  const std::size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  if (message.find("UTF-8") != std::string_view::npos)
    return "this text is not UTF-8; save the file as UTF-8";
  return excerpt(message);
}

/// Advice on the slips that people make most, from the text at the error.
std::string advice(std::string_view text, std::size_t offset, std::string_view cause) {
  const std::string_view rest = text.substr(std::min(offset, text.size()));
  if (rest.starts_with("'") || rest.starts_with("\u201C")) return "; strings take straight double quotes";
  if (rest.starts_with("\u00A0")) return "; this is a non-breaking space, so type a plain one";
  if (rest.starts_with("\u2212")) return "; type a minus sign as -";
  if (rest.starts_with("#")) return "; comments start with //";
  if (cause.find("number literal; expected string") != std::string_view::npos) {
    return "; numbers take a decimal point, not a comma";
  }
  if (cause.starts_with("invalid literal"))
    return "; write a finite number, true or false, or quote the text";
  if (cause.find("backslash") != std::string_view::npos) return "; write a path with / or \\\\";
  return {};
}

[[noreturn]] void refuse_size(const std::filesystem::path& file) {
  throw BadInput(fmt::format("{}: larger than the limit of {} MiB", file.string(), most_file_bytes >> 20));
}

std::string read_bytes(const std::filesystem::path& file) {
  std::error_code no_size;  // a pipe has none
  if (const auto size = std::filesystem::file_size(file, no_size); !no_size && size > most_file_bytes) {
    refuse_size(file);
  }
  std::ifstream stream(file, std::ios::binary);
  std::string bytes;
  std::array<char, 1 << 16> piece{};
  while (stream.read(piece.data(), piece.size()) || stream.gcount() > 0) {
    if (bytes.size() >= most_file_bytes) refuse_size(file);
    bytes.append(piece.data(), stream.gcount());
  }
  if (!stream.eof()) {
    throw BadInput(fmt::format("cannot read {}: {}", file.string(), std::generic_category().message(errno)));
  }
  return bytes;
}

}  // namespace

Json parse_json(std::string bytes, const std::string& origin) {
  std::string text = to_utf8(std::move(bytes), origin);
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) throw BadInput(origin + ": the file is empty");
  screen_json(text, origin);
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error& error) {
    const std::size_t offset = error.byte > 0 ? error.byte - 1 : 0;
    const std::string cause = cause_of(error);
    fail_in_text(text, offset, origin, cause + advice(text, offset, cause));
  } catch (const Json::out_of_range& error) {
    // This error quotes the number, but does not say where it is.
    const std::string_view message = error.what();
    const std::size_t quote = message.find('\'');
    const std::string_view number = message.substr(quote + 1, message.size() - quote - 2);
    fail_in_text(text, text.find(number), origin, fmt::format("the number {} is too large", excerpt(number)));
  }
}

Json read_json_file(const std::filesystem::path& file) { return parse_json(read_bytes(file), file.string()); }

}  // namespace semipic
