// An HDF5 file that all ranks fill and rank 0 writes, piece by piece, so that no rank holds the whole state.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/host_state.hpp"
#include "lib/io/hdf5.hpp"
#include "lib/io/write_queue.hpp"

namespace semipic {

/// Every call is collective. The functions given to it run later, on rank 0's queue, so they own their data.
class GatheredFile {
 public:
  GatheredFile(const Communicator& communicator, WriteQueue& queue, const Path& path,
               hsize_t reserved_bytes = 0);

  void edit(std::function<void(h5::OutputFile&)> change, std::uint64_t bytes_held = 0);

  /// Creates one dataset of `extent` points for each component, and writes each rank's `box` into them.
  void write_field(const std::vector<std::string>& datasets, Int3 extent, HostField box);

  /// Hands `write` each rank's `piece(0)` to `piece(count - 1)`, in the order of the ranks.
  template <class T>
  void stream(std::uint64_t count, const std::function<std::vector<T>(std::uint64_t)>& piece,
              const std::function<void(h5::OutputFile&, const std::vector<T>&)>& write) {
    const auto take = [&](std::vector<T> values) {
      const std::uint64_t bytes = values.size() * sizeof(T);
      edit([write, values = std::move(values)](h5::OutputFile& file) { write(file, values); }, bytes);
    };
    if (communicator_.rank() != 0) {
      wait_for_turn();
      send_value(communicator_, count, 0);
      for (std::uint64_t i = 0; i < count; ++i) send_sequence(communicator_, piece(i), 0);
      return;
    }
    for (std::uint64_t i = 0; i < count; ++i) take(piece(i));
    for (int rank = 1; rank < communicator_.size(); ++rank) {
      wake(rank);
      for (auto left = receive_value<std::uint64_t>(communicator_, rank); left > 0; --left)
        take(receive_sequence<std::vector<T>>(communicator_, rank));
    }
  }

  /// Closes the file, lets `finish` amend it, and gives it its name.
  void commit(std::function<void(const Path&)> finish = {});

 private:
  struct Target {
    std::optional<PartFile> part;
    std::optional<h5::OutputFile> file;
  };

  /// A rank sends only when rank 0 asks, or thousands of small messages would pile up there.
  void wake(int rank) const;
  void wait_for_turn() const;

  const Communicator& communicator_;
  WriteQueue& queue_;
  std::shared_ptr<Target> target_ = std::make_shared<Target>();
};

}  // namespace semipic
