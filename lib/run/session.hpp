// A run that a program steps itself. It has all that `semipic run` has: the folder with its history,
// snapshots and run.json, the guards, and checkpoints that either can resume.
#pragma once

#include <memory>

#include "lib/run/run.hpp"

namespace semipic {

struct SessionOptions {
  Path case_file;
  Path folder;
  std::vector<std::string> settings;  ///< each PATH=VALUE, as for `--set`
  FolderUse use = FolderUse::fresh;   ///< or as `--overwrite`, or as `--resume`
  std::vector<StageEntry> stages;     ///< added to every step
};

/// With several ranks, every rank makes the same calls. Errors are those of error.hpp. If one is thrown while
/// the session works, run.json records it, and the session takes no further call.
class Session {
 public:
  /// Reads and checks the case, and loads it or resumes from the folder's last good checkpoint.
  Session(const Registry& registry, const SessionOptions& options, const Communicator& communicator = {});
  Session(Session&&) noexcept;
  /// Calls `finish`, unless that is done or an exception is on its way.
  ~Session();

  /// Takes one step and writes what is due. Once `time.steps` are done it returns false, and does nothing.
  bool step();
  /// Takes the remaining steps and calls `finish`. Like `semipic run`, and unlike `step`, it stops with a
  /// checkpoint on a signal or at `time.wall_limit_seconds`.
  const Summary& run();
  /// Returns the file, once it is whole on the disk.
  Path write_checkpoint();
  /// Completes the files. Before `time.steps`, the run counts as stopped and gets a checkpoint. The state
  /// can still be looked at.
  const Summary& finish();

  /// With the strategies that `auto` chose.
  const Case& setup() const;
  std::int64_t steps_done() const;
  double time() const;
  /// Of the whole box.
  Totals totals();

  // Copies of this rank's part, on the host.

  /// On the nodes, at `time()`.
  HostField electric_field();
  /// On the cell centres, at `time()`.
  HostField magnetic_field();
  /// Velocities are at `time()`, and positions half a step later.
  std::vector<ParticleRecord> particles();
  Real3 position_of(const ParticleRecord& particle) const;

  /// The data where it lives, for a program's own kernels. Only a Stage may change it.
  const State& state();
  const Context& context();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace semipic
