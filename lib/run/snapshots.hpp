// A run's snapshots: when they are due, what they hold, and the sums of those that are means over steps.
#pragma once

#include "lib/io/snapshot.hpp"
#include "lib/run/engine.hpp"
#include "lib/run/prepare.hpp"

namespace semipic {

/// An interval of 0 means never.
inline bool is_due(std::int64_t step, std::int64_t interval) { return interval > 0 && step % interval == 0; }

SnapshotContents snapshot_contents(const OutputSetup& output, std::int64_t step);

namespace detail {

/// Collective, and called at every step.
void serve_snapshots(const Path& folder, const Case& setup, Engine& engine, std::int64_t step,
                     Writers& writers);
/// The most FP64 planes of the mesh that the sums for `output.average_steps` hold at once.
double summed_planes(const Case& setup);

}  // namespace detail
}  // namespace semipic
