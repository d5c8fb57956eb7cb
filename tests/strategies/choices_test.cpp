// Any choice of strategies either agrees with the reference on any box, or is refused with a way out.
#include "experiments/app/verify/random_state.hpp"
#include "tests/support/plans.hpp"
#include "tests/support/plasma.hpp"

namespace semipic::test {
namespace {

Problem random_problem(verify::Random& random) {
  constexpr std::array ends{"--", "--", "--", "EE", "MM", "EM", "ME"};
  std::string walls;
  for (int axis = 0; axis < 3; ++axis) walls += ends[random.below(ends.size())];
  const Int3 cells{1 + random.below(9), 1 + random.below(5), 1 + random.below(3)};
  Problem problem = box(cells, walls, random.below(2) == 0 ? Shape::cic : Shape::tsc);
  problem.dt = random.uniform(0.02, 0.6);
  problem.theta = random.below(3) == 0 ? random.uniform(0.5, 1) : 0.5;
  problem.smoothing = {random.below(2) == 0 ? 7 : 27, random.below(4), random.uniform(0, 0.9)};
  problem.b_external = random.vector(1);
  problem.species.resize(random.below(7));
  for (Species& species : problem.species) {
    species = {"any", (random.below(2) == 0 ? -1 : 1) * random.uniform(0.1, 10)};
  }
  return problem;
}

TEST_CASE("random strategies agree with the reference and keep the energy on random boxes", "[device]") {
  const int seed = GENERATE(range(0, 100));
  CAPTURE(seed);
  verify::Random random(seed);
  const Problem problem = random_problem(random);
  const HostState start = verify::random_state(problem, {.most_per_cell = random.below(4),
                                                         .crowds = {random.below(70), random.below(20)},
                                                         .empty_species = random.below(6),
                                                         .travel = random.uniform(0.01, 1),
                                                         .fast_travel = random.uniform(1, 12),
                                                         .seed = static_cast<std::uint64_t>(seed)});
  const PrecisionRow level = precision_rows[random.below(precision_rows.size())];
  const std::vector<Plan> plans = all_plans(problem, level.name);
  Plan plan = plans[random.below(static_cast<int>(plans.size()))];
  plan.choice.parallel.self_exchange = random.below(3) == 0;
  plan.choice.parallel.overlap = random.below(2) == 0;

  verify::Bench bench({"random", problem, start}, 2);
  check_agrees_with_reference(bench, plan);
  if (problem.theta == 0.5 && level.velocity == Scalar::f64) {
    CHECK(energy_error(*started(problem, plan, start), 20) < 1e-13);
  }
}

Machine machine_with_gpu() {
  Machine machine;
  machine.gpu_backend = Backend::cuda;
  machine.gpus = 1;
  machine.gpu_capability = 90;
  return machine;
}

Plan resolved(const StrategyChoice& names, const Machine& machine = {}, Shape shape = Shape::cic) {
  return resolve({names}, box({8, 8, 8}, "------", shape), {64}, catalog(), machine);
}

TEST_CASE("a choice that cannot work is refused with the reason and a way out") {
  const auto refusal = [](const StrategyChoice& names, const Machine& machine = {}) -> std::string {
    try {
      return label(resolved(names, machine)) + " was accepted";
    } catch (const Unsupported& error) {
      return error.what();
    }
  };
  const char* single = "single-particles-moments-fields";
  CHECK_THAT(refusal({"cpu", "none", "sorted"}), contains("sort=none") && contains("use sort=full"));
  CHECK_THAT(refusal({"cpu", "full", "fused"}), contains("use sort=incremental"));
  CHECK_THAT(refusal({"cpu", "full", "stream"}), contains("use sort=packed"));
  CHECK_THAT(refusal({.deposit = "atomic", .repeatable = true}), contains("strategy.repeatable"));
  CHECK_THAT(refusal({.backend = "cuda", .sort = "full", .repeatable = true}, machine_with_gpu()),
             contains("use sort=auto"));
  CHECK_THAT(refusal({"cpu", "full", "mma"}), contains("deposit=mma") && contains("use deposit=sorted"));
  CHECK_THAT(refusal({"cuda"}), contains("backend=cuda") && contains("use backend=cpu"));
  CHECK_THAT(refusal({"hip"}, machine_with_gpu()), contains("backend=hip"));
  CHECK_THAT(refusal({"cuda", "full", "mma", single}, machine_with_gpu()), contains("FP64"));
  CHECK_THAT(refusal({"cuda", "full", "mma-tf32", single}, machine_with_gpu()), contains("shape=tsc"));
  CHECK_THAT(refusal({.backend = "reference", .precision = single}), contains("use backend=cpu"));
}

TEST_CASE("an unknown name is bad input, whatever else stands against the choice") {
  CHECK_THROWS_AS(resolved({"cuda", "ful"}), BadInput);
  CHECK_THROWS_WITH(resolved({.backend = "gpu"}), contains("strategy.backend") && contains("cuda"));
  CHECK_THROWS_WITH(resolved({.deposit = "momnet"}), contains("strategy.deposit") && contains("moment"));
  CHECK_THROWS_WITH(resolved({.precision = "float"}), contains("strategy.precision"));
  CHECK_THROWS_WITH(resolved({.solver = "cg"}), contains("strategy.solver"));
}

TEST_CASE("a repeatable GPU run is fused where the cells' rows of sums are small beside the particles") {
  const auto deposit = [](Shape shape, double per_cell) {
    const Workload workload{.particles_per_cell = per_cell, .particles = 32 * 32 * 32 * per_cell};
    return resolve({{.repeatable = true}}, box({32, 32, 32}, "------", shape), workload, catalog(),
                   machine_with_gpu())
        .deposit.name;
  };
  CHECK(deposit(Shape::cic, 800) == "fused");
  CHECK(deposit(Shape::tsc, 800) == "stream");
  CHECK(deposit(Shape::tsc, 4000) == "fused");
  CHECK(deposit(Shape::cic, 8) == "stream");
}

TEST_CASE("auto fills in around a named choice, and never takes TF32") {
  CHECK(resolved({.sort = "none"}).deposit.name == "atomic");
  CHECK(resolved({.deposit = "fused"}).sort.name == "incremental");
  CHECK(resolved({.sort = "packed"}).deposit.name == "stream");
  CHECK(resolved({}).variant.backend == Backend::cpu);
  CHECK(resolved({}, machine_with_gpu()).variant.backend == Backend::cuda);
  for (const char* sort : {"auto", "full"}) {
    const StrategyChoice names{.sort = sort, .precision = "single-particles-moments-fields"};
    CHECK(resolved(names, machine_with_gpu(), Shape::tsc).deposit.name != "mma-tf32");
  }
}

TEST_CASE("auto packs a large plasma unless it is crowded, even and slow") {
  const auto deposit_for = [](double per_cell, double leaving, bool even, double particles = 1e8) {
    const Workload workload{
        .particles_per_cell = per_cell, .particles = particles, .leaving = leaving, .stays_even = even};
    return resolve({}, box({8, 8, 8}, "------", Shape::cic), workload, catalog(), machine_with_gpu())
        .deposit.name;
  };
  CHECK(deposit_for(1000, 0.02, true) == "fused");
  CHECK(deposit_for(64, 0.02, true) == "stream");
  CHECK(deposit_for(1000, 0.4, true) == "stream");
  CHECK(deposit_for(1000, 0.02, false) == "stream");
  CHECK(deposit_for(64, 0.02, true, 1e4) == "moment");
}

}  // namespace
}  // namespace semipic::test
