#include "experiments/app/campaign/shard.hpp"

#include <fmt/format.h>

#include <charconv>

#include "experiments/app/campaign/folder.hpp"
#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"
#include "lib/io/files.hpp"

namespace semipic::matrix {
namespace {

Json json_of(const Outcome& outcome) {
  return {{"status", outcome.status},
          {"reason", outcome.reason},
          {"summaries", outcome.summaries},
          {"reference_error", outcome.reference_error ? Json(*outcome.reference_error) : Json()},
          {"folder", outcome.folder},
          {"columns", outcome.columns}};
}

Outcome outcome_from(const Json& json) {
  const Json& error = json.at("reference_error");
  return {json.at("status"),
          json.at("reason"),
          json.at("summaries").get<std::vector<Json>>(),
          error.is_null() ? std::optional<double>() : error.get<double>(),
          json.at("folder"),
          json.at("columns")};
}

}  // namespace

std::string Shard::name() const { return fmt::format("{}_of_{}", index, count); }

Shard parse_shard(const std::string& text) {
  Shard shard;
  const auto read = [](std::string_view digits, std::size_t& number) {
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
    return error == std::errc() && end == digits.end();
  };
  const std::size_t slash = text.find('/');
  if (slash == text.npos || !read(std::string_view(text).substr(0, slash), shard.index) ||
      !read(std::string_view(text).substr(slash + 1), shard.count) || shard.index >= shard.count) {
    throw BadInput(fmt::format("--shard: expected K/N with K from 0 to N - 1, such as 0/4, but got \"{}\"",
                               excerpt(text)));
  }
  return shard;
}

ShardFiles::ShardFiles(const std::filesystem::path& matrix_folder, Shard shard, const Matrix& matrix,
                       const std::vector<Trial>& trials)
    : folder_(shards_folder(matrix_folder)), shard_(shard) {
  for (const Trial& trial : trials) identities_.push_back(identity_of(matrix, trial.combination));
}

void ShardFiles::exchange(std::vector<Outcome>& outcomes) const {
  for (Shard other{0, shard_.count}; other.index < std::min(other.count, outcomes.size()); ++other.index) {
    const bool own = other.index == shard_.index;
    Json saved = own ? Json::object() : read_json_object(file_of(other));
    for (std::size_t row = other.index; row < outcomes.size(); row += other.count) {
      if (own) {
        saved[identities_[row]] = json_of(outcomes[row]);
      } else if (saved.contains(identities_[row])) {
        // A row that failed in its shard may since have been run by a matrix without shards.
        Outcome told = outcome_from(saved[identities_[row]]);
        if (outcomes[row].status != Status::ok || told.status == Status::ok) outcomes[row] = std::move(told);
      }
    }
    if (own) write_atomically(file_of(other), saved.dump(-1, ' ', false, Json::error_handler_t::replace));
  }
}

}  // namespace semipic::matrix
