// The words that a case file uses, and readers for its parts. keys.hpp says how they are described.
#pragma once

#include <array>
#include <string_view>

#include "lib/case/case.hpp"
#include "lib/case/input.hpp"
#include "lib/core/names.hpp"

namespace semipic {

// In the order of their enumerations.
inline constexpr std::array<std::string_view, 3> loading_names{"random", "lattice", "quiet"};
inline constexpr std::array<std::string_view, 15> coordinate_names{
    "x",  "y",  "z",      "r",          "vx",
    "vy", "vz", "vr",     "speed",      "ux",
    "uy", "uz", "energy", "v_parallel", "v_perpendicular"};
inline constexpr std::array<std::string_view, 4> bulk_names{"momentum", "temperature", "width", "work"};

inline constexpr std::int64_t most_steps = std::int64_t{1} << 53;

template <class Enum, std::size_t size>
Enum parse_enum(const Input& input, const std::array<std::string_view, size>& names) {
  return static_cast<Enum>(input.one_of(as_names(names)));
}

/// Evaluates the constants in the order of their dependencies. A cycle is refused by name.
Constants parse_constants(const Input& input);

std::array<Formula, 3> parse_formulas(const Input& input);
/// Three formulas, or an object with `profile`, `modes` and perhaps `other_keys`, which the caller reads.
VectorProfile parse_vector_profile(const Input& input, const Names& other_keys = {});

/// Fills `setup.species` and `setup.problem.species`. The grid and `initial_state` are known.
void parse_species(const Input& input, Case& setup);

std::vector<DiagnosticRequest> parse_diagnostics(const Input& list, const Problem& problem,
                                                 const std::vector<DiagnosticEntry>& entries = {});

/// The `strategy`, `solver` and `parallel` sections of the whole case.
Choice parse_choice(const InputObject& root);

}  // namespace semipic
