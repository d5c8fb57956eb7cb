// The keys for what acts on the plasma from outside.
#include <fmt/format.h>

#include <algorithm>

#include "lib/case/keys.hpp"

namespace semipic::detail {
namespace {

Json text_or_value(const Profile& given) { return given.uniform() ? Json(given.value) : Json(given.text); }

Value<Profile> steady() {
  return {[](const Input& input, Profile& value) { value = profile_of(input.profile()); }, text_or_value,
          profile().schema};
}

Value<Profiles> timed_vector() {
  const Value<Profile> timed{
      [](const Input& input, Profile& value) { value = profile_of(input.timed_profile()); }, text_or_value,
      number().schema};
  return fixed_list<Profiles>(
      timed.stating({{"description", "A formula here may use x, y, z and t."}}).named("timed_profile"));
}

Value<std::optional<Profiles>> beyond_faces() {
  const Value<Profiles> given = timed_vector();
  return {[=](const Input& input, std::optional<Profiles>& value) {
            value.reset();
            if (!input.json().is_null()) given.read(input, value.emplace());
          },
          [=](const std::optional<Profiles>& value) { return value ? given.write(*value) : Json(); },
          any_of({{"type", "null"}}, given.schema)};
}

/// A uniform field stays three numbers, which a step adds without a mesh of its own.
Value<Problem> external_b() {
  const Value<Profiles> given = fixed_list<Profiles>(steady());
  const auto read = [=](const Input& input, Problem& problem) {
    Profiles& field = problem.outside.b_external;
    given.read(input, field);
    if (!std::ranges::all_of(field, &Profile::uniform)) return;
    problem.b_external = field({});
    field = {};
  };
  const auto write = [=](const Problem& problem) {
    const Profiles& field = problem.outside.b_external;
    return field.zero() ? triple(number()).write(problem.b_external) : given.write(field);
  };
  return {read, write, given.schema};
}

template <class V>
Key<Case> outside_key(std::string_view name, const Value<V>& value, std::string_view help,
                      V Surroundings::*member) {
  return key(name, value, help, &Case::problem, &Problem::outside, member);
}

}  // namespace

Keys<Case> outside_field_keys() {
  using S = Surroundings;
  const auto not_negative = [](const Input& input, Profile& sigma) {
    if (sigma.value < 0) input.fail(fmt::format("must not be negative, but is {}", sigma.value));
  };
  return {
      key("B_external", external_b(), "Static, and felt by particles only.", &Case::problem),
      outside_key("J_external", timed_vector(), "A density of 1 moving at c is 1/(4 pi).", &S::j_external),
      outside_key("E_outside", beyond_faces(), "Beyond open faces; by default the initial E there.",
                  &S::e_outside),
      outside_key("B_outside", beyond_faces(), "Beyond open faces; by default the initial B there.",
                  &S::b_outside),
      outside_key("admittance", number(0), "Open faces absorb waves of this refractive index.",
                  &S::admittance),
      outside_key("conductivity", steady().then(not_negative).stating({{"minimum", 0}}),
                  "The rate at which a layer damps the departure of E from its initial value.",
                  &S::conductivity),
  };
}

Key<Case> absorber_key() {
  return outside_key("absorber", steady(), "Particles are removed wherever it is not 0.",
                     &Surroundings::absorber);
}

}  // namespace semipic::detail
