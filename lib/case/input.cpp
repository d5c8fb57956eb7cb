// Typed, range-checked access to JSON values.
#include "lib/case/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

std::string describe(const Json& json) {
  if (json.is_array()) return fmt::format("a list of {}", json.size());
  if (json.is_object()) return "an object";
  return excerpt(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace

bool Input::is_text() const { return json_->is_string(); }
bool Input::is_list() const { return json_->is_array(); }
bool Input::is_object() const { return json_->is_object(); }
bool Input::is_word(std::string_view word) const { return json_->is_string() && this->word() == word; }

Formula Input::profile() const {
  if (json_->is_number()) return {json_->get<double>(), {}, {}, {}, path_};
  if (!json_->is_string()) expected("a number or a formula");
  const Constants none;
  return compile_formula(text(), constants_ != nullptr ? *constants_ : none, path_);
}

Formula Input::random_profile() const {
  if (!json_->is_string()) return profile();
  const Constants none;
  return compile_random_formula(text(), constants_ != nullptr ? *constants_ : none, path_);
}

Formula Input::timed_profile() const {
  if (!json_->is_string()) return profile();
  const Constants none;
  return compile_timed_formula(text(), constants_ != nullptr ? *constants_ : none, path_);
}

double Input::number() const {
  const Formula formula = profile();
  if (!formula.uniform()) fail("x, y and z may be used only in a profile, and this is a single number");
  return formula.value;
}

double Input::number(double least, double most) const {
  const double value = number();
  if (value < least && std::isinf(most)) fail(fmt::format("must be at least {}, but is {}", least, value));
  if (value < least || value > most)
    fail(fmt::format("must be from {} to {}, but is {}", least, most, value));
  return value;
}

double Input::positive_number() const {
  const double value = number();
  if (value <= 0) fail(fmt::format("must be positive, but is {}", value));
  return value;
}

std::int64_t Input::integer(std::int64_t least, std::int64_t most) const {
  constexpr double largest_exact = 0x1p53;
  constexpr double formula_round_off = 1e-14;  // so that "0.3/0.1" counts as 3
  const double value = number();
  const double whole = std::round(value);
  if (std::abs(value - whole) > (json_->is_string() ? formula_round_off * std::abs(whole) : 0)) {
    fail(fmt::format("must be a whole number, but is {}", value));
  }
  if (whole < static_cast<double>(least)) fail(fmt::format("must be at least {}, but is {}", least, whole));
  // Beyond 2^53 only an integer in the file is exact.
  const bool exact = json_->is_number_unsigned() && json_->get<std::uint64_t>() <= std::uint64_t{INT64_MAX};
  if (exact && json_->get<std::int64_t>() <= most) return json_->get<std::int64_t>();
  const double limit = std::min(static_cast<double>(most), largest_exact);
  if (whole > limit) fail(fmt::format("must be at most {:.0f}, but is {}", limit, whole));
  return static_cast<std::int64_t>(whole);
}

Real3 Input::vector() const {
  const std::vector<Input> items = list(3);
  return {items[0].number(), items[1].number(), items[2].number()};
}

Int3 Input::counts(int least, int most) const {
  const std::vector<Input> items = list(3);
  return {items[0].count(least, most), items[1].count(least, most), items[2].count(least, most)};
}

bool Input::boolean() const {
  if (!json_->is_boolean()) expected("true or false");
  return json_->get<bool>();
}

std::string Input::text() const {
  if (!json_->is_string()) expected("a string");
  return json_->get<std::string>();
}

std::string Input::word() const { return lower_case(text()); }

std::size_t Input::one_of(const Names& names) const {
  const std::string given = word();
  const auto found =
      std::find_if(names.begin(), names.end(), [&](auto name) { return lower_case(name) == given; });
  if (found == names.end())
    fail(fmt::format("unknown name {}; {}", describe(*json_), suggestion(given, names)));
  return found - names.begin();
}

std::vector<Input> Input::list() const {
  if (!is_list()) expected("a list");
  std::vector<Input> items;
  items.reserve(json_->size());
  for (const Json& item : *json_) items.push_back(child(item, std::to_string(items.size())));
  return items;
}

std::vector<Input> Input::list(std::size_t size) const {
  if (!is_list() || json_->size() != size) expected(fmt::format("a list of {} values", size));
  return list();
}

std::vector<std::pair<std::string, Input>> Input::members() const {
  if (!is_object()) expected("an object");
  std::vector<std::pair<std::string, Input>> members;
  for (auto member = json_->begin(); member != json_->end(); ++member) {
    members.emplace_back(member.key(), child(member.value(), member.key()));
  }
  return members;
}

InputObject Input::object(const Names& keys) const {
  for (const auto& [key, value] : members()) {
    if (std::find(keys.begin(), keys.end(), key) == keys.end()) {
      value.fail("unknown key; " + suggestion(key, keys));
    }
  }
  return InputObject(*this);
}

void Input::fail(const std::string& reason) const {
  throw BadInput(fmt::format("{}: {}", path_.empty() ? "the top level of the file" : path_, reason));
}

void Input::expected(const std::string& what) const {
  fail(fmt::format("expected {}, but found {}", what, describe(*json_)));
}

std::string Input::path_of(std::string_view key) const {
  return path_.empty() ? excerpt(key) : path_ + '.' + excerpt(key);
}

std::optional<Input> InputObject::find(std::string_view key) const {
  const auto member = input_.json().find(std::string(key));
  if (member == input_.json().end()) return std::nullopt;
  return input_.child(*member, key);
}

Input InputObject::at(std::string_view key) const {
  if (auto member = find(key)) return *member;
  throw BadInput(input_.path_of(key) + ": this required key is missing");
}

void InputObject::refuse(const Names& keys, const std::string& reason) const {
  for (const std::string_view key : keys) {
    if (const auto member = find(key)) member->fail("does not apply, since " + reason);
  }
}

}  // namespace semipic
