// Finds the checkpoint that a resumed run goes on from.
#pragma once

#include "lib/io/files.hpp"
#include "lib/run/record.hpp"

namespace semipic {

struct ResumePoint {
  Path checkpoint;
  Summary summary;  ///< of the run up to there
  std::string record;
};

/// Collective, and changes no file. Takes the named step, or else the last checkpoint that is whole. Returns
/// nothing for a run that was killed before its first checkpoint, which starts again. Throws if there is no
/// good checkpoint, if going back to it would discard results unasked, or if `setup` changes the physics or
/// ends earlier. What it warns of is added to `warnings`.
std::optional<ResumePoint> find_resume_point(const Path& folder, std::optional<std::int64_t> step,
                                             const Case& setup, const Communicator& communicator,
                                             std::vector<std::string>* warnings = nullptr);

}  // namespace semipic
