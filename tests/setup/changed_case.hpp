// A small neutral plasma, for tests to change as `--set` would.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "lib/case/case.hpp"
#include "lib/case/overrides.hpp"

namespace semipic {

using Changes = std::vector<std::string>;

inline const char* const minimal = R"json({"grid": {"cells": [4, 2, 1], "length": [1, 1, 1]},
  "time": {"dt": 0.1, "steps": 1000},
  "species": [{"name": "e", "charge_to_mass": -1, "particles_per_cell": 4},
              {"name": "i", "charge_to_mass": 1, "particles_per_cell": 4}]})json";

inline Case changed(const Changes& changes) {
  Json document = parse_json(minimal, "minimal");
  apply_overrides(document, changes);
  return parse_case(document);
}

}  // namespace semipic
