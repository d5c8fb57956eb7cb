// The output folder of a matrix: results.csv, results.json, and one ordinary run folder per repeat in runs/.
#pragma once

#include <functional>

#include "experiments/app/campaign/shard.hpp"
#include "experiments/app/campaign/trial.hpp"

namespace semipic::matrix {

class MatrixFolder {
 public:
  /// Only looks. Throws BadInput if the folder holds results that are not those of a matrix of this name,
  /// unless they are to be overwritten.
  MatrixFolder(const std::filesystem::path& path, const std::string& matrix_name, bool overwrite);

  /// Throws BadInput if `claim` would remove this input.
  void protect(const std::filesystem::path& initial_state) const;
  /// Creates the folder, keeps other matrices out of it, and clears it if it is to be overwritten. A shard
  /// lets the other shards in.
  void claim(const std::optional<Shard>& shard = {});
  /// Waits until no other shard holds the lock of this name, and holds it while the result lives. Gives up
  /// when `stop` says so.
  std::optional<RawDescriptor> lock(const std::string& name, const std::function<bool()>& stop) const;

  const std::filesystem::path& path() const { return path_; }
  /// False if the folder is to be overwritten, or a dry run names none.
  bool is_resumed() const { return !overwrite_ && !path_.empty(); }
  /// Relative to `path`. It is found by the job's fingerprint, so a changed job never meets an old result.
  std::filesystem::path run_folder(const Job& job, int repeat) const;

  /// Moves the earlier table to previous/ if it has a result that is not among `run_folders`.
  void keep_earlier_table(const std::vector<std::string>& run_folders) const;
  /// Replaces results.json by `record`, and results.csv by its rows.
  void write_table(const Json& record) const;

 private:
  void clear() const;

  std::filesystem::path path_;
  bool overwrite_;
  std::multimap<std::string, std::string> names_by_fingerprint_;
  RawDescriptor matrix_lock_, runs_lock_, shard_lock_;
};

inline std::filesystem::path shards_folder(const std::filesystem::path& matrix) { return matrix / "shards"; }

/// An empty object if the file is absent or damaged.
Json read_json_object(const std::filesystem::path& file);

/// A section of the run.json in `folder`; an empty object if there is none to read.
Json run_record(const std::filesystem::path& folder, const char* section);

}  // namespace semipic::matrix
