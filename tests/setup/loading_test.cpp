// What the loader puts into a state, against the formulas that asked for it.
#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>

#include "lib/load/load.hpp"
#include "lib/load/species_loader.hpp"
#include "lib/load/survey.hpp"
#include "tests/setup/changed_case.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/device.hpp"

namespace semipic {
namespace {

using Records = std::vector<ParticleRecord>;
using std::numbers::pi;

/// So short that the first half step moves nothing.
const std::string no_half_step = "time.dt=1e-300";

Records by_id(Records records) {
  std::sort(records.begin(), records.end(), [](const auto& a, const auto& b) { return a.id < b.id; });
  return records;
}

HostState load(const Case& setup, Backend backend = Backend::cpu, Storage storage = Storage::list) {
  const Context context(setup.problem, backend, Precision::full);
  State state(context.exec(), setup.problem, context.layout(), Precision::full, storage);
  load_state(setup, context, state);
  return {state.fields.e.download(), state.fields.b.download(), by_id(state.particles.download())};
}

Records load_species(const Case& setup, int species = 0) {
  Records records = load(setup).particles;
  std::erase_if(records, [&](const ParticleRecord& p) { return p.species != species; });
  return records;
}

Real3 position(const Case& setup, const ParticleRecord& p) {
  Real3 x;
  for (int axis = 0; axis < 3; ++axis) {
    x[axis] = (p.cell[axis] + p.offset[axis] - cell_shift(setup.problem.shape)) *
              setup.problem.grid.spacing()[axis];
  }
  return x;
}

double density(const Case& setup, const ParticleRecord& p) {
  return std::abs(p.charge) * 4 * pi * setup.species[p.species].particles_per_cell /
         setup.problem.grid.cell_volume();
}

template <class Measure>
double worst(const Records& records, const Measure& error) {
  REQUIRE(!records.empty());
  double largest = 0;
  for (const ParticleRecord& p : records) largest = std::max(largest, std::abs(error(p)));
  return largest;
}

void check_same(const Records& a, const Records& b, double tolerance) {
  REQUIRE(a.size() == b.size());
  const ParticleRecord* other = b.data();
  CHECK(worst(a, [&](const ParticleRecord& p) {
          const ParticleRecord& q = *other++;
          const Real3 dx = vec_cast<double>(p.cell - q.cell) + (p.offset - q.offset);
          const Real3 dv = p.velocity - q.velocity;
          return std::sqrt(dot(dx, dx) + dot(dv, dv)) + std::abs(p.charge / q.charge - 1) +
                 (p.id != q.id ? 1 : 0);
        }) <= tolerance);
}

/// In units of the standard error of independent samples.
double correlation(const std::vector<double>& a, const std::vector<double>& b, std::size_t lag = 0) {
  double sum = 0;
  for (std::size_t i = 0; i + lag < a.size(); ++i) sum += a[i] * b[i + lag];
  return std::abs(sum) / std::sqrt(static_cast<double>(a.size()));
}

const Changes awkward{"grid.cells=[13,7,5]",
                      "species.*.particles_per_cell=33",
                      "species.*.thermal_speed=1.5",
                      "species.0.density=x + y < 1.2 ? 1 + z : 0",
                      "species.1.loading=quiet",
                      R"(species.1.drift=["y",0,"x < 0.3 ? 1 : 0"])",
                      R"(grid.boundaries.y=["pec","pmc"])"};

TEST_CASE("the particles do not depend on the store, the shape or the division of the box") {
  const Case setup = changed(awkward);
  const Records whole = load(setup).particles;
  CHECK(std::adjacent_find(whole.begin(), whole.end(), [](auto& a, auto& b) { return a.id == b.id; }) ==
        whole.end());
  check_same(whole, load(setup, Backend::cpu, Storage::bins).particles, 0);

  const auto exec = make_executor(Backend::cpu);
  Records pieces(whole.size() + 1000);
  std::size_t size = 0;
  for (const int species : {1, 0}) {
    SpeciesLoader loader(setup, species, *exec);
    for (const CellRange& cells : CellRange({}, setup.problem.grid.cells).split(5)) {
      size += loader.generate(cells, pieces.data() + size);
    }
  }
  pieces.resize(size);
  check_same(whole, by_id(pieces), 0);

  Case tsc = setup;
  tsc.problem.shape = Shape::tsc;
  Records shifted = load(tsc, Backend::cpu, Storage::bins).particles;
  for (ParticleRecord& p : shifted) {
    p.offset = p.offset - Real3{0.5, 0.5, 0.5};
    particle_box(setup.problem.grid, Shape::cic).relocate(p);
  }
  check_same(whole, shifted, 1e-13);
}

TEST_CASE("a GPU loads the CPU's particles", "[.][device]") {
  const Backend gpu = test::gpu_or_skip();
  const Case setup = changed(awkward);
  for (const Storage storage : {Storage::list, Storage::bins}) {
    check_same(load(setup).particles, load(setup, gpu, storage).particles, 1e-13);
  }
}

TEST_CASE("random draws are independent across seeds, species, cells and components") {
  constexpr int per_cell = 500;
  std::vector<std::vector<double>> series;
  for (const std::string seed : {"5", "6", "4294967301"}) {
    const Case setup = changed({no_half_step, "seed=" + seed, "species.*.thermal_speed=1",
                                "species.*.particles_per_cell=" + std::to_string(per_cell)});
    const std::size_t first = series.size();
    series.resize(first + 12);
    for (const ParticleRecord& p : load(setup).particles) {
      for (int axis = 0; axis < 3; ++axis) {
        series[first + 6 * p.species + axis].push_back((p.offset[axis] - 0.5) * std::sqrt(12.0));
        series[first + 6 * p.species + 3 + axis].push_back(p.velocity[axis]);
      }
    }
  }
  constexpr double bound = 4.5;  // one chance in 150000 for each of 800 trials
  const std::size_t count = series[0].size();
  std::set<double> distinct;
  for (std::size_t i = 0; i < series.size(); ++i) {
    distinct.insert(series[i].begin(), series[i].end());
    CHECK(correlation(series[i], std::vector<double>(count, 1)) < bound);
    CHECK(correlation(series[i], series[i]) == Approx(std::sqrt(count)).margin(bound * std::sqrt(2)));
    CHECK(correlation(series[i], series[i], 1) < bound);
    CHECK(correlation(series[i], series[i], per_cell) < bound);
    for (std::size_t j = 0; j < i; ++j) CHECK(correlation(series[i], series[j]) < bound);
  }
  CHECK(distinct.size() == series.size() * count);
}

TEST_CASE("smooth profiles are followed within the cell") {
  const Case setup = changed({no_half_step, "grid.cells=[32,8,1]", "species.0.density=1 + 0.1*cos(2*pi*x)",
                              R"j(species.0.drift=["x*y", 0, "sin(2*pi*x)"])j"});
  const Records records = load_species(setup);
  // Linear interpolation from Gauss points errs by at most f'' dx^2 / 12.
  const double bound = std::pow(2 * pi / 32, 2) / 12;
  CHECK(worst(records, [&](auto& p) {
          return density(setup, p) - 1 - 0.1 * cos(2 * pi * position(setup, p).x);
        }) < 0.1 * bound);
  CHECK(worst(records, [&](auto& p) { return p.velocity.z - sin(2 * pi * position(setup, p).x); }) < bound);
  CHECK(worst(records, [&](auto& p) { return p.velocity.x - position(setup, p).x * position(setup, p).y; }) <
        1e-15);
  CHECK(records[0].charge < 0);
}

TEST_CASE("a step is exact, on a face or within a cell") {
  const auto [edge, sites] = GENERATE(table<double, int>({{0.3, 30}, {0.31, 31}, {0.35, 35}, {0.39, 39}}));
  const std::string inside = "(x < " + std::to_string(edge) + ")";
  const Case setup = changed({no_half_step, "grid.cells=[10,1,1]", "species.*.particles_per_cell=10",
                              "species.*.loading=lattice", "species.0.density=" + inside + " ? 1 : 0",
                              "species.1.drift=[\"" + inside + " ? 2 : 1\", 0, 0]"});
  const Records records = load_species(setup);
  CHECK(std::ssize(records) == sites);
  CHECK(worst(records, [&](auto& p) { return density(setup, p) - 1; }) < 1e-15);
  const Records stream = load_species(setup, 1);
  CHECK(std::count_if(stream.begin(), stream.end(), [](auto& p) { return p.velocity.x == 2; }) == sites);
  CHECK(std::count_if(stream.begin(), stream.end(), [](auto& p) { return p.velocity.x == 1; }) ==
        100 - sites);
}

TEST_CASE("co-located species of equal density cancel exactly") {
  const std::string loading = GENERATE("random", "lattice", "quiet");
  const Case setup = changed({no_half_step, "grid.cells=[9,8,7]", "species.1.loading=" + loading,
                              "species.*.density=x^2 + y^2 + z^2 < 0.8 ? exp(-x*y - z) : 0",
                              "species.0.positions_from=i", "species.0.thermal_speed=x < 0.37 ? 0.1 : 0.2"});
  const Records electrons = load_species(setup, 0);
  const Records ions = load_species(setup, 1);
  REQUIRE(electrons.size() == ions.size());
  const ParticleRecord* ion = ions.data();
  CHECK(std::all_of(electrons.begin(), electrons.end(), [&](const ParticleRecord& p) {
    const ParticleRecord& q = *ion++;
    return p.cell == q.cell && p.offset == q.offset && p.charge == -q.charge;
  }));
  CHECK(worst(ions, [&](auto& p) { return dot(position(setup, p), position(setup, p)); }) < 0.8);
  CHECK(survey_case(setup).species[1].particles == Approx(ions.size()).epsilon(0.05));
}

TEST_CASE("a lattice spreads along the resolved axes, for any count") {
  const auto places = [](Int3 cells, int count) {
    const Lattice lattice = make_lattice({cells}, count);
    std::array<std::set<double>, 3> along;
    std::set<std::array<double, 3>> sites;
    Real3 sum;
    for (int site = 0; site < count; ++site) {
      const Real3 s = lattice.offset(site);
      sites.insert({s.x, s.y, s.z});
      sum = sum + s;
      for (int axis = 0; axis < 3; ++axis) along[axis].insert(s[axis]);
    }
    CHECK(std::ssize(sites) == count);
    CHECK(std::abs(sum.x / count - 0.5) + std::abs(sum.y / count - 0.5) + std::abs(sum.z / count - 0.5) <
          1e-14);
    return std::vector<std::size_t>{along[0].size(), along[1].size(), along[2].size()};
  };
  using Counts = std::vector<std::size_t>;
  CHECK(places({4, 4, 4}, 256) == Counts{8, 8, 4});
  CHECK(places({4, 1, 1}, 256) == Counts{256, 1, 1});
  CHECK(places({1, 4, 4}, 12) == Counts{1, 4, 3});
  CHECK(places({4, 4, 4}, 31) == Counts{31, 31, 31});
  for (int count = 1; count <= 70; ++count) {
    CHECK(places({4, 1, 4}, count)[1] == 1);
    places({4, 4, 4}, count);
  }
}

TEST_CASE("a quiet start has exact moments in every cell, and co-located twins") {
  const int count = GENERATE(4, 33, 256);
  const Case setup = changed({no_half_step, "species.0.loading=quiet", "species.0.thermal_speed=[1,2,3]",
                              "species.0.particles_per_cell=" + std::to_string(count)});
  const Records records = load_species(setup);
  for (int axis = 0; axis < 3; ++axis) {
    double sum = 0;
    double squares = 0;
    for (int i = count; i < 2 * count; ++i) {
      sum += records[i].velocity[axis];
      squares += std::pow(records[i].velocity[axis], 2);
    }
    CHECK(std::abs(sum / count) < 1e-14);
    CHECK(std::sqrt(squares / count) == Approx(axis + 1).epsilon(1e-14));
  }
  const Real3 v = records[2].velocity;
  const Real3 mismatch = records[3].velocity - Real3{v.x, -v.y, -v.z};
  CHECK(records[2].offset == records[3].offset);
  CHECK(dot(mismatch, mismatch) < 1e-28);
}

TEST_CASE("listed particles take the first half step, through ends and off walls") {
  const Case setup = changed({"grid.boundaries.y=pec", "time.dt=1",
                              R"(species.1={"name": "p", "charge_to_mass": 1,
                                  "particles": [[0.875, 0.125, 1, 0.5, -0.75, 0, 2]]})"});
  const ParticleRecord p = load_species(setup, 1).at(0);
  CHECK(position(setup, p) == Real3{0.125, 0.25, 0});
  CHECK(p.velocity == Real3{0.5, 0.75, 0});
  CHECK(p.charge == 2);
  CHECK(p.id == 32);
}

TEST_CASE("ids go past 32 bits") {
  const Case setup = changed({"grid.cells=[2048,2048,2048]"});
  const auto exec = make_executor(Backend::cpu);
  Records records(4);
  SpeciesLoader(setup, 1, *exec).generate({{2047, 2047, 2047}, {1, 1, 1}}, records.data());
  CHECK(records[3].id == (std::uint64_t{1} << 36) - 1);
}

TEST_CASE("E lies on nodes and B on centres, with the curl of a potential that is not periodic") {
  const HostState state =
      load(changed({"grid.cells=[4,5,2]", "grid.boundaries.z=pec", R"(fields.E=[0, 0, "x + 10*y + 100*z"])",
                    R"(fields.B=["y", 0, 0])", R"(fields.A=["5*z", "7*x*z", "y^2 + 3*x"])"}));
  CHECK(state.e(2, {3, 1, 2}) == Approx(0.75 + 2 + 100).epsilon(1e-14));
  for_each_point(state.b.extent, [&](Int3 cell) {
    const Real3 x{(cell.x + 0.5) / 4, (cell.y + 0.5) / 5, (cell.z + 0.5) / 2};
    CHECK(state.b(0, cell) == Approx(x.y + 2 * x.y - 7 * x.x).margin(1e-13));
    CHECK(state.b(1, cell) == Approx(5 - 3));
    CHECK(state.b(2, cell) == Approx(7 * x.z));
  });
}

TEST_CASE("a sum of modes equals its formula") {
  const std::string modes = R"({"profile": [1, 0, 0], "modes": [
      {"n": [1, 2, -1], "cos": [2, 0, 0], "sin": [3, 0, 0], "phase": 0.4}, {"n": [1, 0, 1], "sin": [5, 0, 0]}]})";
  const std::string formula =
      R"j(["1 + 2*cos(2*pi*(x/2+2*y-z)+0.4) + 3*sin(2*pi*(x/2+2*y-z)+0.4) + 5*sin(2*pi*(x/2+z))", 0, 0])j";
  const HostField a = load(changed({"grid.cells=[5,7,3]", "grid.length.0=2", "fields.B=" + modes})).b;
  const HostField b = load(changed({"grid.cells=[5,7,3]", "grid.length.0=2", "fields.B=" + formula})).b;
  for_each_point(a.extent, [&](Int3 cell) { CHECK(std::abs(a(0, cell) - b(0, cell)) < 1e-13); });
}

TEST_CASE("drifts from Ampere's law carry curl B") {
  // Each is B = (0, 0, sin kx), whose curl is (0, -k cos kx, 0).
  const std::string field =
      GENERATE(R"j(fields.B=[0, 0, "sin(2*pi*x)"])j", R"j(fields.A=[0, "-cos(2*pi*x)/(2*pi)", 0])j",
               R"(fields.B={"modes": [{"n": [1, 0, 0], "sin": [0, 0, 1]}]})");
  const Case setup = changed({no_half_step, "grid.cells=[128,2,1]", field, "species.*.density=2",
                              "species.0.drift.ampere_share=0.75", "species.1.drift.ampere_share=0.25"});
  CHECK(worst(load(setup).particles, [&](const ParticleRecord& p) {
          const double share = p.species == 0 ? -0.75 : 0.25;
          return p.velocity.y * 2 / (share * 2 * pi) + cos(2 * pi * position(setup, p).x);
        }) < std::pow(2 * pi / 128, 2) / 4);
}

}  // namespace
}  // namespace semipic
