// The `diagnostics` list of a case: what all items share, and the choice of each one's type among the
// format's own and a registry's.
#include <fmt/format.h>

#include <algorithm>

#include "lib/case/diagnostic_types.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

using namespace detail;
using Entries = std::vector<DiagnosticEntry>;
using Types = std::vector<DiagnosticType>;

constexpr std::int64_t most_values_per_row = 1 << 22;
constexpr std::size_t longest_name = 100;

Keys<DiagnosticRequest> make_common_keys() {
  using R = DiagnosticRequest;
  // Listed steps replace the regular ones, unless `every` is named too.
  const auto irregular = [](const Input& /*input*/, R& request) { request.every = 0; };
  Key<R> steps = key("steps", list_of(step_count()), "", &R::steps);
  steps.value = steps.value.then(irregular);
  return {
      key("name", plain_name(longest_name), "Of its file; the type by default.", &R::name),
      steps.written_if([](const R& request) { return !request.steps.empty(); }),
      key("every", step_count(), "", &R::every),
      key("until", step_count(), "", &R::last_step).written_if([](const R& request) {
        return request.last_step >= 0;
      }),
      key("digits", count(1, 17), "", &R::digits).written_if([](const R& request) {
        return request.digits > 0;
      }),
  };
}

const Keys<DiagnosticRequest>& common_keys() {
  static const Keys<DiagnosticRequest> keys = make_common_keys();
  return keys;
}

/// An entry reads its keys itself, so here they only have names. A program that had a type of its own named
/// `tracks` or `work` before these were built in keeps it.
Types all_types(const Problem& problem, const Entries& entries) {
  Types types = standard_diagnostics(problem);
  std::erase_if(types, [&](const DiagnosticType& type) {
    return (type.name == "tracks" || type.name == "work") &&
           std::ranges::count(entries, type.name, &DiagnosticEntry::name) > 0;
  });
  for (const DiagnosticEntry& entry : entries) {
    if (!is_plain_name(entry.name) || std::ranges::count(types, entry.name, &DiagnosticType::name) > 0) {
      throw Failure("the registry's diagnostic \"" + entry.name +
                    "\" needs a name of its own, in letters, digits and _");
    }
    DiagnosticType& type = types.emplace_back(DiagnosticType{entry.name, entry.summary, {entry.name}});
    for (const std::string& name : entry.keys) type.keys.push_back({name, {{}, {}, Json::object()}});
  }
  return types;
}

Names type_names(const Types& types) {
  Names names;
  for (const DiagnosticType& type : types) names.push_back(type.name);
  return names;
}

/// Each name once.
Keys<DiagnosticRequest> own_keys_of_all(const Types& types) {
  Keys<DiagnosticRequest> keys;
  for (const DiagnosticType& type : types) {
    for (const auto& key : type.keys) {
      const auto known = std::ranges::find(keys, key.name, &Key<DiagnosticRequest>::name);
      if (known == keys.end()) {
        keys.push_back(key);
      } else if (known->value.schema != key.value.schema) {
        known->value.schema = any_of(known->value.schema, key.value.schema);
      }
    }
  }
  return keys;
}

void read_entry(const DiagnosticEntry& entry, const InputObject& given, const Problem& problem,
                DiagnosticRequest& request) {
  request.recipe = entry.read(given, problem);
  if (!request.recipe.make) throw Failure("the registry's diagnostic " + entry.name + " gave no `make`");
  Json keys{{"type", entry.name}};
  for (const std::string& name : entry.keys) {
    if (const auto value = given.find(name)) keys[name] = value->json();
  }
  request.entry_keys = keys.dump();
}

/// `foreign` holds the own keys of all the types.
DiagnosticRequest read_request(const Input& item, const Problem& problem, const Types& types, Names foreign,
                               const Entries& entries) {
  const Keys<DiagnosticRequest>& common = common_keys();
  Names names = names_of(common);
  names.insert(names.begin(), "type");
  names.insert(names.end(), foreign.begin(), foreign.end());
  const InputObject given = item.object(names);
  const DiagnosticType& type = types[given.at("type").one_of(type_names(types))];
  for (const auto& key : type.keys) std::erase(foreign, key.name);
  given.refuse(foreign, fmt::format("the type is {}", type.name));

  DiagnosticRequest request = type.blank;
  read_keys(common, given, request);
  if (const auto entry = std::ranges::find(entries, type.name, &DiagnosticEntry::name);
      entry != entries.end()) {
    read_entry(*entry, given, problem, request);
  } else {
    read_keys(type.keys, given, request);
  }
  if (auto& tracks = request.tracks) {
    if (tracks->ids.empty() == (tracks->count == 0)) item.fail("give either `ids` or `count`");
    tracks->path = item.path();
  }
  if (const double values = row_length(request, problem); values > most_values_per_row) {
    item.fail(
        fmt::format("a row would hold {:.3g} values, and the limit is {}; ask for fewer, or use snapshots",
                    values, most_values_per_row));
  }
  return request;
}

Json write_requests(const Case& setup) {
  Json list = Json::array();
  if (setup.diagnostics.empty()) return list;
  const Types types = standard_diagnostics(setup.problem);
  for (const DiagnosticRequest& request : setup.diagnostics) {
    Json item =
        request.recipe.make ? Json::parse(request.entry_keys) : Json{{"type", standard_type_of(request)}};
    if (!request.recipe.make) {
      write_keys(std::ranges::find(types, standard_type_of(request), &DiagnosticType::name)->keys, request,
                 item);
    }
    write_keys(common_keys(), request, item);
    list.push_back(std::move(item));
  }
  return list;
}

Json item_schema(const Entries& entries) {
  const Problem any;
  const Types types = all_types(any, entries);
  Json schema{{"type", "object"}, {"additionalProperties", false}};
  add_property(schema, "type", {{"enum", type_names(types)}}, true, {});
  for (const auto& keys : {common_keys(), own_keys_of_all(types)}) {
    for (const auto& key : keys) add_property(schema, key.name, key.value.schema, false, {});
  }
  return Value<DiagnosticRequest>{{}, {}, schema}.named("diagnostic").schema;
}

}  // namespace

Value<Case> detail::diagnostics_list(const Entries& entries) {
  return {[](const Input& /*input*/, Case& /*setup*/) {}, write_requests, list_schema(item_schema(entries))};
}

std::vector<DiagnosticRequest> parse_diagnostics(const Input& list, const Problem& problem,
                                                 const Entries& entries) {
  const Types types = all_types(problem, entries);
  const Names own_keys = names_of(own_keys_of_all(types));
  std::vector<DiagnosticRequest> requests;
  for (const Input& item : list.list()) {
    DiagnosticRequest request = read_request(item, problem, types, own_keys, entries);
    for (const DiagnosticRequest& earlier : requests) {
      // Some file systems ignore case.
      if (lower_case(earlier.name) == lower_case(request.name)) {
        item.fail(fmt::format("another diagnostic is named \"{}\"; give each its own `name`", earlier.name));
      }
    }
    requests.push_back(std::move(request));
  }
  return requests;
}

std::vector<Offer> list_diagnostics(const Entries& diagnostics) {
  const Problem any;
  std::vector<Offer> offers;
  for (const DiagnosticType& type : all_types(any, diagnostics)) {
    offers.push_back({std::string(type.name), std::string(type.summary)});
  }
  return offers;
}

}  // namespace semipic
