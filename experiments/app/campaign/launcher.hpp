// How one run of a matrix is started: directly, or through MPI's launcher.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/campaign/process.hpp"
#include "lib/core/environment.hpp"

namespace semipic::matrix {

/// What `semipic run` is given besides the case.
struct Launch {
  int ranks = 1;
  int threads = 1;  ///< of each rank
  std::string measure = "run";
  std::string quantities = "all";
};

class Launcher {
 public:
  /// `command` holds words apart by spaces, in which {ranks} and {threads} are filled in, and then starts
  /// every run. If it is empty, SEMIPIC_LAUNCHER is used; failing that, several ranks go through mpiexec.
  explicit Launcher(const std::string& command, int cores);

  /// Each rank's threads where the matrix does not say: OMP_NUM_THREADS, or else an equal share of the cores.
  int default_threads(int ranks) const;
  /// True for one that the user named, which may start the runs on other machines.
  bool is_custom() const { return custom_; }
  /// Whether the file that the runs are started from has changed since this launcher was made.
  bool was_rebuilt() const { return program_time() != first_program_time_; }
  bool is_direct(const Launch& launch) const { return launch.ranks == 1 && !custom_; }
  /// Throws Unsupported if the launcher is needed and not installed.
  void check(const Launch& launch) const;
  /// Starts this program with `arguments`.
  Invocation invocation(const Launch& launch, const std::vector<std::string>& arguments) const;

 private:
  std::filesystem::file_time_type program_time() const;

  std::vector<std::string> words_;
  bool custom_ = true;
  int cores_;
  std::string program_ = own_executable();
  std::filesystem::file_time_type first_program_time_ = program_time();
};

}  // namespace semipic::matrix
