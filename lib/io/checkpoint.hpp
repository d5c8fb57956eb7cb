// Checkpoints. Fields and particles are stored globally, so that any decomposition and strategy can go on
// from them; each rank's carried arrays are stored too, so that the same ones go on bit for bit.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/io/files.hpp"
#include "lib/io/writers.hpp"

namespace semipic {

inline constexpr std::uint32_t checkpoint_format = 1;
/// Format 1, with the arrays in the pieces of several writers.
inline constexpr std::uint32_t pieced_checkpoint_format = 2;

/// Arrays that mean something only to the program, plan and decomposition that made them.
struct CarriedArrays {
  std::string owner;  ///< names all three
  std::vector<Array<std::byte>*> arrays;
};

inline FileSeries checkpoint_series(const Path& run_folder) {
  return {run_folder / "checkpoints", "checkpoint_"};
}

/// Collective. The state may change as soon as this returns. `record` is the caller's own text. Rank 0 runs
/// `then`, on its queue, once the checkpoint is whole and has its name.
void write_checkpoint(const FileSeries& series, const Context& context, const State& state,
                      const CarriedArrays& carried, std::string record, Writers& writers,
                      std::function<void()> then = {});
/// The same through rank 0 alone; the file is complete when `queue` gets to its end.
void write_checkpoint(const FileSeries& series, const Context& context, const State& state,
                      const CarriedArrays& carried, std::string record, WriteQueue& queue);

/// Collective. What is wrong with a checkpoint or any of its pieces; empty if nothing is. The readers below
/// trust the files, so ask this first.
std::string checkpoint_damage(const Path& path, const Communicator& communicator = {});

/// Throws Unsupported for another format version.
std::string read_checkpoint_record(const Path& path);

/// Collective. Fills an empty state. Returns true if the carried arrays were this run's and are restored,
/// with the particles in their old order.
bool read_checkpoint(const Path& path, const Context& context, State& state, const CarriedArrays& carried);

/// The size of a checkpoint, for a run of `particles` in all and `carried_bytes` over all ranks.
double checkpoint_bytes(const Problem& problem, double particles, double carried_bytes);

}  // namespace semipic
