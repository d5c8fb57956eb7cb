// beam CASE FOLDER: steps a case while a stage feeds it a thin beam of its first species, and prints the
// energy.
#include <cstdio>
#include <semipic/session.hpp>

using namespace semipic;

/// One particle in each step, in the first cell. The step books its energy as `ledger_injected`.
struct Gun final : Stage {
  void run(const Context& context, State& state, Ledger& /*booked*/) override {
    const double charge =
        1e-6 * context.problem().grid.cell_volume() * context.problem().species[0].charge_to_mass;
    // Every rank makes it, and the one that holds its cell keeps it.
    state.particles.insert(std::vector{ParticleRecord{.offset = {0.5, 0.5, 0.5},
                                                      .velocity = {0.1, 0, 0},
                                                      .charge = charge,
                                                      .id = state.particles.take_ids(1)}});
  }
};

int main(int argc, char** argv) {
  const MpiSession mpi;
  try {
    if (argc != 3) throw BadInput("usage: beam CASE FOLDER");
    const StageEntry gun{"gun", StageEntry::When::after_push,
                         [](const Context&) { return std::make_unique<Gun>(); }};
    Session session(catalog(),
                    {.case_file = argv[1], .folder = argv[2], .settings = {"time.steps=10"}, .stages = {gun}},
                    mpi.world());
    while (session.step()) {
      const Totals totals = session.totals();
      if (mpi.world().rank() == 0)
        std::printf("%g %.15g %.15g\n", session.time(), totals.energy_total(), totals.energy_balance());
    }
    session.write_checkpoint();
    session.finish();
  } catch (const Error& error) {
    return mpi.fail(error.status(), error.what());
  }
}
