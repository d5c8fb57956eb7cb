// Takes a checked matrix through its runs, and keeps its table up to date.
#pragma once

#include "experiments/app/campaign/folder.hpp"
#include "experiments/app/campaign/supervisor.hpp"
#include "experiments/app/campaign/table.hpp"
#include "lib/core/error.hpp"

namespace semipic::matrix {

class Campaign {
 public:
  /// Picks up the runs that `folder` already holds. `command` is recorded in the table. With a `shard`, it
  /// runs only that share of the rows.
  Campaign(const Matrix& matrix, std::vector<Trial> trials, const MatrixFolder& folder, std::string command,
           std::optional<Shard> shard = {});

  /// Lists what `run` would do.
  void print_plan() const;
  /// Runs what is missing, and writes and prints the table. The folder has been claimed.
  ExitStatus run(Supervisor& supervisor);

 private:
  /// A run that is still to be done.
  struct Task {
    std::size_t trial;
    int repeat;
    bool is_reference;
  };

  const Job& job_of(const Task& task) const;
  std::filesystem::path folder_of(const Job& job, int repeat) const;
  /// Enters the task's result in its outcome. False if its folder holds no finished run.
  bool collect(const Task& task);
  void perform_tasks(Supervisor& supervisor);
  /// Returns what happened, in a few words.
  std::string perform(const Task& task, Supervisor& supervisor);
  /// Runs the job into `folder`, unless another shard has done so by the time that the folder is free.
  Ending run_once(const Job& job, const std::filesystem::path& folder, Supervisor& supervisor,
                  const std::filesystem::path& frozen_from = {}) const;
  /// The expected cost of the tasks from `first` on, in particle-steps.
  double work_from(std::size_t first) const;
  bool is_needed(const Task& task) const;
  void compare_with_references();
  /// Returns its rows.
  Json write_table();
  bool is_own(std::size_t trial) const { return !shard_ || shard_->holds(trial); }
  /// Among the rows of this shard.
  std::size_t count(Status status) const;
  std::size_t own_rows() const;

  const Matrix& matrix_;
  std::vector<Trial> trials_;
  const MatrixFolder& folder_;
  std::string command_;
  std::vector<Outcome> outcomes_;
  std::vector<Task> tasks_;
  std::optional<Shard> shard_;
  std::optional<ShardFiles> shard_files_;
  std::size_t stopped_references_ = 0;  ///< by their own time limit
  bool table_is_ours_ = false;          ///< and no longer that of an earlier matrix
};

}  // namespace semipic::matrix
