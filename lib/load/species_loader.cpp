// Sorts a box's cells into empty, smooth and rough ones, and fills the last two kinds.
#include "lib/load/species_loader.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "lib/exec/counting.hpp"
#include "lib/load/speed_limit.hpp"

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
  FirstHalfStep half_step{particle_box(problem.grid, problem.shape), 0.5 * cells_per_speed(problem)};
  half_step.box.law = {problem.scheme.relativistic};
  return half_step;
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
  recipe.kappa = own.kappa;
  return recipe;
}

}  // namespace

std::vector<ParticleRecord> listed_records(const Case& setup, int species) {
  const FirstHalfStep half_step = half_step_of(setup.problem);
  const Real3 spacing = setup.problem.grid.spacing();
  std::uint64_t id = first_id_of(setup, species);
  std::vector<ParticleRecord> records;
  for (const ListedParticle& listed : *setup.species[species].listed) {
    ParticleRecord record{{}, species, {}, half_step.box.law.stored(listed.velocity), listed.charge, id++};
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
      device_cells_(exec, 0),
      entries_(exec, 0),
      places_(exec, 0) {
  const SpeciesSetup& own = setup.species[species];
  for (int axis = 0; axis < 3; ++axis) {
    formulas_[LocalPlasma::thermal_speed + axis] = &own.thermal_speed[axis];
    formulas_[LocalPlasma::drift + axis] = &own.drift.formulas[axis];
    formulas_[LocalPlasma::flow + axis] = &own.velocity[axis];
  }
  if (setup.problem.scheme.relativistic) {
    name_ = setup.problem.species[species].name;
    has_velocity_ = own.has_velocity();
    too_fast_ = Array<int>(exec, std::vector<int>(1));
    recipe_.too_fast = too_fast_.data();
  }
  if (own.loading == Loading::quiet && own.warm()) {
    constexpr int velocities_in_all_sets = 1 << 16;
    recipe_.quiet_sets = std::max(velocities_in_all_sets / recipe_.per_cell, 1);
    std::vector<Real3> quiet;
    for (int set = 0; set < recipe_.quiet_sets; ++set) {
      const Real3 shift = recipe_.velocities.uniform(set, Draw::quiet_shift);
      for (const Real3& v : quiet_velocities(recipe_.per_cell, recipe_.lattice, shift)) quiet.push_back(v);
    }
    device_quiet_ = Array<Real3>(exec, quiet);
    recipe_.quiet = device_quiet_.data();
  }
}

std::size_t SpeciesLoader::generate(const CellRange& cells, ParticleRecord* records) {
  const Sampled sampled = sample(cells);
  std::vector<Int3> smooth;
  std::vector<Int3> rough;
  std::vector<std::uint32_t> rough_entries;
  for_each_point_by_row(cells.count(), [&](Int3 cell) {
    if (sampled.formulas[LocalPlasma::density].filled(cell) == 0) return;
    std::uint32_t entries = 0;
    for (int entry = 0; entry < LocalPlasma::flow; ++entry)
      entries |= sampled.formulas[entry].rough(cell) ? 1U << entry : 0;
    for (int entry = LocalPlasma::flow; entry < LocalPlasma::programs; ++entry)
      entries |= formulas_[entry]->zero() ? 0 : 1U << entry;
    (entries != 0 ? rough : smooth).push_back(cell);
    if (entries != 0) rough_entries.push_back(entries);
  });
  if (smooth.empty() && rough.empty()) return 0;
  const PlasmaView plasma = upload(sampled);
  std::size_t count = fill_smooth(plasma, smooth, records);
  if (!rough.empty()) count += fill_rough(plasma, rough, rough_entries, records + count);
  if (too_fast_.size() > 0 && too_fast_.download().front() != 0) detail::refuse_drift(name_, has_velocity_);
  return count;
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

PlasmaView SpeciesLoader::upload(const Sampled& sampled) {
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
  return plasma;
}

std::size_t SpeciesLoader::fill_smooth(const PlasmaView& plasma, const std::vector<Int3>& cells,
                                       ParticleRecord* records) {
  if (cells.empty()) return 0;
  device_cells_.reserve(cells.size());
  device_cells_.upload(cells);
  kernels<LoadKernels>(*exec_).fill_cells(*exec_, recipe_, plasma, device_cells_.data(), cells.size(),
                                          records);
  return cells.size() * recipe_.per_cell;
}

void SpeciesLoader::compile_formulas() {
  std::vector<formula::Instruction> code;
  for (int entry = 0; entry < LocalPlasma::programs; ++entry) {
    const formula::Program program = formula::program_of(*formulas_[entry]);
    code.insert(code.end(), program.code.begin(), program.code.end());
    rough_.starts[entry + 1] = static_cast<int>(code.size());
    rough_.depth = std::max(rough_.depth, program.depth);
  }
  constexpr std::size_t stacks_per_processor = 512;
  rough_.stack_count = stacks_per_processor * (exec_->on_gpu() ? exec_->processors() : 2);
  code_ = Array<formula::Instruction>(*exec_, code);
  stacks_ = Array<double>(*exec_, rough_.stack_count * rough_.depth);
  bad_ = Array<BadValue>(*exec_, std::vector<BadValue>(1));
  rough_.spacing = grid_.spacing();
  rough_.code = code_.data();
  rough_.stacks = stacks_.data();
  rough_.bad = bad_.data();
}

std::size_t SpeciesLoader::fill_rough(const PlasmaView& plasma, const std::vector<Int3>& cells,
                                      const std::vector<std::uint32_t>& entries, ParticleRecord* records) {
  if (code_.size() == 0) compile_formulas();
  const std::size_t most = cells.size() * recipe_.per_cell;
  device_cells_.reserve(cells.size());
  device_cells_.upload(cells);
  entries_.reserve(entries.size());
  entries_.upload(entries);
  places_.reserve(most + 1);
  rough_.cells = device_cells_.data();
  rough_.entries = entries_.data();
  rough_.count = cells.size();

  const LoadKernels& table = kernels<LoadKernels>(*exec_);
  table.find_charged(*exec_, recipe_, plasma, rough_, places_.data());
  exec_->zero(places_.data() + most, sizeof(std::uint32_t));
  kernels<Counting>(*exec_).exclusive_scan(*exec_, places_.data(), most + 1, places_.data());
  table.fill_rough_cells(*exec_, recipe_, plasma, rough_, places_.data(), records);
  if (const BadValue bad = bad_.download().front(); bad.count > 0)
    refuse_value(*formulas_[bad.entry], bad.value, bad.position);
  return places_.download(most, 1).front();
}

}  // namespace semipic
