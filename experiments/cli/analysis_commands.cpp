// The commands that the analysis package carries out.
#include <fmt/core.h>

#include "experiments/cli/commands.hpp"
#include "experiments/matrix/python.hpp"

namespace semipic {

int compare_command(const CompareOptions& options, const Registry& /*registry*/) {
  std::vector<std::string> arguments{"compare"};
  if (options.tolerance) arguments.push_back(fmt::format("--tolerance={}", *options.tolerance));
  arguments.insert(arguments.end(), {"--", options.first, options.second});
  return run_python(arguments);
}

int report_command(const ReportOptions& options, const Registry& /*registry*/) {
  return run_python({"report", "--", options.folder});
}

}  // namespace semipic
