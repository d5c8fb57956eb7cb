// `semipic reproduce`, which the analysis package carries out.
#include "experiments/cli/commands.hpp"
#include "experiments/matrix/python.hpp"

namespace semipic {

int reproduce_command(const ReproduceOptions& options, const Registry& /*registry*/) {
  std::vector<std::string> arguments{"reproduce", "--scale=" + options.scale,
                                     "--launcher=" + options.launcher};
  for (const std::string& setting : options.settings) arguments.push_back("--set=" + setting);
  if (!options.out.empty()) arguments.push_back("--out=" + options.out);
  if (options.overwrite) arguments.emplace_back("--overwrite");
  if (options.run_only) arguments.emplace_back("--run-only");
  if (options.redraw) arguments.emplace_back("--redraw");
  if (!options.name.empty()) arguments.insert(arguments.end(), {"--", options.name});
  return run_python(arguments);
}

}  // namespace semipic
