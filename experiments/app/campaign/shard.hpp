// `--shard K/N`: several processes, such as the jobs of a Slurm array, share the rows of one matrix. Each
// keeps the outcomes of its own rows in shards/, and puts the table together from all the files there.
#pragma once

#include <string>
#include <vector>

#include "experiments/app/campaign/table.hpp"

namespace semipic::matrix {

struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;

  /// The rows are dealt out in turn, since neighbours tend to cost alike.
  bool holds(std::size_t row) const { return row % count == index; }
  /// Such as "2_of_8".
  std::string name() const;
};

/// From "K/N". Throws BadInput.
Shard parse_shard(const std::string& text);

class ShardFiles {
 public:
  ShardFiles(const std::filesystem::path& matrix_folder, Shard shard, const Matrix& matrix,
             const std::vector<Trial>& trials);

  /// Saves the outcomes of this shard's rows, and replaces the others by what their shards have saved.
  void exchange(std::vector<Outcome>& outcomes) const;

 private:
  std::filesystem::path file_of(const Shard& shard) const { return folder_ / (shard.name() + ".json"); }

  std::filesystem::path folder_;
  Shard shard_;
  std::vector<std::string> identities_;  ///< by row
};

}  // namespace semipic::matrix
