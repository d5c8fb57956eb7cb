// How a case file is described. Each section is one list of keys, and that list is the parser, the writer of
// run.json's input, and the JSON Schema, by which a resume is judged too (physics_changes.cpp).
//
//   key("passes", count(0, 1000), "Applications of the filter.", &Smoothing::passes)
//
// The default is the member's own. A resumed run may not change a key unless it is marked `resumable`.
#pragma once

#include <functional>
#include <limits>
#include <nlohmann/json.hpp>

#include "lib/case/case_sections.hpp"

namespace semipic::detail {

/// A kind of value: how it is read into a V, how a V is written, and what the file may hold.
template <class V>
struct Value {
  std::function<void(const Input&, V&)> read;
  std::function<Json(const V&)> write;  ///< null leaves the key out
  Json schema;

  /// With a rule that is applied once the value has been read.
  Value then(std::function<void(const Input&, V&)> rule) const {
    const auto both = [first = read, rule](const Input& input, V& value) {
      first(input, value);
      rule(input, value);
    };
    return {both, write, schema};
  }
  /// With further words of JSON Schema, for what such a rule enforces.
  Value stating(const Json& words) const {
    Value stated = *this;
    stated.schema.update(words);
    return stated;
  }
  /// Filed under the schema's `$defs`, for a kind that several keys share.
  Value named(const std::string& name) const {
    return {read, write, {{"$ref", "#/$defs/" + name}, {"$defs", {{name, schema}}}}};
  }
};

template <class T>
struct Key {
  std::string_view name;
  Value<T> value;
  bool is_required = false;
  bool has_default = true;

  Key required() const { return {name, value, true, false}; }
  /// For a key whose absence means something else than a value.
  Key without_default() const { return {name, value, false, false}; }
  Key resumable() const { return {name, value.stating({{"resumable", true}}), is_required, has_default}; }
  Key written_if(std::function<bool(const T&)> applies) const {
    Key key = *this;
    key.value.write = [write = value.write, applies](const T& all) {
      return applies(all) ? write(all) : Json();
    };
    return key;
  }
};

/// A key that reads and writes the whole of its section's struct.
template <class T>
Key<T> key(std::string_view name, const Value<T>& value, std::string_view help) {
  return {name, help.empty() ? value : value.stating({{"description", help}})};
}

/// A key for the member that a path of member pointers leads to.
template <class V, class T, class First, class... Rest>
Key<T> key(std::string_view name, const Value<V>& value, std::string_view help, First T::*first,
           Rest... rest) {
  const auto read = [=, inner = value.read](const Input& input, T& all) {
    inner(input, ((all.*first).*....*rest));
  };
  const auto write = [=, inner = value.write](const T& all) { return inner(((all.*first).*....*rest)); };
  return key(name, Value<T>{read, write, value.schema}, help);
}

template <class T>
using Keys = std::vector<Key<T>>;

template <class T>
Names names_of(const Keys<T>& keys) {
  Names names;
  for (const Key<T>& key : keys) names.push_back(key.name);
  return names;
}

/// In the order of the list, so a key may rely on those before it.
template <class T>
void read_keys(const Keys<T>& keys, const InputObject& given, T& all) {
  for (const Key<T>& key : keys) {
    if (key.is_required || given.find(key.name)) key.value.read(given.at(key.name), all);
  }
}

template <class T>
void write_keys(const Keys<T>& keys, const T& all, Json& object) {
  // An object that grows copies its members, and listed particles can be many.
  object.get_ref<Json::object_t&>().reserve(object.size() + keys.size());
  for (const Key<T>& key : keys) {
    if (Json value = key.value.write(all); !value.is_null()) object[std::string(key.name)] = std::move(value);
  }
}

void add_property(Json& schema, std::string_view name, Json rule, bool required, const Json& fallback);

/// An object with these keys and no others. `rules` checks what joins several of them.
template <class T>
Value<T> section(const Keys<T>& keys, std::function<void(const InputObject&, T&)> rules = {}) {
  Json schema{{"type", "object"}, {"additionalProperties", false}};
  for (const Key<T>& key : keys) {
    add_property(schema, key.name, key.value.schema, key.is_required,
                 key.has_default ? key.value.write(T{}) : Json());
  }
  const auto read = [keys, rules](const Input& input, T& all) {
    const InputObject given = input.object(names_of(keys));
    read_keys(keys, given, all);
    if (rules) rules(given, all);
  };
  const auto write = [keys](const T& all) {
    Json object = Json::object();
    write_keys(keys, all, object);
    return object;
  };
  return {read, write, schema};
}

inline constexpr double unbounded = std::numeric_limits<double>::infinity();

/// A number, or a formula in the constants.
Value<double> number(double least = -unbounded, double most = unbounded);
Value<double> positive();
Value<int> count(int least, int most = std::numeric_limits<int>::max());
Value<std::int64_t> step_count(std::int64_t least = 0);
Value<bool> boolean();
Value<std::string> text();
/// Text in lower case, which is checked later against a registry.
Value<std::string> word();
/// Letters, digits and _.
Value<std::string> plain_name(std::size_t longest);
/// A formula that may use x, y and z.
Value<Formula> profile();
/// Three profiles, or an object with `profile` and `modes`.
Value<VectorProfile> vector_profile();

/// Two numbers, the lower first.
Value<ValueRange> value_range();
/// An object with such a range for x, y or z.
Value<BoxRegion> box_region();
/// Refuses a region that misses the box.
void check_overlap(const Input& input, const BoxRegion& region, const Grid& grid);
/// The indices among `names`, whose case matters, of a list of different words.
std::vector<int> parse_choices(const Input& list, const Names& names);
Names species_names(const Problem& problem);

/// A word that stands for the value of its place in `names`.
template <class Enum>
Value<Enum> one_of(const Names& names) {
  return {[=](const Input& input, Enum& value) { value = static_cast<Enum>(input.one_of(names)); },
          [=](const Enum& value) { return Json(names[static_cast<std::size_t>(value)]); },
          {{"enum", names}}};
}

Json list_schema(const Json& item, std::size_t size = 0);
Json any_of(const Json& first, const Json& second);

/// A list of `size` items, in anything that can be indexed.
template <class Items, int size = 3, class V>
Value<Items> fixed_list(const Value<V>& item) {
  const auto read = [read_item = item.read](const Input& input, Items& items) {
    const std::vector<Input> given = input.list(size);
    for (int i = 0; i < size; ++i) read_item(given[i], items[i]);
  };
  const auto write = [write_item = item.write](const Items& items) {
    Json list = Json::array();
    for (int i = 0; i < size; ++i) list.push_back(write_item(items[i]));
    return list;
  };
  return {read, write, list_schema(item.schema, size)};
}

template <class V>
Value<Vec3<V>> triple(const Value<V>& item) {
  return fixed_list<Vec3<V>>(item);
}

/// The same list, or one item for all its places.
template <class Items, int size = 3, class V>
Value<Items> one_or_each(const Value<V>& item) {
  const Value<Items> each = fixed_list<Items, size>(item);
  const auto read = [read_item = item.read, read_each = each.read](const Input& input, Items& items) {
    if (input.is_list()) return read_each(input, items);
    for (int i = 0; i < size; ++i) read_item(input, items[i]);
  };
  return {read, each.write, any_of(item.schema, each.schema)};
}

template <class V>
Value<std::vector<V>> list_of(const Value<V>& item) {
  const auto read = [read_item = item.read](const Input& input, std::vector<V>& items) {
    items.clear();
    for (const Input& given : input.list()) read_item(given, items.emplace_back());
  };
  const auto write = [write_item = item.write](const std::vector<V>& items) {
    Json list = Json::array();
    for (const V& value : items) list.push_back(write_item(value));
    return list;
  };
  return {read, write, list_schema(item.schema)};
}

/// Empty stands for the word "auto".
template <class V>
Value<std::optional<V>> or_auto(const Value<V>& named) {
  const auto read = [inner = named.read](const Input& input, std::optional<V>& value) {
    value.reset();
    if (!input.is_word("auto")) inner(input, value.emplace());
  };
  const auto write = [inner = named.write](const std::optional<V>& value) {
    return value ? inner(*value) : Json("auto");
  };
  return {read, write, any_of({{"const", "auto"}}, named.schema)};
}

// The larger sections, each in a file of its own.

/// `strategy`, `solver` and `parallel`.
Keys<Case> choice_keys();
/// The keys of `fields` that act all through a run, and `absorber`.
Keys<Case> outside_field_keys();
Key<Case> absorber_key();
/// It needs the grid and `initial_state`.
Value<Case> species_list();
/// It reads nothing: `parse_diagnostics` does, once the rest is known.
Value<Case> diagnostics_list(const std::vector<DiagnosticEntry>& entries);
/// The keys of the object form of a vector profile.
Keys<VectorProfile> vector_profile_keys();

}  // namespace semipic::detail
