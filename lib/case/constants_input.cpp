// The `constants` section: named numbers, which may be formulas in one another in any order.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/case/case_sections.hpp"
#include "lib/case/spelling.hpp"

namespace semipic {
namespace {

constexpr std::size_t most_constants = 1000;
constexpr std::size_t longest_constant_name = 64;

void check_name(const std::string& name, const Input& definition) {
  if (!is_plain_name(name) || (name[0] >= '0' && name[0] <= '9') || name.size() > longest_constant_name) {
    definition.fail(fmt::format("a constant's name is up to {} letters, digits and _, with no digit first",
                                longest_constant_name));
  }
  if (is_reserved_name(name)) definition.fail("formulas already use this name; choose another");
}

class Resolver {
 public:
  explicit Resolver(const Input& input) {
    const auto members = input.members();
    if (members.size() > most_constants) input.fail(fmt::format("more than the limit of {}", most_constants));
    for (const auto& [name, definition] : members) {
      check_name(name, definition);
      pending_.emplace(name, definition);
      values_[name] = 0;  // so that a misspelt name is compared with every constant
    }
  }

  Constants resolve_all() {
    while (!pending_.empty()) resolve(std::string(pending_.begin()->first));
    return values_;
  }

 private:
  void resolve(const std::string& name) {
    const auto entry = pending_.find(name);
    if (entry == pending_.end()) return;
    const Input& definition = entry->second;
    if (const auto start = std::find(chain_.begin(), chain_.end(), name); start != chain_.end()) {
      definition.fail(
          fmt::format("defined in a cycle: {} -> {}", fmt::join(start, chain_.end(), " -> "), name));
    }
    if (definition.is_text()) {
      chain_.push_back(name);
      for (const std::string& used : names_in_formula(definition.text(), definition.path())) resolve(used);
      chain_.pop_back();
    }
    values_[name] = Input(definition.json(), definition.path(), &values_).number();
    pending_.erase(entry);
  }

  std::map<std::string, Input> pending_;
  std::vector<std::string> chain_;  ///< each waits for the next
  Constants values_;
};

}  // namespace

Constants parse_constants(const Input& input) { return Resolver(input).resolve_all(); }

}  // namespace semipic
