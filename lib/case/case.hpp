// A case file as plain data: the problem, its initial state, how to run it and what to write.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "lib/case/formula.hpp"
#include "lib/case/json_file.hpp"
#include "lib/core/choice.hpp"
#include "lib/core/offer.hpp"
#include "lib/core/problem.hpp"
#include "lib/diagnostics/request.hpp"

namespace semipic {

/// cosine * cos(k.x + phase) + sine * sin(k.x + phase), with k = 2 pi n / length.
struct FourierMode {
  Real3 n;
  Real3 cosine, sine;
  double phase = 0;
};

/// Three formulas plus a sum of modes.
struct VectorProfile {
  std::array<Formula, 3> formulas;
  std::vector<FourierMode> modes;
};

struct FieldSetup {
  VectorProfile e, b;
  VectorProfile a;           ///< its discrete curl is added to B
  bool from_charge = false;  ///< E gains the gradient with which it obeys Gauss's law
};

enum class Loading { random, lattice, quiet };

struct ListedParticle {
  Real3 position;  ///< at t = 0
  Real3 velocity;
  double charge = 0;
};

struct SpeciesSetup {
  int particles_per_cell = 0;  ///< 0 if the particles are listed
  Formula density{1};          ///< |charge density| in e n0
  VectorProfile drift;
  /// The drift also carries this share of the current curl B / (4 pi).
  double ampere_share = 0;
  std::array<Formula, 3> thermal_speed;
  Loading loading = Loading::random;
  /// The index of the species whose positions it takes, which itself takes no other's.
  std::optional<int> positions_from;
  std::optional<std::vector<ListedParticle>> listed;
  double kappa = 0;                 ///< 0 for a Maxwellian
  std::array<Formula, 3> velocity;  ///< added to the drift; they may use random draws

  bool has_velocity() const { return !velocity[0].zero() || !velocity[1].zero() || !velocity[2].zero(); }
  bool warm() const {
    return !thermal_speed[0].zero() || !thermal_speed[1].zero() || !thermal_speed[2].zero();
  }
};

enum class ExtraMesh { total_current, j_dot_e, heat_flux };

/// Which particle has a mass of 1, in what is printed and in the SI factors.
enum class Units { ion, electron };

/// An interval of 0 means never.
struct OutputSetup {
  std::int64_t history_every = 1;
  std::int64_t fields_every = 0;
  std::int64_t particles_every = 0;
  std::int64_t checkpoint_every = 0;
  int checkpoints_kept = 2;
  bool timeline = false;
  Int3 field_stride{1, 1, 1};
  std::int64_t particle_stride = 1;  ///< snapshots keep the ids that it divides
  bool moments = true;
  double reference_density = 1e6;  ///< n0 in m^-3, which only sets the SI factors of the snapshots
  bool convergence = false;
  std::vector<std::int64_t> systems_at;  ///< steps whose field system is exported
  std::optional<int> writers;            ///< of snapshots and checkpoints; empty is one on each node
  int average_steps = 1;
  std::vector<ExtraMesh> extra_meshes;
  // What the particles of a snapshot are limited to.
  std::vector<std::string> particle_species;  ///< empty is all
  BoxRegion particle_region;
  ValueRange particle_energy;  ///< kinetic, per mass
};

/// What is taken from an `initial_state`.
struct InitialParts {
  std::optional<std::int64_t> step;  ///< empty is the file's only one
  bool fields = true;
  bool particles = true;
};

struct Guards {
  /// The largest relative change of the energy. Empty is `auto`, and infinity is `off`.
  std::optional<double> energy_drift;
};

struct Case {
  std::string name = "case";
  Constants constants;
  Problem problem;
  std::int64_t steps = 0;
  double wall_limit_seconds = 0;  ///< 0: none
  FieldSetup fields;
  std::vector<SpeciesSetup> species;  ///< in the order of `problem.species`
  /// An openPMD snapshot that replaces `fields` and the loading of `species`. Absolute, or empty.
  std::filesystem::path initial_state;
  Choice choice;
  std::vector<std::string> automatic;  ///< the paths in `choice` that were left to `auto`
  OutputSetup output;
  std::vector<DiagnosticRequest> diagnostics;
  Guards guards;
  std::uint64_t seed = 1;
  InitialParts initial_parts;
  /// The constants that went into single numbers, which a resolved case holds in the place of their formulas.
  std::vector<std::string> fixed_constants;
  Units units = Units::ion;

  bool fields_from_file() const { return !initial_state.empty() && initial_parts.fields; }
  bool particles_from_file() const { return !initial_state.empty() && initial_parts.particles; }
};

/// Throws BadInput with the key's path. Paths in the case are relative to `folder`. The profiles' values are
/// checked later, by `survey_case`. `diagnostics` are a registry's.
Case parse_case(const Json& document, const std::filesystem::path& folder = {},
                const std::vector<DiagnosticEntry>& diagnostics = {});
/// Reads the file, applies each `PATH=VALUE`, and parses the result.
Case read_case(const std::filesystem::path& file, const std::vector<std::string>& overrides = {},
               const std::vector<DiagnosticEntry>& diagnostics = {});
/// With every default filled in and every uniform formula evaluated. It parses to the same case.
Json resolved_json(const Case& setup);
/// The JSON Schema of a case file.
Json case_schema(const std::vector<DiagnosticEntry>& diagnostics = {});
/// The types of diagnostic that a case may name: the file format's own, and then `diagnostics`.
std::vector<Offer> list_diagnostics(const std::vector<DiagnosticEntry>& diagnostics = {});

}  // namespace semipic
