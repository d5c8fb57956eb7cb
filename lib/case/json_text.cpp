// One pass over the text that follows strings, comments and brackets. Syntax errors are left to the parser.
#include "lib/case/json_text.hpp"

#include <fmt/format.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <nlohmann/json.hpp>
#include <set>
#include <vector>

#include "lib/case/json_file.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

class Screen {
 public:
  Screen(std::string& text, const std::string& origin) : text_(text), origin_(origin) {}

  void run() {
    at_ = text_.find('\0');
    if (at_ != std::string::npos) fail("a zero byte; save the file as UTF-8 text");
    for (at_ = 0; at_ < text_.size(); ++at_) {
      const char c = text_[at_];
      if (c == ' ' || c == '\n' || c == '\r' || c == '\t' || (c == '/' && skip_comment())) continue;
      const std::size_t token = at_;
      take(c);
      before_previous_ = previous_ == std::string::npos ? ' ' : text_[previous_];
      previous_ = token;
    }
  }

 private:
  struct Container {
    bool is_object = false;
    std::size_t index = 0;
    std::string key;
    std::set<std::string> keys;
  };

  void take(char c) {
    if (c == '"') {
      skip_string();
    } else if (c == '{' || c == '[') {
      if (open_.size() == most_nesting) fail(fmt::format("nested deeper than the limit of {}", most_nesting));
      open_.push_back({c == '{'});
    } else if (open_.empty()) {
      return;
    } else if (c == '}' || c == ']') {
      blank_trailing_comma();
      open_.pop_back();
    } else if (c == ',') {
      ++open_.back().index;
      if (++values_ > most_values) fail(fmt::format("more than the limit of {} values", most_values));
    } else if (c == ':' && open_.back().is_object && text_[previous_] == '"') {
      note_key();
    }
  }

  bool skip_comment() {
    const char kind = text_[at_ + 1];
    if (kind == '/') at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
    if (kind == '*') {
      const std::size_t end = text_.find("*/", at_ + 2);
      if (end == std::string::npos) fail("this comment is never closed");
      at_ = end + 1;
    }
    return kind == '/' || kind == '*';
  }

  void skip_string() {
    const std::size_t start = at_++;
    while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    last_string_ = std::string_view(text_).substr(start, at_ + 1 - start);
  }

  void blank_trailing_comma() {
    const bool follows_value = std::string_view("[{,:").find(before_previous_) == std::string_view::npos;
    if (text_[previous_] == ',' && follows_value) text_[previous_] = ' ';
  }

  void note_key() {
    const Json key = Json::parse(last_string_, nullptr, false);
    if (!key.is_string()) return;
    Container& object = open_.back();
    object.key = key.get<std::string>();
    if (!object.keys.insert(object.key).second) fail(path() + " is repeated (duplicate key); give it once");
    if (object.keys.size() > most_keys_in_object) {
      fail(fmt::format("more than the limit of {} keys in one object", most_keys_in_object));
    }
  }

  std::string path() const {
    std::string path;
    for (const Container& container : open_) {
      if (!path.empty()) path += '.';
      path += container.is_object ? excerpt(container.key) : std::to_string(container.index);
    }
    return path;
  }

  [[noreturn]] void fail(const std::string& cause) const { fail_in_text(text_, at_, origin_, cause); }

  std::string& text_;
  const std::string& origin_;
  std::size_t at_ = 0;
  std::size_t previous_ = std::string::npos;  ///< where the last token began
  char before_previous_ = ' ';                ///< the first character of the token before that
  std::string_view last_string_;
  std::size_t values_ = 0;
  std::vector<Container> open_;
};

}  // namespace

std::string to_utf8(std::string bytes, const std::string& origin) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return bytes;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw BadInput(origin + ": this system cannot convert UTF-16; save the file as UTF-8");
  }
  std::string text(bytes.size() / 2 * 3, ' ');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  if (unread > 0) fail_in_text(text, text.size(), origin, "broken UTF-16; save the file as UTF-8");
  return text;
}

void screen_json(std::string& text, const std::string& origin) { Screen(text, origin).run(); }

void fail_in_text(std::string_view text, std::size_t offset, const std::string& origin,
                  const std::string& cause) {
  const std::string_view before = text.substr(0, offset);
  const auto line = 1 + std::count(before.begin(), before.end(), '\n');
  const std::size_t line_start = line == 1 ? 0 : before.rfind('\n') + 1;
  throw BadInput(
      fmt::format("{}: line {}, column {}: {}", origin, line, before.size() - line_start + 1, cause));
}

}  // namespace semipic
