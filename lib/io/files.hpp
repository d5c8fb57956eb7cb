// Files that are whole or absent, whenever the program stops. Every error is a Failure that names the file.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace semipic {

using Path = std::filesystem::path;

/// An open file or folder.
class Descriptor {
 public:
  /// `flags` are those of open(2).
  Descriptor(Path path, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  /// Returns the number of bytes read, which is 0 at the end of the file.
  std::size_t read_at(std::uint64_t offset, std::span<char> bytes) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  void truncate(std::uint64_t size) const;
  /// Returns when the disk has the contents.
  void sync() const;
  /// Sets the disk to work on what has been written so far, without waiting for it.
  void start_sync() const;
  /// False if another process holds the lock. A file system without locks always grants it.
  bool try_lock() const;

 private:
  [[noreturn]] void fail(const char* action) const;

  Path path_;
  int descriptor_;
};

/// A file that is written as NAME.part and gets its name only when it is complete and on the disk.
class PartFile {
 public:
  explicit PartFile(Path path);
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  /// Removes what was not committed.
  ~PartFile();

  const Path& part() const { return part_; }
  void commit() const;

 private:
  Path path_, part_;
};

void write_atomically(const Path& path, std::string_view text);
void create_folder(const Path& path);
/// Does nothing if the file is absent.
void remove_file(const Path& path);
/// The paths in a folder; none if it is absent.
std::vector<Path> files_in(const Path& folder);

/// A file that several ranks write keeps its data in NAME.pieces/, one piece for each of them.
Path piece_path(const Path& file, int number);

/// The files FOLDER/PREFIX00000010.h5, one for each step, with their pieces.
struct FileSeries {
  Path folder;
  std::string prefix;

  Path path_of(std::int64_t step) const;
  /// Ascending.
  std::vector<std::int64_t> steps() const;
  /// True if the step has a file, or the pieces of one.
  bool has_trace_of(std::int64_t step) const;
  /// Removes the later steps, and any unfinished file.
  void remove_after(std::int64_t step) const;
  void keep_last(std::size_t count) const;
};

}  // namespace semipic
