// The commands that the analysis package carries out, and how they are handed to it.
#include <fmt/format.h>

#include <fstream>

#include "experiments/app/campaign/process.hpp"
#include "experiments/app/cli/commands.hpp"
#include "lib/core/environment.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

namespace fs = std::filesystem;
using namespace matrix;

/// Runs the package, and turns the lack of a library into advice and the status of an Unsupported.
constexpr const char* python_start = R"(
import sys
sys.path[:] = filter(None, sys.path)  # nothing is imported from the working folder
import runpy
try:
    if sys.version_info < (3, 10):
        raise ImportError("this one is older")
    runpy.run_module("semipic", run_name="__main__", alter_sys=True)
except ImportError as error:
    sys.stderr.write(
        "semipic: %s needs Python 3.10 or later with numpy, scipy, h5py, matplotlib, xarray and the semipic "
        "package (%s: %s); run ./quickstart.sh, or name an interpreter that has them in SEMIPIC_PYTHON\n"
        % (sys.argv[1], sys.executable, error))
    sys.exit(3)
)";

/// The folders that go with this program; each is empty if it has none.
struct Home {
  fs::path package, share, environment;
};

/// The checkout that a build folder was configured from.
fs::path source_of_build(const fs::path& build) {
  const std::string key = "semipic_SOURCE_DIR:STATIC=";
  std::ifstream cache(build / "CMakeCache.txt");
  for (std::string line; std::getline(cache, line);) {
    if (line.starts_with(key)) return line.substr(key.size());
  }
  return {};
}

Home find_home() {
  const fs::path prefix = own_prefix();
  const fs::path share = detail::installed("share/semipic");
  if (fs::exists(share / "cases")) return {share / "analysis", share, {}};
  for (const fs::path& checkout : {prefix.parent_path(), source_of_build(prefix)}) {
    if (!checkout.empty() && fs::exists(checkout / "analysis/semipic/__main__.py")) {
      return {checkout / "analysis", checkout / "experiments", checkout / ".venv"};
    }
  }
  return {};
}

Environment python_environment(const Home& home) {
  Environment environment{{"SEMIPIC_BIN", own_executable()}};
  if (home.package.empty()) return environment;
  const std::string inherited = environment_value("PYTHONPATH");
  environment["PYTHONPATH"] = home.package.string() + (inherited.empty() ? "" : ":" + inherited);
  environment["SEMIPIC_SHARE"] = home.share;
  return environment;
}

/// The one that the user names, or the checkout's own, or the shell's.
std::string interpreter(const Home& home) {
  if (std::string named = environment_value("SEMIPIC_PYTHON"); !named.empty()) return named;
  return fs::exists(home.environment) ? (home.environment / "bin/python").string() : "python3";
}

}  // namespace

int run_python(std::vector<std::string> arguments) {
  const Home home = find_home();
  const std::string python = interpreter(home);
  if (!is_runnable(python)) {
    throw Unsupported(
        fmt::format("{} needs Python 3.10 or later, but {} was not found; run ./quickstart.sh, or name one "
                    "in SEMIPIC_PYTHON",
                    arguments.front(), python));
  }
  arguments.insert(arguments.begin(), {python, "-c", python_start});
  become(arguments, python_environment(home));
}

int compare_command(const CompareOptions& options) {
  std::vector<std::string> arguments{"compare"};
  if (options.tolerance) arguments.push_back(fmt::format("--tolerance={}", *options.tolerance));
  arguments.insert(arguments.end(), {"--", options.first, options.second});
  return run_python(arguments);
}

int report_command(const ReportOptions& options) {
  std::vector<std::string> arguments{"report"};
  if (options.movie) arguments.emplace_back("--movie");
  arguments.insert(arguments.end(), {"--", options.folder});
  return run_python(arguments);
}

int reproduce_command(const ReproduceOptions& options) {
  std::vector<std::string> arguments{"reproduce", "--scale=" + options.scale,
                                     "--launcher=" + options.launcher};
  for (const std::string& setting : options.settings) arguments.push_back("--set=" + setting);
  if (!options.out.empty()) arguments.push_back("--out=" + options.out);
  if (options.overwrite) arguments.emplace_back("--overwrite");
  if (options.run_only) arguments.emplace_back("--run-only");
  if (options.seeds) arguments.push_back("--seeds=" + std::to_string(*options.seeds));
  if (options.redraw) arguments.emplace_back("--redraw");
  if (!options.keep.empty()) arguments.push_back("--keep=" + options.keep);
  if (!options.name.empty()) arguments.insert(arguments.end(), {"--", options.name});
  return run_python(arguments);
}

}  // namespace semipic
