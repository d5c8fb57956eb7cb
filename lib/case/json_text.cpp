#include "lib/case/json_text.hpp"

#include <fmt/format.h>
#include <rapidjson/encodedstream.h>
#include <rapidjson/stringbuffer.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "lib/case/json_file.hpp"
#include "lib/core/error.hpp"

namespace semipic {

std::string to_utf8(std::string bytes, const std::string& origin) {
  rapidjson::MemoryStream raw(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> source(raw);
  if (source.GetType() == rapidjson::kUTF8) return bytes;
  rapidjson::StringBuffer text;
  bool whole = true;
  while (whole && source.Peek() != 0)
    whole = rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(source, text);
  const std::string_view converted(text.GetString(), text.GetSize());
  if (!whole || raw.Tell() < bytes.size() || bytes.size() % 2 != 0)
    fail_in_text(converted, converted.size(), origin, "broken UTF-16; save the file as UTF-8");
  return std::string(converted);
}

void screen_json(std::string& text, const std::string& origin) {
  if (const Json document = detail::parse_json_if_well_formed(text, origin); !document.is_discarded())
    text = document.dump();
}

void fail_in_text(std::string_view text, std::size_t offset, const std::string& origin,
                  const std::string& cause) {
  const std::string_view before = text.substr(0, offset);
  const auto line = 1 + std::count(before.begin(), before.end(), '\n');
  const std::size_t line_start = line == 1 ? 0 : before.rfind('\n') + 1;
  throw BadInput(
      fmt::format("{}: line {}, column {}: {}", origin, line, before.size() - line_start + 1, cause));
}

}  // namespace semipic
