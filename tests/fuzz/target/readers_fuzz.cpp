// A libFuzzer target for the case and matrix readers. Any bytes must give a result or a BadInput, and a case
// that is accepted must resolve to a file that parses to itself. See ../run.sh.
#include <cstdint>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <optional>

#include "experiments/app/campaign/matrix_file.hpp"
#include "lib/case/case.hpp"
#include "lib/case/overrides.hpp"
#include "lib/core/error.hpp"
#include "lib/load/survey.hpp"

namespace semipic {
namespace {

/// Empty if the input is refused. Any other exception is a finding.
template <class Read>
auto attempt(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const BadInput&) {
    return std::nullopt;
  }
}

void try_case(const Json& document) {
  constexpr std::int64_t most_surveyed_cells = 256;  // more would only slow the search
  const auto setup = attempt([&] { return parse_case(document); });
  if (!setup) return;
  const Json resolved = resolved_json(*setup);
  if (resolved_json(parse_case(parse_json(resolved.dump(), "resolved"))) != resolved) std::abort();
  if (product(setup->problem.grid.cells) <= most_surveyed_cells) attempt([&] { return survey_case(*setup); });
}

void try_matrix(Json document) {
  // A path would lead the search into this machine's files.
  if (document.contains("case") && document["case"].is_string()) document["case"] = Json::object();
  attempt([&] { return matrix::expand(matrix::parse_matrix(document, "matrix.json")); });
}

/// What follows a form feed is a `--set` assignment.
void try_bytes(const std::string& bytes) {
  const std::size_t feed = bytes.find('\f');
  const auto document = attempt([&] {
    Json read = parse_json(bytes.substr(0, feed), "input");
    if (feed != std::string::npos) apply_overrides(read, {bytes.substr(feed + 1)});
    return read;
  });
  if (!document) return;
  try_case(*document);
  try_matrix(*document);
}

}  // namespace
}  // namespace semipic

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  semipic::try_bytes(std::string(data, data + size));
  return 0;
}
