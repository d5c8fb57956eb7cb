// A program's view of a run: stepping, looking, checkpoints, and failures.
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <semipic/session.hpp>

#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

namespace fs = std::filesystem;

struct Scratch {
  Path folder = fs::temp_directory_path() / ("semipic_session_" + std::to_string(getpid()));
  ~Scratch() { fs::remove_all(folder); }

  SessionOptions options(const char* name, FolderUse use = FolderUse::fresh) const {
    return {SEMIPIC_SOURCE_DIR "/tests/cli/format_1/case.json",
            folder / name,
            {"time.steps=6", "output={}", "species.0.particles_per_cell=20"},
            use};
  }
  std::string text(const char* file) const {
    std::ifstream stream(folder / file);
    return {std::istreambuf_iterator<char>(stream), {}};
  }
  Json summary(const std::string& name) const {
    return read_json_file(folder / name / "run.json")["summary"];
  }
};

/// Inserts a particle and erases the one before it. It takes an id too many, which a resumed run cannot learn
/// from the particles.
struct Relay final : Stage {
  void run(const Context& /*context*/, State& state, Ledger& /*booked*/) override {
    const std::uint64_t id = state.particles.take_ids(2);
    state.particles.insert(
        std::vector{ParticleRecord{{1, 1, 0}, 0, {0.5, 0.5, 0.5}, {0.1, 0, 0}, -1e-5, id}});
    state.particles.erase({id - 2});
  }
};

TEST_CASE("a session shows the state that its totals are of") {
  const Scratch scratch;
  SessionOptions options = scratch.options("run");
  options.settings.emplace_back(GENERATE("strategy.backend=cpu", "strategy.backend=reference"));
  options.settings.emplace_back(GENERATE("shape=cic", "shape=tsc"));
  Session session(catalog(), options);
  int steps = 0;
  while (session.step()) ++steps;
  CHECK(steps == 6);
  CHECK(session.time() == Approx(0.6));

  const Grid& grid = session.setup().problem.grid;
  double kinetic = 0;
  for (const ParticleRecord& p : session.particles()) {
    kinetic += p.charge / -16 * dot(p.velocity, p.velocity) / 2;
    const Real3 x = session.position_of(p);
    CHECK((x.x >= 0 && x.x <= 0.6 && x.y >= 0 && x.y <= 0.5 && x.z >= 0 && x.z <= 0.2));
  }
  double magnetic = 0;
  for (const double b : session.magnetic_field().values) magnetic += b * b * grid.cell_volume() / (8 * M_PI);
  CHECK(kinetic == Approx(session.totals().energy_kinetic[0]).epsilon(1e-13));
  CHECK(magnetic == Approx(session.totals().energy_magnetic).epsilon(1e-13));
  CHECK(session.electric_field().extent == grid.nodes());
  CHECK(session.finish().status == "ok");
  CHECK(scratch.summary("run")["steps"] == 6);
}

TEST_CASE("a session that ends early resumes bit for bit, with its ledger and its ids") {
  const Scratch scratch;
  const auto open = [&](const char* name, FolderUse use) {
    SessionOptions options = scratch.options(name, use);
    options.stages = {
        {"relay", StageEntry::When::after_push, [](const Context&) { return std::make_unique<Relay>(); }}};
    return Session(catalog(), options);
  };
  const auto ids_of = [](Session& session) {
    std::vector<std::uint64_t> ids;
    for (const ParticleRecord& p : session.particles()) ids.push_back(p.id);
    return ids;
  };
  Session whole = open("whole", FolderUse::fresh);
  CHECK(whole.run().energy_error < 1e-13);
  {
    Session first = open("parts", FolderUse::fresh);
    first.step();
    CHECK(fs::file_size(first.write_checkpoint()) > 0);
    first.step();
    first.step();
  }
  CHECK(scratch.summary("parts")["status"] == "stopped");
  Session second = open("parts", FolderUse::resume);
  CHECK(second.steps_done() == 3);
  CHECK(second.run().status == "ok");
  CHECK(scratch.text("parts/history.csv") == scratch.text("whole/history.csv"));
  CHECK_THAT(scratch.text("parts/history.csv"), contains("ledger_injected"));
  CHECK(ids_of(second) == ids_of(whole));
  CHECK_THROWS_WITH(second.write_checkpoint(), contains("finished"));
}

TEST_CASE("a session's momentum is watched unless a stage may change it") {
  const Scratch scratch;
  SessionOptions options = scratch.options("run", FolderUse::overwrite);
  options.settings.insert(options.settings.end(), {"grid.boundaries={}", R"(species=[
      {"name": "e", "charge_to_mass": -16, "particles_per_cell": 4, "thermal_speed": 0.1},
      {"name": "i", "charge_to_mass": 1, "positions_from": "e"}])"});
  CHECK(Session(catalog(), options).run().initial_momentum.has_value());
  options.stages = {
      {"relay", StageEntry::When::after_push, [](const Context&) { return std::make_unique<Relay>(); }}};
  CHECK_FALSE(Session(catalog(), options).run().initial_momentum.has_value());
}

TEST_CASE("a session keeps earlier results, and its guard stops a stage that does not book") {
  const Scratch scratch;
  Session(catalog(), scratch.options("run")).run();
  CHECK_THROWS_AS(Session(catalog(), scratch.options("run")), BadInput);
  CHECK(scratch.summary("run")["status"] == "ok");

  struct Thief final : Stage {
    void run(const Context& /*context*/, State& state, Ledger& /*booked*/) override { state.fields.e.zero(); }
  };
  SessionOptions options = scratch.options("run", FolderUse::overwrite);
  options.stages = {
      {"thief", StageEntry::When::before_push, [](const Context&) { return std::make_unique<Thief>(); }}};
  {
    Session session(catalog(), options);
    CHECK_THROWS_WITH(session.step(), contains("energy drift"));
    CHECK_THROWS_WITH(session.step(), contains("has failed"));
  }
  CHECK(scratch.summary("run")["status"] == "failed");
  options.settings.emplace_back("strategy.backend=reference");
  CHECK_THROWS_AS(Session(catalog(), options), Unsupported);
}

}  // namespace
}  // namespace semipic::test
