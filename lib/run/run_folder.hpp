// The folder of one run: which files in it are semipic's, and who may write there. Rank 0 keeps it for all.
#pragma once

#include <functional>
#include <optional>

#include "lib/comm/communicator.hpp"
#include "lib/io/files.hpp"

namespace semipic {

/// Collective. Runs `work` on rank 0, and throws its Error, if any, on every rank.
void on_rank_zero(const Communicator& communicator, const std::function<void()>& work);

inline Path record_path(const Path& folder) { return folder / "run.json"; }
inline Path history_path(const Path& folder) { return folder / "history.csv"; }
inline Path timeline_path(const Path& folder) { return folder / "timeline.json"; }
inline Path diagnostics_folder(const Path& folder) { return folder / "diagnostics"; }
inline Path diagnostic_path(const Path& folder, const std::string& name) {
  return diagnostics_folder(folder) / (name + ".csv");
}

enum class FolderUse { fresh, overwrite, resume };

class RunFolder {
 public:
  /// Creates the folder and holds it until the process ends. Throws BadInput if another run holds it, if a
  /// fresh run would replace results, or if there is nothing to resume. Removes nothing.
  RunFolder(const Path& path, FolderUse use);

  /// Throws BadInput, naming `key`, if `clear` would remove this input.
  void protect(const Path& input, const std::string& key) const;
  /// Removes what semipic wrote, and nothing else.
  void clear() const;
  /// Removes the snapshots and checkpoints after a step, from which the run goes on anew.
  void remove_after(std::int64_t step) const;

 private:
  std::vector<Path> results() const;

  Path path_;
  std::optional<Descriptor> lock_;
};

}  // namespace semipic
