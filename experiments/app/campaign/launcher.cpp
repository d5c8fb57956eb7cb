#include "experiments/app/campaign/launcher.hpp"

#include <fmt/format.h>
#include <omp.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "lib/core/error.hpp"

namespace semipic::matrix {
namespace {

std::string filled_in(std::string word, const std::string& field, int value) {
  for (auto at = word.find(field); at != std::string::npos; at = word.find(field)) {
    word.replace(at, field.size(), std::to_string(value));
  }
  return word;
}

/// What Open MPI 4 and 5 need to start any rank count, as root too. Other MPI libraries ignore it. Ranks are
/// not bound, since the default binding would squeeze all threads of a rank onto one core.
Environment mpiexec_environment(bool oversubscribed) {
  Environment environment{{"OMPI_ALLOW_RUN_AS_ROOT", "1"},
                          {"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1"},
                          {"OMPI_MCA_rmaps_base_oversubscribe", "1"},
                          {"OMPI_MCA_hwloc_base_binding_policy", "none"},
                          {"PRTE_MCA_rmaps_default_mapping_policy", ":oversubscribe"},
                          {"PRTE_MCA_hwloc_default_binding_policy", "none"}};
  if (oversubscribed)
    environment.insert({{"OMPI_MCA_mpi_yield_when_idle", "1"}, {"OMP_WAIT_POLICY", "passive"}});
  std::erase_if(environment,
                [](const auto& entry) { return !environment_value(entry.first.c_str()).empty(); });
  return environment;
}

}  // namespace

Launcher::Launcher(const std::string& command, int cores) : cores_(cores) {
  const std::string text = command.empty() ? environment_value("SEMIPIC_LAUNCHER") : command;
  std::istringstream stream(text);
  words_.assign(std::istream_iterator<std::string>(stream), {});
  if (words_.empty()) {
    words_ = {"mpiexec", "-n", "{ranks}"};
    custom_ = false;
  } else if (text.find("{ranks}") == std::string::npos) {
    throw BadInput("--launcher: say where the number of ranks goes, as in \"srun -n {ranks}\"");
  }
}

int Launcher::default_threads(int ranks) const {
  return environment_value("OMP_NUM_THREADS").empty() ? std::max(1, cores_ / ranks) : cores_;
}

std::filesystem::file_time_type Launcher::program_time() const {
  std::error_code absent;
  return std::filesystem::last_write_time(program_, absent);
}

void Launcher::check(const Launch& launch) const {
  if (is_direct(launch)) return;
  if (!is_runnable(words_.front())) {
    throw Unsupported(fmt::format(
        "the launcher {} was not found; install MPI or name another with --launcher", words_.front()));
  }
  // A matrix written for a cluster must not bring a workstation down.
  if (!custom_ && launch.ranks > std::max(16, 4 * omp_get_num_procs())) {
    throw Unsupported(
        fmt::format("{} ranks are too many for {} cores; on a cluster, name its launcher with --launcher",
                    launch.ranks, omp_get_num_procs()));
  }
}

Invocation Launcher::invocation(const Launch& launch, const std::vector<std::string>& arguments) const {
  Invocation invocation;
  if (!is_direct(launch)) {
    for (const std::string& word : words_) {
      invocation.arguments.push_back(
          filled_in(filled_in(word, "{ranks}", launch.ranks), "{threads}", launch.threads));
    }
    if (!custom_)
      invocation.environment = mpiexec_environment(launch.ranks * launch.threads > omp_get_num_procs());
  }
  invocation.arguments.push_back(program_);
  invocation.arguments.insert(invocation.arguments.end(), arguments.begin(), arguments.end());
  invocation.environment["OMP_NUM_THREADS"] = std::to_string(launch.threads);
  return invocation;
}

}  // namespace semipic::matrix
