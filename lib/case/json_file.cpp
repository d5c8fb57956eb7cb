// From a file's bytes to a JSON document, with syntax errors put in the user's terms.
#include "lib/case/json_file.hpp"

#include <fmt/format.h>
#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>
#include <vector>

#include "lib/case/json_text.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

constexpr const char* too_large = "this number is too large";
constexpr const char* not_utf8 = "this text is not UTF-8; save the file as UTF-8";

/// Builds the document from the parser's events, and holds it to the limits.
class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  Json document;
  std::string refusal;  ///< why it stopped the parser

  // NOLINTBEGIN(readability-identifier-naming): RapidJSON calls these.
  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool RawNumber(const char* digits, rapidjson::SizeType length, bool /*copy*/) {
    Json number = Json::parse(digits, digits + length, nullptr, false);
    return number.is_discarded() ? refuse(too_large) : add(std::move(number));
  }
  bool String(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    return is_writable({text, length}) && add(std::string(text, length));
  }
  bool Key(const char* text, rapidjson::SizeType length, bool /*copy*/) {
    Container& object = open_.back();
    object.key.assign(text, length);
    if (object.value->contains(object.key))
      return refuse(path() + " is repeated (duplicate key); give it once");
    if (object.value->size() == most_keys_in_object)
      return refuse(fmt::format("more than the limit of {} keys in one object", most_keys_in_object));
    return is_writable(object.key);
  }
  bool StartObject() { return add(Json::object()); }
  bool StartArray() { return add(Json::array()); }
  bool EndObject(rapidjson::SizeType /*members*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*items*/) { return close(); }
  // NOLINTEND(readability-identifier-naming)

 private:
  struct Container {
    Json* value;
    std::string key;  ///< the latest
  };

  bool add(Json value) {
    if (++values_ > most_values) return refuse(fmt::format("more than the limit of {} values", most_values));
    Json* parent = open_.empty() ? nullptr : open_.back().value;
    Json& place = parent == nullptr    ? document
                  : parent->is_array() ? parent->emplace_back()
                                       : (*parent)[open_.back().key];
    place = std::move(value);
    if (!place.is_structured()) return true;
    if (open_.size() == most_nesting)
      return refuse(fmt::format("nested deeper than the limit of {}", most_nesting));
    open_.push_back({&place, {}});
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }
  /// The parser lets the second half of an escaped surrogate pair pass alone.
  bool is_writable(const std::string& text) {
    try {
      static_cast<void>(Json(text).dump());
    } catch (const Json::type_error&) {
      return refuse(not_utf8);
    }
    return true;
  }
  bool refuse(std::string reason) {
    refusal = std::move(reason);
    return false;
  }
  std::string path() const {
    std::string path;
    for (const auto& [value, key] : open_)
      path +=
          (path.empty() ? "" : ".") + (value->is_object() ? excerpt(key) : std::to_string(value->size() - 1));
    return path;
  }

  std::vector<Container> open_;
  std::size_t values_ = 0;
};

/// Throws what the builder refuses, and returns any other error.
rapidjson::ParseResult build(const std::string& text, const std::string& origin, Builder& builder) {
  constexpr unsigned as_people_type = rapidjson::kParseCommentsFlag | rapidjson::kParseTrailingCommasFlag;
  std::string lines = text;
  std::ranges::replace(lines, '\r', '\n');  // either ends a comment
  rapidjson::MemoryStream bytes(lines.data(), lines.size());
  rapidjson::EncodedInputStream<rapidjson::UTF8<>, rapidjson::MemoryStream> source(bytes);
  const rapidjson::ParseResult result =
      rapidjson::Reader().Parse<as_people_type | rapidjson::kParseNumbersAsStringsFlag>(source, builder);
  if (!builder.refusal.empty()) fail_in_text(text, result.Offset(), origin, builder.refusal);
  return result;
}

/// The slips that people make most are told from the text at the error.
std::string cause_of(const rapidjson::ParseResult& error, std::string_view text) {
  const std::string_view rest = text.substr(std::min(error.Offset(), text.size()));
  const rapidjson::ParseErrorCode code = error.Code();
  if (code == rapidjson::kParseErrorNumberTooBig) return too_large;
  if (code == rapidjson::kParseErrorUnspecificSyntaxError)
    return rest.empty() ? "a comment is never closed" : "comments start with // or /*";
  std::string cause = lower_case(rapidjson::GetParseError_En(code));
  cause.pop_back();
  if (rest.starts_with("'") || rest.starts_with("\u201C"))
    return cause + "; strings take straight double quotes";
  if (rest.starts_with("\u00A0")) return cause + "; this is a non-breaking space, so type a plain one";
  if (rest.starts_with("\u2212")) return cause + "; type a minus sign as -";
  if (rest.starts_with("#")) return cause + "; comments start with //";
  if (rest.starts_with("\\")) return cause + "; write a path with / or \\\\";
  if (code == rapidjson::kParseErrorObjectMissName && rest.find_first_of("0123456789") == 0)
    return cause + "; numbers take a decimal point, not a comma";
  if (code == rapidjson::kParseErrorValueInvalid)
    return cause + "; write a finite number, true or false, or quote the text";
  return cause;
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
  const std::string text = to_utf8(std::move(bytes), origin);
  if (text.find_first_not_of(" \t\r\n") == std::string::npos) throw BadInput(origin + ": the file is empty");
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos)
    fail_in_text(text, zero, origin, "a zero byte; save the file as UTF-8 text");
  Builder builder;
  const rapidjson::ParseResult result = build(text, origin, builder);
  if (result.IsError()) fail_in_text(text, result.Offset(), origin, cause_of(result, text));
  return std::move(builder.document);
}

Json detail::parse_json_if_well_formed(const std::string& text, const std::string& origin) {
  Builder builder;
  return build(text, origin, builder).IsError() ? Json(Json::value_t::discarded)
                                                : std::move(builder.document);
}

Json read_json_file(const std::filesystem::path& file) { return parse_json(read_bytes(file), file.string()); }

}  // namespace semipic
