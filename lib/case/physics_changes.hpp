// What a resumed run may not change in its input.
#pragma once

#include <string>
#include <vector>

#include "lib/case/json_file.hpp"

namespace semipic {

/// A phrase for each of the first few keys at which the physics of two resolved cases differs.
std::vector<std::string> physics_changes(Json was, Json now);

}  // namespace semipic
