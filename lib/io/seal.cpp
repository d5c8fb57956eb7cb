#include "lib/io/seal.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <limits>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

std::string text_of(const detail::Checksum& whole) {
  std::string text = fmt::format("semipic checkpoint bytes={} crc32={:08x}\n", whole.end, whole.crc);
  text.resize(seal_bytes);
  return text;
}

std::string damaged(const Path& path) { return path.string() + " is damaged: its size or checksum is wrong"; }

}  // namespace

namespace detail {

void Checksum::add(std::span<const std::byte> bytes) {
  if (!bytes.empty()) crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  end += bytes.size();
}

void Checksum::add(const Checksum& next) {
  crc = crc32_combine(crc, next.crc, static_cast<z_off_t>(next.end - next.first));
  end = next.end;
}

void Checksum::read_up_to(const Descriptor& file, std::uint64_t limit) {
  std::vector<char> buffer(std::size_t{1} << 20);
  while (const std::size_t count =
             file.read_at(end, std::span(buffer).first(std::min<std::uint64_t>(buffer.size(), limit - end))))
    add(std::as_bytes(std::span(buffer).first(count)));
}

Checksum seal_around(const Path& path, std::vector<Checksum> known) {
  const Descriptor file(path, O_RDWR);
  std::ranges::sort(known, {}, &Checksum::first);
  Checksum whole;
  for (const Checksum& stretch : known) {
    whole.read_up_to(file, stretch.first);
    whole.add(stretch);
  }
  whole.read_up_to(file, std::numeric_limits<std::uint64_t>::max());
  file.write_at(0, text_of(whole));
  return whole;
}

Checksum stated_seal(const Path& path) {
  std::string text(seal_bytes, '\0');
  Descriptor(path, O_RDONLY).read_at(0, text);
  Checksum stated;
  std::sscanf(text.c_str(), "semipic checkpoint bytes=%" SCNu64 " crc32=%" SCNx64, &stated.end, &stated.crc);
  std::error_code unknown;
  if (text != text_of(stated) || std::filesystem::file_size(path, unknown) != stated.end)
    throw Failure(damaged(path));
  return stated;
}

std::string first_damage(const std::vector<Path>& files, const std::vector<Checksum>& seals,
                         const Communicator& communicator) {
  // The files are laid end to end and cut into a share for each rank. No two overlaps of a file and a share
  // then have the same sum of their numbers.
  std::vector<std::uint64_t> starts{0};
  for (const Checksum& whole : seals) starts.push_back(starts.back() + whole.end - whole.first);
  const std::uint64_t share = starts.back() / communicator.size() + 1;
  const auto overlap = [&](std::size_t file, std::uint64_t rank) {
    const auto place = [&](std::uint64_t byte) {
      return seal_bytes + std::clamp(byte, starts[file], starts[file + 1]) - starts[file];
    };
    return Checksum{place(rank * share), place((rank + 1) * share)};
  };
  std::vector<std::uint64_t> crcs(files.size() + communicator.size());
  std::string trouble;
  try {
    for (std::size_t file = 0; file < files.size(); ++file) {
      const Checksum wanted = overlap(file, communicator.rank());
      if (wanted.first == wanted.end) continue;
      Checksum part{wanted.first, wanted.first};
      part.read_up_to(Descriptor(files[file], O_RDONLY), wanted.end);
      crcs[file + communicator.rank()] = part.crc;
    }
  } catch (const Failure& error) {
    trouble = error.what();
  }
  if (trouble = first_text(communicator, trouble); !trouble.empty()) return trouble;
  communicator.sum(crcs);
  for (std::size_t file = 0; file < files.size(); ++file) {
    Checksum whole;
    for (std::uint64_t rank = starts[file] / share; rank * share < starts[file + 1]; ++rank) {
      Checksum part = overlap(file, rank);
      part.crc = crcs[file + rank];
      whole.add(part);
    }
    if (whole != seals[file]) return damaged(files[file]);
  }
  return {};
}

}  // namespace detail

void seal(const Path& path) { detail::seal_around(path, {}); }

std::string damage_of(const Path& path) {
  try {
    return detail::first_damage({path}, {detail::stated_seal(path)}, Communicator());
  } catch (const Failure& error) {
    return error.what();
  }
}

}  // namespace semipic
