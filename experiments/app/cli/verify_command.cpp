// `semipic verify`: every strategy that can run here against the reference, stage by stage.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "experiments/app/cli/commands.hpp"
#include "experiments/app/verify/task.hpp"
#include "experiments/app/verify/untried.hpp"
#include "experiments/app/verify/verify.hpp"
#include "lib/comm/machines.hpp"
#include "lib/core/error.hpp"
#include "lib/io/files.hpp"

namespace semipic {
namespace {

/// Two steps reach every kernel; the third starts from bins that a push has already rearranged twice.
constexpr int quick_steps = 2;
constexpr int full_steps = 3;

Path table_in(const std::string& folder) { return Path(folder) / "verify.csv"; }

void prepare_folder(const VerifyOptions& options) {
  if (std::filesystem::exists(table_in(options.out)) && !options.overwrite) {
    throw BadInput(table_in(options.out).string() + " exists; use --overwrite or another --out");
  }
  create_folder(options.out);
}

}  // namespace

int verify_command(const VerifyOptions& options, const Registry& registry, const Communicator& world) {
  verify::Task task = verify::read_task(options.case_file, options.settings, registry.diagnostics);
  task.request.quick = options.quick;
  task.request.ranks = world.size();
  const Machine machine = common_machine(probe_machine(), world);
  const verify::Sweep sweep = verify::plan_sweep(task.request, task.scenarios, registry, machine);
  const bool writes = world.rank() == 0 && !options.out.empty();
  if (writes) prepare_folder(options);

  const auto say = [&](const std::string& text) {
    if (world.rank() != 0) return;
    std::fputs(text.c_str(), stdout);
    std::fflush(stdout);
  };
  if (machine.gpus > 0)
    say(fmt::format("backend={} is the {}\n", name_of(machine.gpu_backend), machine.gpu_name));
  say(fmt::format("{} trials, each with the error and tolerance of its closest stage\n",
                  sweep.pairings.size()));
  const std::vector<verify::Finding> findings =
      verify::run_sweep(sweep, task.scenarios, options.quick ? quick_steps : full_steps, world,
                        [&](const verify::Finding& finding) { say(verify::describe(finding)); });
  say(verify::summarise(findings) + "\n");
  for (const std::string& reason : sweep.skipped) say("skipped " + reason + "\n");
  say("\nNot tried:\n");
  for (const std::string& gap : verify::untried_by(sweep, task.request, task.scenarios, machine))
    say("  " + gap + "\n");
  say("\n");
  if (writes) write_atomically(table_in(options.out), verify::to_csv(findings));

  const auto passed = std::ranges::count_if(findings, &verify::Finding::passed);
  if (passed < std::ssize(findings)) {
    throw Failure(fmt::format("{} of {} trials disagree with the reference", std::ssize(findings) - passed,
                              findings.size()));
  }
  say(fmt::format("All {} trials agree with the reference.\n", findings.size()));
  return 0;
}

}  // namespace semipic
