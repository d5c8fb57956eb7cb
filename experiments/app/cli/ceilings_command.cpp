// `semipic ceilings`: the measured roofs of this machine, as JSON.
#include <fmt/format.h>

#include "experiments/app/ceilings/ceilings.hpp"
#include "experiments/app/cli/commands.hpp"
#include "lib/core/error.hpp"
#include "lib/registry/offers.hpp"

namespace semipic {
namespace {

Backend backend_named(const std::string& name, const Machine& machine) {
  if (name == "cpu" || (name == "auto" && machine.gpus == 0)) return Backend::cpu;
  if (machine.gpus > 0 && (name == "auto" || name == name_of(machine.gpu_backend)))
    return machine.gpu_backend;
  throw Unsupported(fmt::format("backend={} cannot run here; see semipic list", name));
}

}  // namespace

int ceilings_command(const CeilingsOptions& options) {
  const std::unique_ptr<Executor> exec = make_executor(backend_named(options.backend, probe_machine()));
  const std::vector<Ceiling> ceilings = measure_ceilings(*exec);
  fmt::print(R"({{"device": "{}", "processors": {})", exec->device_name(), exec->processors());
  for (const Ceiling& ceiling : ceilings) fmt::print(R"(, "{}": {:.4g})", ceiling.name, ceiling.per_second);
  fmt::print("}}\n");
  return 0;
}

}  // namespace semipic
