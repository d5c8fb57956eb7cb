// Changes to a JSON document by dotted path, as `--set` and a matrix's axes make them.
#pragma once

#include <string>
#include <vector>

#include "lib/case/json_file.hpp"

namespace semipic {

/// Creates missing objects on the way. An item of a list is chosen by its index, by its `name`, or with `*`
/// for all. Throws BadInput for a path that leads nowhere.
void set_path(Json& document, const std::string& path, const Json& value);

struct Override {
  std::string path;
  std::string value;
};

/// Splits `PATH=VALUE`.
Override split_override(const std::string& assignment);
/// The text as JSON if it is that, else as a string.
Json override_value(const Override& change);
/// Applies each `PATH=VALUE` in turn.
void apply_overrides(Json& document, const std::vector<std::string>& assignments);

}  // namespace semipic
