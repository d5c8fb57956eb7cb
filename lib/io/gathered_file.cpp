#include "lib/io/gathered_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

namespace semipic {
namespace {

/// After this much, the disk is set to work while the next data are still being gathered.
constexpr std::uint64_t bytes_worth_syncing = 8 << 20;

void write_box(h5::OutputFile& file, const std::vector<std::string>& datasets, const HostField& box) {
  const h5::Slab slab{h5::extent_of(box.first), h5::extent_of(box.extent)};
  const double* values = box.values.data();
  for (const std::string& name : datasets) {
    file.dataset(name).write(H5T_NATIVE_DOUBLE, values, slab);
    values += product(box.extent);
  }
}

/// In a piece, each rank's box is a dataset of its own.
std::string box_name(const std::string& dataset, int rank) {
  return fmt::format("{}/rank_{}", dataset, rank);
}

void write_own_box(h5::OutputFile& file, const std::vector<std::string>& datasets, const HostField& box,
                   int rank) {
  const h5::Extent shape = h5::extent_of(box.extent);
  const double* values = box.values.data();
  for (const std::string& name : datasets) {
    file.create_dataset(box_name(name, rank), H5T_NATIVE_DOUBLE, shape)
        .write(H5T_NATIVE_DOUBLE, values, {{0, 0, 0}, shape});
    values += product(box.extent);
  }
}

}  // namespace

/// Only the queue's jobs touch it.
struct GatheredFile::Target {
  std::optional<PartFile> part;
  std::optional<h5::OutputFile> file;
  std::uint64_t unsynced = 0;

  void create(const Path& path, hsize_t reserved_bytes) {
    create_folder(path.parent_path());
    file.emplace(part.emplace(path).part(), reserved_bytes);
  }
  void close() {
    file->close();
    file.reset();
  }
};

GatheredFile::GatheredFile(Writers& writers, const Path& path, hsize_t reserved_bytes)
    : writers_(writers), communicator_(writers.communicator()), path_(path) {
  open(reserved_bytes);
}

GatheredFile::GatheredFile(const Communicator& communicator, WriteQueue& queue, const Path& path,
                           hsize_t reserved_bytes)
    : lone_writer_(std::in_place, communicator, queue),
      writers_(*lone_writer_),
      communicator_(communicator),
      path_(path) {
  open(reserved_bytes);
}

void GatheredFile::open(hsize_t reserved_bytes) {
  main_ = std::make_shared<Target>();
  piece_ = in_pieces() ? std::make_shared<Target>() : main_;
  const auto create = [&](const std::shared_ptr<Target>& target, const Path& path) {
    writers_.submit(0, [target, path, reserved_bytes] { target->create(path, reserved_bytes); });
  };
  if (communicator_.rank() == 0) create(main_, path_);
  if (in_pieces() && writers_.writes()) create(piece_, piece_path(path_, writers_.own_group()));
}

void GatheredFile::edit(std::function<void(h5::OutputFile&)> change, std::uint64_t bytes_held) {
  if (communicator_.rank() != 0) return;
  writers_.submit(bytes_held, [target = main_, change = std::move(change)] { change(*target->file); });
}

void GatheredFile::edit_pieces(std::function<void(h5::OutputFile&)> change, std::uint64_t bytes_held) {
  if (!writers_.writes()) return;
  writers_.submit(bytes_held, [target = piece_, change = std::move(change), bytes_held] {
    change(*target->file);
    target->unsynced += bytes_held;
    if (target->unsynced < bytes_worth_syncing) return;
    Descriptor(target->part->part(), O_WRONLY).start_sync();
    target->unsynced = 0;
  });
}

void GatheredFile::write_field(const std::vector<std::string>& datasets, Int3 extent, HostField box) {
  if (in_pieces()) {
    show_boxes(datasets, extent, box);
  } else {
    edit([datasets, extent](h5::OutputFile& file) {
      for (const std::string& name : datasets)
        file.create_dataset(name, H5T_NATIVE_DOUBLE, h5::extent_of(extent));
    });
  }
  const int writer = group().front();
  if (!writers_.writes()) {
    wait_for_turn();
    send_value(communicator_, box.first, writer);
    send_value(communicator_, box.extent, writer);
    send_sequence(communicator_, box.values, writer);
    return;
  }
  const auto take = [&](HostField part, int rank) {
    const std::uint64_t bytes = part.values.size() * sizeof(double);
    edit_pieces(
        [datasets, part = std::move(part), rank, apart = in_pieces()](h5::OutputFile& file) {
          apart ? write_own_box(file, datasets, part, rank) : write_box(file, datasets, part);
        },
        bytes);
  };
  take(std::move(box), writer);
  for (const int rank : std::span(group()).subspan(1)) {
    wake(rank);
    HostField part;
    part.first = receive_value<Int3>(communicator_, rank);
    part.extent = receive_value<Int3>(communicator_, rank);
    part.values = receive_sequence<std::vector<double>>(communicator_, rank);
    take(std::move(part), rank);
  }
}

std::string GatheredFile::source_of(int group) const { return piece_path(path_.filename(), group).string(); }

void GatheredFile::show_boxes(const std::vector<std::string>& datasets, Int3 extent, const HostField& box) {
  std::vector<h5::Slab> slabs(communicator_.size());
  for (int axis = 0; axis < 3; ++axis) {
    const auto firsts = communicator_.all_gather(box.first[axis]);
    const auto counts = communicator_.all_gather(box.extent[axis]);
    for (int rank = 0; rank < communicator_.size(); ++rank) {
      slabs[rank].first.push_back(firsts[rank]);
      slabs[rank].count.push_back(counts[rank]);
    }
  }
  if (communicator_.rank() != 0) return;
  for (const std::string& name : datasets) {
    std::vector<h5::Source> sources;
    for (int number = 0; number < writers_.count(); ++number) {
      for (const int rank : writers_.group(number)) {
        const h5::Slab& slab = slabs[rank];
        sources.push_back(
            {source_of(number), box_name(name, rank), slab.count, {{0, 0, 0}, slab.count}, slab});
      }
    }
    edit([name, extent, sources = std::move(sources)](h5::OutputFile& file) {
      file.create_view(name, H5T_NATIVE_DOUBLE, h5::extent_of(extent), sources);
    });
  }
}

void GatheredFile::join_list(const std::string& name, h5::Handle (*type)(),
                             const std::vector<std::uint64_t>& starts) {
  if (!in_pieces() || communicator_.rank() != 0) return;
  std::vector<h5::Source> sources;
  for (int number = 0; number < writers_.count(); ++number) {
    const std::size_t earlier = sources.size();
    hsize_t length = 0;
    for (const int rank : writers_.group(number)) {
      const hsize_t count = starts[rank + 1] - starts[rank];
      h5::Source* last = sources.size() > earlier ? &sources.back() : nullptr;
      if (last != nullptr && last->to.first[0] + last->to.count[0] == starts[rank]) {
        last->from.count[0] = last->to.count[0] += count;
      } else {
        sources.push_back({source_of(number), name, {}, {{length}, {count}}, {{starts[rank]}, {count}}});
      }
      length += count;
    }
    for (h5::Source& source : std::span(sources).subspan(earlier)) source.shape = {length};
  }
  edit([name, type, length = starts.back(), sources = std::move(sources)](h5::OutputFile& file) {
    file.create_view(name, type().id(), {length}, sources);
  });
}

void GatheredFile::commit_in_stages(const std::function<void(Target&)>& finish_piece,
                                    std::function<void()> between, std::function<void(Target&)> finish) {
  auto name_file = [&writers = writers_, target = std::move(main_), finish = std::move(finish)] {
    if (writers.communicator().rank() == 0) writers.submit(0, [target, finish] { finish(*target); });
    writers.when_written([] {});  // so that every rank hears of a failure
  };
  if (!in_pieces()) {
    piece_.reset();
    return name_file();
  }
  if (writers_.writes())
    writers_.submit(0, [target = std::move(piece_), finish_piece] { finish_piece(*target); });
  writers_.when_written([between = std::move(between), name_file = std::move(name_file)] {
    between();
    name_file();
  });
}

void GatheredFile::commit(std::function<void(const Path&)> finish) {
  commit_in_stages(
      [](Target& piece) {
        piece.close();
        piece.part->commit();
      },
      [] {},
      [finish = std::move(finish)](Target& target) {
        target.close();
        if (finish) finish(target.part->part());
        target.part->commit();
      });
}

void GatheredFile::commit_sealed(const std::shared_ptr<const std::vector<detail::Checksum>>& known,
                                 std::function<void()> then) {
  const hsize_t pieces = in_pieces() ? writers_.count() : 0;
  const auto seals = std::make_shared<std::vector<std::uint64_t>>(2 * pieces);
  commit_in_stages(
      [known, seals, place = 2 * writers_.own_group()](Target& piece) {
        piece.close();
        const detail::Checksum seal = detail::seal_around(piece.part->part(), *known);
        piece.part->commit();
        (*seals)[place] = seal.end;
        (*seals)[place + 1] = seal.crc;
      },
      [seals, communicator = communicator_] { communicator.sum(*seals); },
      [known, seals, pieces, then = std::move(then)](Target& target) {
        if (pieces > 0) {
          target.file->create_dataset("piece_seals", H5T_NATIVE_UINT64, {pieces, 2})
              .write(H5T_NATIVE_UINT64, seals->data(), {{0, 0}, {pieces, 2}});
        }
        target.close();
        detail::seal_around(target.part->part(), pieces > 0 ? std::vector<detail::Checksum>{} : *known);
        target.part->commit();
        if (then) then();
      });
}

void GatheredFile::wake(int rank) const { send_value(communicator_, std::byte{}, rank); }

void GatheredFile::wait_for_turn() const { receive_value<std::byte>(communicator_, group().front()); }

}  // namespace semipic
