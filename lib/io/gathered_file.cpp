#include "lib/io/gathered_file.hpp"

namespace semipic {
namespace {

void write_box(h5::OutputFile& file, const std::vector<std::string>& datasets, const HostField& box) {
  const h5::Slab slab{h5::extent_of(box.first), h5::extent_of(box.extent)};
  const double* values = box.values.data();
  for (const std::string& name : datasets) {
    file.dataset(name).write(H5T_NATIVE_DOUBLE, values, slab);
    values += product(box.extent);
  }
}

}  // namespace

GatheredFile::GatheredFile(const Communicator& communicator, WriteQueue& queue, const Path& path,
                           hsize_t reserved_bytes)
    : communicator_(communicator), queue_(queue) {
  if (communicator_.rank() != 0) return;
  queue_.submit(0, [target = target_, path, reserved_bytes] {
    create_folder(path.parent_path());
    target->file.emplace(target->part.emplace(path).part(), reserved_bytes);
  });
}

void GatheredFile::edit(std::function<void(h5::OutputFile&)> change, std::uint64_t bytes_held) {
  if (communicator_.rank() != 0) return;
  queue_.submit(bytes_held, [target = target_, change = std::move(change)] { change(*target->file); });
}

void GatheredFile::write_field(const std::vector<std::string>& datasets, Int3 extent, HostField box) {
  if (communicator_.rank() != 0) {
    wait_for_turn();
    send_value(communicator_, box.first, 0);
    send_value(communicator_, box.extent, 0);
    send_sequence(communicator_, box.values, 0);
    return;
  }
  edit([datasets, extent](h5::OutputFile& file) {
    for (const std::string& name : datasets)
      file.create_dataset(name, H5T_NATIVE_DOUBLE, h5::extent_of(extent));
  });
  const auto take = [&](HostField part) {
    const std::uint64_t bytes = part.values.size() * sizeof(double);
    edit([datasets, part = std::move(part)](h5::OutputFile& file) { write_box(file, datasets, part); },
         bytes);
  };
  take(std::move(box));
  for (int rank = 1; rank < communicator_.size(); ++rank) {
    wake(rank);
    HostField part;
    part.first = receive_value<Int3>(communicator_, rank);
    part.extent = receive_value<Int3>(communicator_, rank);
    part.values = receive_sequence<std::vector<double>>(communicator_, rank);
    take(std::move(part));
  }
}

void GatheredFile::commit(std::function<void(const Path&)> finish) {
  if (communicator_.rank() != 0) return;
  queue_.submit(0, [target = std::move(target_), finish = std::move(finish)] {
    target->file->close();
    if (finish) finish(target->part->part());
    target->part->commit();
  });
}

void GatheredFile::wake(int rank) const { send_value(communicator_, std::byte{}, rank); }

void GatheredFile::wait_for_turn() const { receive_value<std::byte>(communicator_, 0); }

}  // namespace semipic
