#include "experiments/app/verify/scenario.hpp"

#include "experiments/app/verify/random_state.hpp"
#include "lib/load/inflow.hpp"

namespace semipic::verify {
namespace {

using Ends = std::array<Boundary, 2>;
constexpr Ends ring{Boundary::periodic, Boundary::periodic};
constexpr Ends pec{Boundary::pec, Boundary::pec};
constexpr Ends pmc{Boundary::pmc, Boundary::pmc};
constexpr Ends pec_pmc{Boundary::pec, Boundary::pmc};
constexpr Ends pmc_pec{Boundary::pmc, Boundary::pec};
constexpr Ends open{Boundary::open, Boundary::open};
constexpr Ends open_pec{Boundary::open, Boundary::pec};
constexpr Ends pmc_open{Boundary::pmc, Boundary::open};

/// What a design has besides its faces.
enum Around : unsigned { waves_beyond = 1, antenna = 2, layer = 4, body = 8, magnet = 16, ring_beam = 32 };

constexpr Scheme centred{Scheme::MagneticField::centred, Scheme::Gauss::displace};
constexpr Scheme filtered{Scheme::MagneticField::filtered, Scheme::Gauss::displace};

constexpr Scheme relativistic{Scheme::MagneticField::centred, Scheme::Gauss::off, true};
constexpr Scheme relativistic_flow{Scheme::MagneticField::centred, Scheme::Gauss::displace, true};

struct Design {
  const char* name;
  Int3 cells;
  std::array<Ends, 3> boundaries{ring, ring, ring};
  Smoothing smoothing;
  double dt = 0.25;
  double theta = 0.5;
  int species = 3;
  Recipe recipe;
  bool self_exchange = false;
  int absorbed_species = 0;  ///< the first so many
  Scheme scheme = {};
  unsigned around = 0;
};

/// The crowds lie on both sides of the sizes of tiles, SIMD packs, warps and wavefronts.
std::vector<Design> designs() {
  return {
      {.name = "mixed",
       .cells = {7, 5, 3},
       .boundaries = {ring, pec_pmc, ring},
       .recipe = {.crowds = {33, 291, 64, 17}, .empty_species = 1, .fast_travel = 2.5}},
      {.name = "periodic",
       .cells = {7, 5, 3},
       .smoothing = {.stencil = 27, .passes = 1},
       .species = 2,
       .recipe = {.crowds = {32, 65, 129, 8}, .fast_travel = 9}},
      {.name = "closed",
       .cells = {4, 3, 2},
       .boundaries = {pmc_pec, pec, pmc},
       .smoothing = {.stencil = 7, .passes = 2, .alpha = 0.4},
       .theta = 0.7,
       .recipe = {.crowds = {31, 63}, .empty_species = 0, .fast_travel = 9}},
      {.name = "exchange",
       .cells = {5, 4, 2},
       .boundaries = {ring, ring, pmc_pec},
       .smoothing = {.stencil = 27, .passes = 2},
       .species = 2,
       .recipe = {.crowds = {33, 16}, .fast_travel = 6},
       .self_exchange = true},
      {.name = "plane",
       .cells = {11, 6, 1},
       .boundaries = {pec, ring, ring},
       .smoothing = {.stencil = 7, .passes = 1},
       .dt = 0.6,
       .recipe = {.crowds = {33, 128}, .empty_species = 2, .fast_travel = 2.5}},
      {.name = "line",
       .cells = {13, 1, 1},
       .theta = 1,
       .species = 1,
       .recipe = {.most_per_cell = 12, .crowds = {1031, 33}, .travel = 0.1, .fast_travel = 30}},
      {.name = "thin",
       .cells = {1, 2, 9},
       .boundaries = {pec_pmc, ring, pmc},
       .smoothing = {.stencil = 27, .passes = 1},
       .species = 4,
       .recipe = {.crowds = {33}, .fast_travel = 5}},
      {.name = "vacuum", .cells = {5, 3, 2}, .boundaries = {pec, ring, pmc_pec}, .dt = 0.6, .species = 0},
      // Longer than a warp and than a tile, with room around the plasma for the solve to leave out.
      {.name = "cloud",
       .cells = {37, 18, 2},
       .boundaries = {pmc_pec, ring, ring},
       .smoothing = {.stencil = 7, .passes = 4, .alpha = 0.3},
       .species = 2,
       .recipe = {.crowds = {33}, .first_cell = {27, 7, 0}, .end_cell = {33, 10, 2}}},
      {.name = "absorbing",
       .cells = {5, 4, 3},
       .boundaries = {pec_pmc, ring, pmc},
       .theta = 0.6,
       .recipe = {.crowds = {70, 33, 40}, .fast_travel = 7},
       .self_exchange = true,
       .absorbed_species = 2},
      // An ignorable axis between two that are not.
      {.name = "slice",
       .cells = {19, 1, 4},
       .boundaries = {ring, ring, pec_pmc},
       .species = 2,
       .recipe = {.crowds = {300, 33}, .fast_travel = 2.5}},
      // Cells that several warps share.
      {.name = "column",
       .cells = {1, 3, 1},
       .species = 2,
       .recipe = {.crowds = {4100, 2300}, .travel = 0.1, .fast_travel = 2.5}},
      // The scheme for flows, with two kinds of electron.
      {.name = "flow",
       .cells = {5, 4, 3},
       .boundaries = {pec_pmc, ring, pmc_pec},
       .smoothing = {.stencil = 7, .passes = 3, .alpha = 0.4},
       .species = 5,
       .recipe = {.most_per_cell = 3, .crowds = {70, 33, 600}, .empty_species = 2, .fast_travel = 2.5},
       .self_exchange = true,
       .scheme = filtered},
      {.name = "flow_slice",
       .cells = {9, 1, 2},
       .boundaries = {pec, ring, ring},
       .smoothing = {.stencil = 27, .passes = 3},
       .theta = 0.6,
       .species = 2,
       .recipe = {.crowds = {1100, 33}, .fast_travel = 2.5},
       .absorbed_species = 1,
       .scheme = centred},
      {.name = "flow_line",
       .cells = {1, 1, 7},
       .smoothing = {.stencil = 7, .passes = 8},
       .species = 2,
       .recipe = {.most_per_cell = 40, .crowds = {2100, 130}, .fast_travel = 2.5},
       .scheme = filtered},
      // Open faces that meet each other and both kinds of wall.
      {.name = "open",
       .cells = {5, 4, 3},
       .boundaries = {open, open_pec, pmc_open},
       .smoothing = {.stencil = 27, .passes = 1},
       .theta = 0.6,
       .recipe = {.crowds = {70, 33}, .fast_travel = 7},
       .absorbed_species = 1,
       .scheme = centred,
       .around = waves_beyond | antenna | layer | body | magnet},
      {.name = "open_slice",
       .cells = {9, 1, 5},
       .boundaries = {ring, ring, open},
       .species = 2,
       .recipe = {.crowds = {300, 33}, .fast_travel = 2.5},
       .self_exchange = true,
       .around = body | magnet | ring_beam},
      {.name = "open_plane",
       .cells = {6, 7, 1},
       .boundaries = {pmc_open, open, ring},
       .smoothing = {.stencil = 7, .passes = 3, .alpha = 0.4},
       .dt = 0.6,
       .species = 2,
       .recipe = {.crowds = {33}, .empty_species = 1, .fast_travel = 2.5},
       .scheme = filtered,
       .around = layer},
      {.name = "driven",
       .cells = {4, 3, 2},
       .species = 2,
       .recipe = {.crowds = {33}, .fast_travel = 2.5},
       .around = antenna | layer | body},
      // Lorentz factors up to 40, in fields whose kicks are as large as m c.
      {.name = "hot",
       .cells = {5, 4, 3},
       .boundaries = {pec_pmc, ring, ring},
       .smoothing = {.stencil = 27, .passes = 1},
       .dt = 0.6,
       .species = 4,
       .recipe =
           {.crowds = {70, 33, 291}, .empty_species = 2, .travel = 2, .fast_travel = 40, .e_field = 0.3},
       .self_exchange = true,
       .scheme = relativistic},
      {.name = "hot_open",
       .cells = {9, 1, 4},
       .boundaries = {open_pec, ring, open},
       .smoothing = {.stencil = 7, .passes = 3, .alpha = 0.4},
       .theta = 0.6,
       .species = 2,
       .recipe = {.crowds = {300, 33}, .travel = 1, .fast_travel = 9, .e_field = 0.3},
       .absorbed_species = 1,
       .scheme = relativistic_flow,
       .around = antenna | body | magnet | ring_beam},
      {.name = "hot_line",
       .cells = {1, 5, 1},
       .dt = 1.5,
       .species = 2,
       .recipe = {.most_per_cell = 40, .crowds = {2100, 130}, .travel = 2, .fast_travel = 30, .e_field = 0.1},
       .scheme = {.relativistic = true}},
      // Cells past number 1024 and bins past number 65536 hold particles, and the fast ones wrap round to the
      // first.
      {.name = "wide",
       .cells = {34, 1, 31},
       .species = 63,
       .recipe = {.most_per_cell = 1, .crowds = {33}, .fast_travel = 2.5, .first_cell = {29, 0, 29}}},
  };
}

Formula formula_of(const char* text) { return compile_timed_formula(text, {}, "verify"); }

Profiles profiles_of(const char* x, const char* y, const char* z) {
  return {{profile_of(formula_of(x)), profile_of(formula_of(y)), profile_of(formula_of(z))}};
}

Surroundings surroundings_of(unsigned around) {
  Surroundings outside;
  if ((around & waves_beyond) != 0) {
    outside.e_outside = profiles_of("0.05*sin(3*y-t)", "0.04*cos(2*z+x-2*t)", "-0.03");
    outside.b_outside = profiles_of("0.6*z", "0.3+t", "sin(x+y)");
    outside.admittance = 2.5;
  }
  if ((around & antenna) != 0)
    outside.j_external = profiles_of("0.02*sin(4*x+t)", "0.01*y*z", "0.03*cos(3*t)");
  if ((around & layer) != 0) outside.conductivity = profile_of(formula_of("x > 0.7 ? 3*x + y : 0"));
  // A ball, and a foil that is thinner than a cell.
  if ((around & body) != 0)
    outside.absorber =
        profile_of(formula_of("(x-0.3)^2 + (y-0.2)^2 + (z-0.5)^2 < 0.12 || abs(x+0.1*z-1.1) < 0.02"));
  if ((around & magnet) != 0) outside.b_external = profiles_of("0.4*y", "1/(1+x^2)", "-0.7");
  return outside;
}

/// A warm flow, a cold one that varies over the faces and enters only some, and a species that is not fed.
std::optional<Inflow> inflow_for(const Problem& problem, std::uint64_t seed, unsigned around) {
  Case setup{.problem = problem, .seed = seed};
  setup.species = {{.particles_per_cell = 5,
                    .density = formula_of("1 + x"),
                    .drift = {{formula_of("0.3"), formula_of("-0.2"), formula_of("0.1*x")}},
                    .thermal_speed = {formula_of("0.2"), formula_of("0.5"), formula_of("0.3")}},
                   {.particles_per_cell = 3,
                    .density = formula_of("x + y > 0.4"),
                    .drift = {{formula_of("-0.4"), formula_of("0.3*x"), formula_of("1.7")}}}};
  if (problem.scheme.relativistic) {
    setup.species[0].thermal_speed.fill(formula_of("0.3 + x"));
    setup.species[0].drift = {{formula_of("0.6"), formula_of("-0.5"), formula_of("0.1*x")}};
    setup.species[1].drift = {{formula_of("-0.4"), formula_of("0.1*x"), formula_of("0.8")}};
  }
  if ((around & ring_beam) != 0) {
    SpeciesSetup& beam = setup.species[1];
    beam.kappa = 2;
    beam.thermal_speed.fill(formula_of("0.1"));
    beam.velocity[0] = compile_random_formula("0.1*cos(2*pi*u1)", {}, "verify");
    beam.velocity[2] = compile_random_formula("0.1*sin(2*pi*u1) - 0.6 + 0.01*x*n2", {}, "verify");
  }
  setup.species.resize(problem.species.size());
  return inflow_of(setup);
}

Problem problem_of(const Design& design, Shape shape) {
  std::vector<Species> species{
      {"electrons", -12}, {"ions", 1}, {"alphas", 0.5}, {"positrons", 12}, {"beam", -9}};
  for (int s = static_cast<int>(species.size()); s < design.species; ++s)
    species.push_back({"species_" + std::to_string(s), (s % 2 == 0 ? 0.02 : -0.02) * s});
  for (int s = 0; s < design.absorbed_species; ++s) species[s].at_walls = AtWalls::absorb;
  const Int3 n = design.cells;
  return {.grid = {n, {0.31 * n.x, 0.23 * n.y, 0.37 * n.z}, design.boundaries},
          .dt = design.dt,
          .theta = design.theta,
          .shape = shape,
          .smoothing = design.smoothing,
          .b_external = {0.3, -0.2, 0.5},
          .species = {species.begin(), species.begin() + design.species},
          .scheme = design.scheme,
          .outside = surroundings_of(design.around)};
}

}  // namespace

std::vector<Scenario> awkward_scenarios(Shape shape, std::uint64_t seed) {
  std::vector<Scenario> scenarios;
  for (Design design : designs()) {
    Problem problem = problem_of(design, shape);
    problem.outside.inflow = inflow_for(problem, seed, design.around);
    design.recipe.seed = 100 * seed + scenarios.size();
    scenarios.push_back({.name = design.name,
                         .problem = problem,
                         .state = random_state(problem, design.recipe),
                         .principal = scenarios.empty(),
                         .self_exchange = design.self_exchange,
                         .wide = product(design.cells) * design.species > 1 << 16});
  }
  return scenarios;
}

}  // namespace semipic::verify
