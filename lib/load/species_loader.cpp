// Sorts a box's cells into empty, smooth and rough ones, and fills the last two kinds.
#include "lib/load/species_loader.hpp"

#include <algorithm>
#include <cmath>
#include <exception>
#include <numbers>

namespace semipic {
namespace {

Sign sign_of(int entry) { return entry < LocalPlasma::drift ? Sign::non_negative : Sign::any; }

/// Each species has its own stretch of ids, with one for every particle that it could have.
std::uint64_t first_id_of(const Case& setup, int species) {
  const auto cells = static_cast<std::uint64_t>(product(setup.problem.grid.cells));
  std::uint64_t id = 0;
  for (int earlier = 0; earlier < species; ++earlier) {
    const SpeciesSetup& other = setup.species[earlier];
    id += other.listed ? other.listed->size() : cells * other.particles_per_cell;
  }
  return id;
}

FirstHalfStep half_step_of(const Problem& problem) {
  return {particle_box(problem.grid, problem.shape), 0.5 * cells_per_speed(problem)};
}

ParticleRecipe recipe_of(const Case& setup, int species) {
  const Problem& problem = setup.problem;
  const SpeciesSetup& own = setup.species[species];
  const int source = own.positions_from.value_or(species);
  const Loading placement = setup.species[source].loading;
  ParticleRecipe recipe{half_step_of(problem), species, own.particles_per_cell, first_id_of(setup, species)};
  recipe.charge_per_density =
      std::copysign(problem.grid.cell_volume() / (4 * std::numbers::pi * recipe.per_cell),
                    problem.species[species].charge_to_mass);
  recipe.positions = {setup.seed, static_cast<std::uint64_t>(source)};
  if (placement != Loading::random) {
    recipe.per_site = placement == Loading::quiet ? 2 : 1;
    recipe.lattice = make_lattice(problem.grid, (recipe.per_cell - 1) / recipe.per_site + 1);
  }
  recipe.velocities = {setup.seed, static_cast<std::uint64_t>(species)};
  recipe.warm = own.warm();
  return recipe;
}

/// Evaluates a species' formulas on one thread.
class ExactPlasma {
 public:
  explicit ExactPlasma(const std::array<const Formula*, LocalPlasma::flow>& formulas) : formulas_(formulas) {
    for (const Formula* formula : formulas) evaluators_.emplace_back(*formula);
  }

  double operator()(int entry, const Real3& position) {
    const double value = evaluators_[entry](position);
    if (!std::isfinite(value) || (value < 0 && sign_of(entry) == Sign::non_negative)) {
      refuse_value(*formulas_[entry], value, position);
    }
    return value;
  }

 private:
  std::array<const Formula*, LocalPlasma::flow> formulas_;
  std::vector<Evaluator> evaluators_;
};

Real3 position_of(const Grid& grid, Int3 cell, const Real3& offset) {
  const Real3 spacing = grid.spacing();
  return {(cell.x + offset.x) * spacing.x, (cell.y + offset.y) * spacing.y, (cell.z + offset.z) * spacing.z};
}

}  // namespace

std::vector<ParticleRecord> listed_records(const Case& setup, int species) {
  const FirstHalfStep half_step = half_step_of(setup.problem);
  const Real3 spacing = setup.problem.grid.spacing();
  std::uint64_t id = first_id_of(setup, species);
  std::vector<ParticleRecord> records;
  for (const ListedParticle& listed : *setup.species[species].listed) {
    ParticleRecord record{{}, species, {}, listed.velocity, listed.charge, id++};
    for (int axis = 0; axis < 3; ++axis) {
      const double in_cells = listed.position[axis] / spacing[axis];
      record.cell[axis] = static_cast<int>(in_cells);
      record.offset[axis] = in_cells - record.cell[axis];
    }
    half_step.apply(record);
    records.push_back(record);
  }
  return records;
}

SpeciesLoader::SpeciesLoader(const Case& setup, int species, Executor& exec)
    : exec_(&exec),
      grid_(setup.problem.grid),
      formulas_{&setup.species[species].density},
      flow_(setup, species),
      recipe_(recipe_of(setup, species)),
      device_samples_(exec, 0),
      device_cells_(exec, 0) {
  const SpeciesSetup& own = setup.species[species];
  for (int axis = 0; axis < 3; ++axis) {
    formulas_[LocalPlasma::thermal_speed + axis] = &own.thermal_speed[axis];
    formulas_[LocalPlasma::drift + axis] = &own.drift.formulas[axis];
  }
  if (own.loading == Loading::quiet && own.warm()) {
    constexpr int velocities_in_all_sets = 1 << 16;
    recipe_.quiet_sets = std::max(velocities_in_all_sets / recipe_.per_cell, 1);
    for (int set = 0; set < recipe_.quiet_sets; ++set) {
      const Real3 shift = recipe_.velocities.uniform(set, Draw::quiet_shift);
      for (const Real3& v : quiet_velocities(recipe_.per_cell, recipe_.lattice, shift)) quiet_.push_back(v);
    }
    device_quiet_ = Array<Real3>(exec, quiet_);
    recipe_.quiet = quiet_.data();
  }
}

std::size_t SpeciesLoader::generate(const CellRange& cells, ParticleRecord* records) {
  const Sampled sampled = sample(cells);
  std::vector<Int3> smooth;
  std::vector<Int3> rough;
  for_each_point_by_row(cells.count(), [&](Int3 cell) {
    if (sampled.formulas[LocalPlasma::density].filled(cell) == 0) return;
    const bool any_rough = std::any_of(sampled.formulas.begin(), sampled.formulas.end(),
                                       [&](const CellProfile& profile) { return profile.rough(cell); });
    (any_rough ? rough : smooth).push_back(cell);
  });
  const std::size_t count = smooth.empty() ? 0 : fill_smooth(sampled, smooth, records);
  return count + (rough.empty() ? 0 : fill_rough(sampled, rough, records + count));
}

const Samples& SpeciesLoader::Sampled::operator[](int entry) const {
  return entry < LocalPlasma::flow ? formulas[entry].samples() : flow[entry - LocalPlasma::flow];
}

SpeciesLoader::Sampled SpeciesLoader::sample(const CellRange& cells) const {
  std::vector<CellProfile> profiles;
  for (int entry = 0; entry < LocalPlasma::flow; ++entry) {
    profiles.emplace_back(*formulas_[entry], sign_of(entry), grid_, cells);
  }
  return {cells.first(), std::move(profiles), flow_.sample(gauss_points(grid_, cells))};
}

std::size_t SpeciesLoader::fill_smooth(const Sampled& sampled, const std::vector<Int3>& cells,
                                       ParticleRecord* records) {
  std::size_t size = 0;
  for (int entry = 0; entry < LocalPlasma::size; ++entry) size += sampled[entry].values.size();
  device_samples_.reserve(size);
  PlasmaView plasma{sampled.first, {}};
  double* next = device_samples_.data();
  for (int entry = 0; entry < LocalPlasma::size; ++entry) {
    const std::vector<double>& values = sampled[entry].values;
    plasma.profiles[entry] = view_of(sampled[entry], next);
    if (plasma.profiles[entry].values != nullptr)
      exec_->copy(next, values.data(), values.size() * sizeof(double));
    next += values.size();
  }
  device_cells_.reserve(cells.size());
  device_cells_.upload(cells);
  ParticleRecipe recipe = recipe_;
  recipe.quiet = device_quiet_.data();
  kernels<LoadKernels>(*exec_).fill_cells(*exec_, recipe, plasma, device_cells_.data(), cells.size(),
                                          records);
  return cells.size() * recipe.per_cell;
}

std::size_t SpeciesLoader::fill_rough(const Sampled& sampled, const std::vector<Int3>& cells,
                                      ParticleRecord* records) const {
  PlasmaView interpolated{sampled.first, {}};
  for (int entry = 0; entry < LocalPlasma::size; ++entry) {
    interpolated.profiles[entry] = view_of(sampled[entry], sampled[entry].values.data());
  }
  const auto make = [&](ExactPlasma& exact, Int3 local, int in_cell) {
    const Int3 cell = sampled.first + local;
    const Real3 offset = recipe_.offset_of(cell, in_cell);
    LocalPlasma plasma = interpolated(local, offset);
    for (int entry = 0; entry < LocalPlasma::flow; ++entry) {
      if (sampled.formulas[entry].rough(local))
        plasma.values[entry] = exact(entry, position_of(grid_, cell, offset));
    }
    return recipe_.make(cell, in_cell, offset, plasma);
  };
  std::vector<ParticleRecord> made(cells.size() * recipe_.per_cell);
  std::exception_ptr error;
#pragma omp parallel
  {
    ExactPlasma exact(formulas_);
#pragma omp for schedule(static)
    for (std::size_t i = 0; i < made.size(); ++i) {
      try {
        made[i] = make(exact, cells[i / recipe_.per_cell], static_cast<int>(i % recipe_.per_cell));
      } catch (...) {
#pragma omp critical
        error = std::current_exception();
      }
    }
  }
  if (error) std::rethrow_exception(error);
  std::erase_if(made, [](const ParticleRecord& particle) { return particle.charge == 0; });
  if (!made.empty()) exec_->copy(records, made.data(), made.size() * sizeof(ParticleRecord));
  return made.size();
}

}  // namespace semipic
