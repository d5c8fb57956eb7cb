// The plain kinds of value, and profiles.
#include "lib/case/keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/case/spelling.hpp"

namespace semipic {
namespace detail {
namespace {

/// Wherever a number may stand, so may a formula.
Json numeric_schema(const char* name, const char* type) {
  const Json formula{{"type", "string"}, {"minLength", 1}, {"maxLength", most_formula_characters}};
  return Value<double>{{}, {}, any_of({{"type", type}}, formula)}.named(name).schema;
}

template <class V, class Read>
Value<V> plain(const Read& read, const Json& schema) {
  return {[read](const Input& input, V& value) { value = std::invoke(read, input); },
          [](const V& value) { return Json(value); }, schema};
}

Value<FourierMode> mode() {
  const Value<Real3> vector = triple(number()).named("vector");
  const auto needs_amplitude = [](const Input& input, FourierMode& /*mode*/) {
    if (!input.json().contains("cos") && !input.json().contains("sin")) {
      input.fail("a mode needs an amplitude, in \"cos\" or \"sin\"");
    }
  };
  return section<FourierMode>({
                                  key("n", vector, "k = 2 pi n / length.", &FourierMode::n).required(),
                                  key("cos", vector, "", &FourierMode::cosine),
                                  key("sin", vector, "", &FourierMode::sine),
                                  key("phase", number(), "", &FourierMode::phase),
                              })
      .then(needs_amplitude)
      .named("mode");
}

Value<std::array<Formula, 3>> formulas() { return fixed_list<std::array<Formula, 3>>(profile()); }

}  // namespace

void add_property(Json& schema, std::string_view name, Json rule, bool required, const Json& fallback) {
  // A section's defaults stand with its own keys.
  if (!fallback.is_null() && !rule.contains("properties")) rule["default"] = fallback;
  if (required) schema["required"].push_back(name);
  schema["properties"][std::string(name)] = std::move(rule);
}

Json list_schema(const Json& item, std::size_t size) {
  Json schema{{"type", "array"}, {"items", item}};
  if (size > 0) schema.update({{"minItems", size}, {"maxItems", size}});
  return schema;
}

Json any_of(const Json& first, const Json& second) { return {{"anyOf", Json::array({first, second})}}; }

Value<double> number(double least, double most) {
  Json schema = numeric_schema("number", "number");
  if (std::isfinite(least)) schema["minimum"] = least;
  if (std::isfinite(most)) schema["maximum"] = most;
  return plain<double>([=](const Input& input) { return input.number(least, most); }, schema);
}

Value<double> positive() {
  return plain<double>(&Input::positive_number, number().schema).stating({{"exclusiveMinimum", 0}});
}

Value<int> count(int least, int most) {
  Json schema = numeric_schema("count", "integer");
  schema["minimum"] = least;
  if (most < std::numeric_limits<int>::max()) schema["maximum"] = most;
  return plain<int>([=](const Input& input) { return input.count(least, most); }, schema);
}

Value<std::int64_t> step_count(std::int64_t least) {
  return plain<std::int64_t>([=](const Input& input) { return input.integer(least, most_steps); },
                             count(static_cast<int>(least)).schema);
}

Value<bool> boolean() { return plain<bool>(&Input::boolean, {{"type", "boolean"}}); }
Value<std::string> text() { return plain<std::string>(&Input::text, {{"type", "string"}}); }
Value<std::string> word() { return plain<std::string>(&Input::word, {{"type", "string"}}); }

Value<std::string> plain_name(std::size_t longest) {
  return text()
      .then([=](const Input& input, std::string& name) {
        if (is_plain_name(name) && name.size() <= longest) return;
        input.expected(fmt::format("a name of up to {} letters, digits and _", longest));
      })
      .stating({{"pattern", "^[A-Za-z0-9_]+$"}, {"maxLength", longest}});
}

Value<Formula> profile() {
  return Value<Formula>{
      [](const Input& input, Formula& formula) { formula = input.profile(); },
      [](const Formula& formula) { return formula.uniform() ? Json(formula.value) : Json(formula.text); },
      number().schema}
      .stating({{"description", "A formula here may use x, y and z."}})
      .named("profile");
}

Value<ValueRange> value_range() {
  constexpr double largest = 1e100;
  const auto read = [](const Input& input, ValueRange& range) {
    const std::vector<Input> ends = input.list(2);
    range = {ends[0].number(-largest, largest), ends[1].number(-largest, largest)};
    if (!(range.low < range.high)) input.fail("the first end must lie below the second");
  };
  const auto write = [](const ValueRange& range) {
    return range.is_limited() ? Json::array({range.low, range.high}) : Json();
  };
  return {read, write, list_schema(number().schema, 2)};
}

Value<BoxRegion> box_region() {
  const Value<ValueRange> range = value_range();
  Value<BoxRegion> region =
      section<BoxRegion>({key("x", range, "", &BoxRegion::x), key("y", range, "", &BoxRegion::y),
                          key("z", range, "", &BoxRegion::z)});
  region.write = [inner = region.write](const BoxRegion& value) {
    return value.is_limited() ? inner(value) : Json();
  };
  return region.named("region");
}

void check_overlap(const Input& input, const BoxRegion& region, const Grid& grid) {
  const std::array ranges{region.x, region.y, region.z};
  for (int axis = 0; axis < 3; ++axis) {
    if (ranges[axis].high > 0 && ranges[axis].low < grid.length[axis]) continue;
    input.fail(fmt::format("lies outside the box, which runs from 0 to {} along {}", grid.length[axis],
                           axis_names[axis]));
  }
}

std::vector<int> parse_choices(const Input& list, const Names& names) {
  const std::vector<Input> items = list.list();
  if (items.empty()) list.fail("the list is empty");
  std::vector<int> chosen;
  for (const Input& item : items) {
    const std::string word = item.text();
    const int index = static_cast<int>(std::ranges::find(names, word) - names.begin());
    if (index == std::ssize(names)) {
      item.fail(fmt::format("\"{}\" is unknown; {}", excerpt(word),
                            names.empty() ? "the case has no species" : suggestion(word, names)));
    }
    if (std::ranges::count(chosen, index) > 0) item.fail(fmt::format("\"{}\" is listed twice", word));
    chosen.push_back(index);
  }
  return chosen;
}

Names species_names(const Problem& problem) {
  Names names;
  for (const Species& one : problem.species) names.push_back(one.name);
  return names;
}

Keys<VectorProfile> vector_profile_keys() {
  return {key("profile", formulas(), "", &VectorProfile::formulas),
          key("modes", list_of(mode()), "Plane waves that are added to it.", &VectorProfile::modes)};
}

Value<VectorProfile> vector_profile() {
  const auto list = formulas();
  const auto object = section(vector_profile_keys());
  return {[=](const Input& input, VectorProfile& value) {
            input.is_object() ? object.read(input, value) : list.read(input, value.formulas);
          },
          [=](const VectorProfile& value) {
            return value.modes.empty() ? list.write(value.formulas) : object.write(value);
          },
          any_of(list.schema, object.schema)};
}

}  // namespace detail

std::array<Formula, 3> parse_formulas(const Input& input) {
  std::array<Formula, 3> formulas;
  detail::formulas().read(input, formulas);
  return formulas;
}

VectorProfile parse_vector_profile(const Input& input, const Names& other_keys) {
  if (!input.is_object()) return {parse_formulas(input), {}};
  const auto keys = detail::vector_profile_keys();
  Names names = names_of(keys);
  names.insert(names.end(), other_keys.begin(), other_keys.end());
  VectorProfile profile;
  read_keys(keys, input.object(names), profile);
  return profile;
}

}  // namespace semipic
