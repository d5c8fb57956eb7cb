#include "lib/io/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <optional>
#include <system_error>

#include "lib/core/error.hpp"

namespace semipic {
namespace {

constexpr std::string_view part_suffix = ".part";

void check(const std::error_code& error, const char* action, const Path& path) {
  if (error) throw Failure(fmt::format("cannot {} {}: {}", action, path.string(), error.message()));
}

Path pieces_folder(Path file) { return file.replace_extension(".pieces"); }

/// The step, if `file` is exactly the series' name for it with this extension.
std::optional<std::int64_t> step_of(const FileSeries& series, const Path& file, const char* extension) {
  const std::string name = file.filename().string();
  if (!name.starts_with(series.prefix)) return {};
  std::int64_t step = -1;
  std::from_chars(name.data() + series.prefix.size(), name.data() + name.size(), step);
  if (step < 0 || name != series.path_of(step).filename().replace_extension(extension)) return {};
  return step;
}

constexpr std::string_view piece_prefix = "piece_";

/// The file goes first, so that a kill cannot leave it without its pieces.
void remove_with_pieces(const Path& file) {
  remove_file(file);
  for (const Path& piece : files_in(pieces_folder(file))) {
    if (piece.filename().string().starts_with(piece_prefix)) remove_file(piece);
  }
  ::rmdir(pieces_folder(file).c_str());  // It stays if it holds someone else's file.
}

}  // namespace

Descriptor::Descriptor(Path path, int flags)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail("open");
}

Descriptor::~Descriptor() { ::close(descriptor_); }

void Descriptor::fail(const char* action) const {
  const std::string cause = std::generic_category().message(errno);
  throw Failure(fmt::format("cannot {} {}: {}", action, path_.string(), cause));
}

std::size_t Descriptor::read_at(std::uint64_t offset, std::span<char> bytes) const {
  while (true) {
    const ssize_t count = ::pread(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count >= 0) return count;
    if (errno != EINTR) fail("read");
  }
}

void Descriptor::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail("write");
    bytes.remove_prefix(count);
    offset += count;
  }
}

void Descriptor::truncate(std::uint64_t size) const {
  if (::ftruncate(descriptor_, static_cast<off_t>(size)) != 0) fail("shorten");
}

void Descriptor::sync() const {
  // EINVAL: this file system cannot sync this kind of file.
  if (::fsync(descriptor_) != 0 && errno != EINVAL) fail("write");
}

void Descriptor::start_sync() const {
  // This is only a hint; `sync` reports what went wrong.
  ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool Descriptor::try_lock() const {
  return ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

PartFile::PartFile(Path path) : path_(std::move(path)), part_(path_.string().append(part_suffix)) {
  remove_file(part_);
}

PartFile::~PartFile() { ::unlink(part_.c_str()); }

void PartFile::commit() const {
  Descriptor(part_, O_RDWR).sync();
  std::error_code error;
  std::filesystem::rename(part_, path_, error);
  check(error, "write", path_);
  Descriptor(std::filesystem::absolute(path_).parent_path(), O_RDONLY | O_DIRECTORY).sync();
}

void write_atomically(const Path& path, std::string_view text) {
  const PartFile file(path);
  Descriptor(file.part(), O_WRONLY | O_CREAT | O_EXCL).write_at(0, text);
  file.commit();
}

void create_folder(const Path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  check(error, "create the folder", path);
}

void remove_file(const Path& path) {
  std::error_code error;
  std::filesystem::remove(path, error);
  check(error, "remove", path);
}

std::vector<Path> files_in(const Path& folder) {
  std::error_code error;
  if (!std::filesystem::is_directory(folder, error)) return {};
  const std::filesystem::directory_iterator entries(folder, error);
  check(error, "read", folder);
  return {begin(entries), end(entries)};
}

Path piece_path(const Path& file, int number) {
  return pieces_folder(file) / fmt::format("{}{:05}.h5", piece_prefix, number);
}

Path FileSeries::path_of(std::int64_t step) const { return folder / fmt::format("{}{:08}.h5", prefix, step); }

std::vector<std::int64_t> FileSeries::steps() const {
  std::vector<std::int64_t> found;
  for (const Path& file : files_in(folder)) {
    if (const auto step = step_of(*this, file, ".h5")) found.push_back(*step);
  }
  std::sort(found.begin(), found.end());
  return found;
}

bool FileSeries::has_trace_of(std::int64_t step) const {
  return std::filesystem::exists(path_of(step)) || std::filesystem::exists(pieces_folder(path_of(step)));
}

void FileSeries::remove_after(std::int64_t step) const {
  for (const Path& file : files_in(folder)) {
    if (step_of(*this, file, ".h5") > step) remove_with_pieces(file);
    if (step_of(*this, file, ".h5.part")) remove_file(file);
    if (const auto owner = step_of(*this, file, ".pieces");
        owner && !std::filesystem::exists(path_of(*owner)))
      remove_with_pieces(path_of(*owner));
  }
}

void FileSeries::keep_last(std::size_t count) const {
  const std::vector<std::int64_t> all = steps();
  for (std::size_t i = 0; i + count < all.size(); ++i) remove_with_pieces(path_of(all[i]));
}

}  // namespace semipic
