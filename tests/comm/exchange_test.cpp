// The split of the mesh, the transports and migration.
#include <numeric>
#include <random>

#include "lib/comm/transport_choice.hpp"
#include "tests/comm/ranks.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

/// Anywhere in the particle cells, or all in the last one.
std::vector<ParticleRecord> records_of(int rank, int count, Int3 cells, bool converging) {
  std::mt19937 random(rank + count);
  std::vector<ParticleRecord> records(count);
  std::uint64_t id = (std::uint64_t{1} << 32) * (rank + 1) - 5;
  for (ParticleRecord& record : records) {
    for (int axis = 0; axis < 3; ++axis)
      record.cell[axis] = converging ? cells[axis] - 1 : random() % cells[axis];
    record.charge = static_cast<double>(random());
    record.id = id++;
  }
  return records;
}

bool holds(const Layout& layout, Int3 cell) {
  const Int3 c = cell - layout.first;
  return c.x >= 0 && c.y >= 0 && c.z >= 0 && c.x < layout.nodes.x && c.y < layout.nodes.y &&
         c.z < layout.nodes.z;
}

bool same(const std::vector<ParticleRecord>& a, const std::vector<ParticleRecord>& b) {
  return std::ranges::equal(a, b, [](const auto& p, const auto& q) {
    return p.cell == q.cell && p.species == q.species && p.offset == q.offset && p.velocity == q.velocity &&
           p.charge == q.charge && p.id == q.id;
  });
}

void check_migration(const Context& context, int count, bool converging) {
  const Int3 cells = particle_cells(context.problem().grid, context.problem().shape);
  const std::vector<ParticleRecord> mine = records_of(world().rank(), count, cells, converging);
  const Array<ParticleRecord> outbox(context.exec(), mine);
  context.migration().begin({outbox.data(), outbox.size()});
  CHECK(context.migration().in_flight() == (world().size() > 1 || context.parallel().self_exchange));
  const RecordSpan span = context.migration().finish();
  CHECK_FALSE(context.migration().in_flight());

  std::vector<ParticleRecord> arrivals(span.size);
  if (span.size > 0) context.exec().download(arrivals.data(), span.data, span.size * sizeof(ParticleRecord));
  if (context.exec().on_gpu()) std::ranges::sort(arrivals, {}, &ParticleRecord::id);
  std::vector<ParticleRecord> expected;
  for (int rank = 0; rank < world().size(); ++rank) {
    for (const ParticleRecord& record : records_of(rank, count, cells, converging)) {
      if (rank != world().rank() && holds(context.layout(), record.cell)) expected.push_back(record);
    }
  }
  CHECK(same(arrivals, expected));
  CHECK(same(outbox.download(), mine));
}

}  // namespace

TEST_CASE("particles reach their rank from any distance, in buffers that grow", "[ranks][device]") {
  using enum Boundary;
  for (const Route& route : routes()) {
    for (const Problem& problem : {problem_of({5, 7, 4}, Shape::tsc, {{{pec, pec}, {}, {pmc, pec}}}),
                                   problem_of({11, 1, 1}, Shape::cic)}) {
      CAPTURE(route.backend, route.parallel.transport, route.parallel.self_exchange, problem.shape);
      const Context context(problem, route.backend, Precision::full, route.parallel, world());
      for (const int count : {0, 3, 3000, 50}) check_migration(context, count, false);
      check_migration(context, 4000, true);
      const bool sends = world().size() > 1 || route.parallel.self_exchange;
      CHECK((context.traffic().particles.bytes > 0) == sends);

      Array<double> values(context.exec(), std::vector{1.0, 1.0 * world().rank()});
      for (int round = 0; round < 2; ++round) context.sum_on_device(values.data(), 2);
      const double n = world().size();
      CHECK(values.download() == std::vector{n * n, n * n * (n - 1) / 2});
    }
  }
}

TEST_CASE("staging buffers pass on messages of any size", "[ranks]") {
  const auto exec = make_executor(Backend::cpu);
  const auto staged = make_mpi_transport(*exec, world(), Tag::halo, true);
  const int next = (world().rank() + 1) % world().size();
  const int previous = (world().rank() + world().size() - 1) % world().size();
  for (const std::size_t count : {1, 100000, 7}) {
    std::vector<int> sent(count), received(count), expected(count);
    std::iota(sent.begin(), sent.end(), world().rank());
    std::iota(expected.begin(), expected.end(), previous);
    staged->start(*exec, {reinterpret_cast<std::byte*>(sent.data()), {{next, count * sizeof(int)}}},
                  {reinterpret_cast<std::byte*>(received.data()), {{previous, count * sizeof(int)}}});
    staged->finish(*exec);
    CHECK((received == expected));
  }
  double ranks = 1;
  staged->sum(*exec, &ranks, 1);
  CHECK(ranks == world().size());
}

TEST_CASE("uneven boxes tile the mesh, and each cell knows its rank") {
  const Domain domain(problem_of({7, 5, 11}, Shape::cic), {.ranks = Int3{3, 2, 4}}, 24, 0);
  std::int64_t cells = 0;
  for (int rank = 0; rank < 24; ++rank) {
    const Layout box = domain.layout_of(rank);
    cells += product(box.cells);
    CHECK(domain.split().rank_holding(box.first) == rank);
    CHECK(domain.split().rank_holding(box.first + box.cells - Int3{1, 1, 1}) == rank);
  }
  CHECK(cells == 7 * 5 * 11);
}

TEST_CASE("the automatic split keeps faces small") {
  const auto ranks = [](Int3 cells, int count) {
    return Domain(problem_of(cells, Shape::cic), {}, count, 0).ranks();
  };
  CHECK((ranks({128, 1, 1}, 6) == Int3{6, 1, 1}));
  CHECK((ranks({1024, 1024, 1024}, 4096) == Int3{16, 16, 16}));
  CHECK((ranks({8, 8, 8}, 2) == Int3{1, 1, 2}));
}

TEST_CASE("impossible splits and transports are refused by name") {
  CHECK_THROWS_WITH(Domain(problem_of({3, 2, 1}, Shape::cic), {}, 7, 0), contains("grid.cells"));
  CHECK_THROWS_AS(Domain(problem_of({3, 3, 3}, Shape::tsc), {}, 2, 0), Unsupported);
  CHECK_THROWS_WITH(Domain(problem_of({8, 8, 8}, Shape::cic), {.ranks = Int3{2, 2, 1}}, 2, 0),
                    contains("needs 4 ranks"));
  CHECK_THROWS_WITH(Domain(problem_of({2048, 2048, 2048}, Shape::cic), {}, 1, 0), contains("32-bit"));
  CHECK_THROWS_AS(resolve_transports({.halo_transport = "pigeon"}, Backend::cpu), BadInput);
  CHECK_THROWS_WITH(resolve_transports({.particle_transport = "nccl"}, Backend::cpu),
                    contains("particle_transport"));
  CHECK_THROWS_AS(resolve_transports({.transport = "mpi-device"}, Backend::cpu), Unsupported);
}

}  // namespace semipic::test
