// An HDF5 file that all ranks fill. Each hands its data to its writer a little at a time. One writer makes
// one file; several each make a piece, and the file itself then shows their data through virtual datasets.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/host_state.hpp"
#include "lib/io/hdf5.hpp"
#include "lib/io/seal.hpp"
#include "lib/io/writers.hpp"

namespace semipic {

/// Every call is collective. The functions given to it run later, on a writer's queue, so they own their
/// data.
class GatheredFile {
 public:
  GatheredFile(Writers& writers, const Path& path, hsize_t reserved_bytes = 0);
  /// Rank 0 writes it all.
  GatheredFile(const Communicator& communicator, WriteQueue& queue, const Path& path,
               hsize_t reserved_bytes = 0);

  bool in_pieces() const { return writers_.count() > 1; }
  /// The ranks whose data lie in the same piece as this one's.
  const std::vector<int>& group() const { return writers_.group(writers_.own_group()); }

  /// Changes the file itself, on rank 0.
  void edit(std::function<void(h5::OutputFile&)> change, std::uint64_t bytes_held = 0);
  /// Changes each piece, or the file itself if there is one writer.
  void edit_pieces(std::function<void(h5::OutputFile&)> change, std::uint64_t bytes_held = 0);

  /// Creates one dataset of `extent` points for each component, and writes each rank's `box` into them.
  void write_field(const std::vector<std::string>& datasets, Int3 extent, HostField box);

  /// Hands `write` each rank's `piece(0)` to `piece(count - 1)`, in the order of the ranks of a group.
  template <class T>
  void stream(std::uint64_t count, const std::function<std::vector<T>(std::uint64_t)>& piece,
              const std::function<void(h5::OutputFile&, const std::vector<T>&)>& write) {
    const auto take = [&](std::vector<T> values) {
      const std::uint64_t bytes = values.size() * sizeof(T);
      edit_pieces([write, values = std::move(values)](h5::OutputFile& file) { write(file, values); }, bytes);
    };
    const int writer = group().front();
    if (!writers_.writes()) {
      wait_for_turn();
      send_value(communicator_, count, writer);
      for (std::uint64_t i = 0; i < count; ++i) send_sequence(communicator_, piece(i), writer);
      return;
    }
    for (std::uint64_t i = 0; i < count; ++i) take(piece(i));
    for (const int rank : std::span(group()).subspan(1)) {
      wake(rank);
      for (auto left = receive_value<std::uint64_t>(communicator_, rank); left > 0; --left)
        take(receive_sequence<std::vector<T>>(communicator_, rank));
    }
  }

  /// Each piece has a list `name`, with its ranks' values in turn. This shows them as one list in the order
  /// of all the ranks, whose parts begin at `starts`.
  void join_list(const std::string& name, h5::Handle (*type)(), const std::vector<std::uint64_t>& starts);

  /// Closes the file, lets `finish` amend it, and gives it its name once every piece has its own.
  void commit(std::function<void(const Path&)> finish = {});
  /// The same with a seal on the file and on each piece, which the file repeats in its dataset `piece_seals`.
  /// `known` is of this rank's piece. Rank 0 runs `then` once the file has its name.
  void commit_sealed(const std::shared_ptr<const std::vector<detail::Checksum>>& known,
                     std::function<void()> then);

 private:
  struct Target;

  void open(hsize_t reserved_bytes);
  void show_boxes(const std::vector<std::string>& datasets, Int3 extent, const HostField& box);
  std::string source_of(int group) const;
  /// `finish_piece` runs on each writer, then `between` on every rank's main thread, then `finish` on rank 0.
  void commit_in_stages(const std::function<void(Target&)>& finish_piece, std::function<void()> between,
                        std::function<void(Target&)> finish);
  /// A rank sends only when its writer asks, or thousands of small messages would pile up there.
  void wake(int rank) const;
  void wait_for_turn() const;

  std::optional<Writers> lone_writer_;
  Writers& writers_;
  const Communicator& communicator_;
  Path path_;
  std::shared_ptr<Target> main_, piece_;  ///< the same, if there is one writer
};

}  // namespace semipic
