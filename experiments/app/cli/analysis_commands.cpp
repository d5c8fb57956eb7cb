// The commands that the analysis package carries out.
#include <fmt/core.h>

#include "experiments/app/cli/commands.hpp"
#include "experiments/app/cli/python.hpp"

namespace semipic {

int compare_command(const CompareOptions& options) {
  std::vector<std::string> arguments{"compare"};
  if (options.tolerance) arguments.push_back(fmt::format("--tolerance={}", *options.tolerance));
  arguments.insert(arguments.end(), {"--", options.first, options.second});
  return run_python(arguments);
}

int report_command(const ReportOptions& options) { return run_python({"report", "--", options.folder}); }

int reproduce_command(const ReproduceOptions& options) {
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
