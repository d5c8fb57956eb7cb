// The `diagnostics` list of a case, as docs/diagnostics.md describes it.
#include <fmt/format.h>

#include <algorithm>

#include "lib/case/case_sections.hpp"
#include "lib/case/spelling.hpp"
#include "lib/diagnostics/request.hpp"

namespace semipic {
namespace {

using Kind = AxisReduction::Kind;

constexpr std::int64_t most_values_per_row = 1 << 22;
constexpr std::size_t longest_name = 100;
const Names type_names{"momentum", "temperature", "width", "field_energy", "average", "modes", "histogram"};

std::vector<Input> filled_list(const Input& input) {
  std::vector<Input> items = input.list();
  if (items.empty()) input.fail("the list is empty");
  return items;
}

/// The indices among `names`, whose case matters, of a list of different words.
std::vector<int> parse_choices(const Input& list, const Names& names) {
  std::vector<int> chosen;
  for (const Input& item : filled_list(list)) {
    const std::string word = item.text();
    const int index = static_cast<int>(std::ranges::find(names, word) - names.begin());
    if (index == std::ssize(names)) {
      item.fail(fmt::format("\"{}\" is unknown; {}", excerpt(word),
                            names.empty() ? "the case has no species" : suggestion(word, names)));
    }
    if (std::ranges::count(chosen, index) > 0) item.fail(fmt::format("\"{}\" is listed twice", word));
    chosen.push_back(index);
  }
  return chosen;
}

std::vector<MeshQuantity> parse_quantities(const Input& list, const Problem& problem) {
  std::vector<MeshQuantity> known;
  const auto add = [&](const std::string& owner, const Names& planes, MeshQuantity::Source source,
                       int species) {
    int plane = 0;
    for (const auto name : planes)
      known.push_back({fmt::format("{}.{}", owner, name), source, species, plane++});
  };
  add("E", as_names(axis_names), MeshQuantity::Source::electric, 0);
  add("B", as_names(axis_names), MeshQuantity::Source::magnetic, 0);
  for (int s = 0; s < std::ssize(problem.species); ++s) {
    add(problem.species[s].name,
        {"density", "current.x", "current.y", "current.z", "pressure.xx", "pressure.xy", "pressure.xz",
         "pressure.yy", "pressure.yz", "pressure.zz"},
        MeshQuantity::Source::species, s);
  }
  Names names;
  for (const MeshQuantity& quantity : known) names.push_back(quantity.name);
  std::vector<MeshQuantity> quantities;
  for (const int index : parse_choices(list, names)) quantities.push_back(known[index]);
  return quantities;
}

/// A list of mode numbers, or {"from": first, "to": last}.
std::vector<int> parse_mode_numbers(const Input& input, int cells) {
  const int nyquist = cells / 2;
  std::vector<int> modes;
  if (input.is_object()) {
    const InputObject range = input.object({"from", "to"});
    const int first = range.at("from").count(-nyquist, nyquist);
    const int last = range.at("to").count(first, nyquist);
    for (int mode = first; mode <= last; ++mode) modes.push_back(mode);
    return modes;
  }
  for (const Input& item : filled_list(input)) {
    modes.push_back(item.count(-nyquist, nyquist));
    if (std::ranges::count(modes, modes.back()) > 1) item.fail("this mode is listed twice");
  }
  return modes;
}

void parse_modes(const Input& input, const Grid& grid, ProjectionRequest& request) {
  const InputObject modes = input.object(as_names(axis_names));
  if (input.members().empty()) input.fail("give the mode numbers along x, y or z");
  for (int axis = 0; axis < 3; ++axis) {
    const auto numbers = modes.find(axis_names[axis]);
    request.axes[axis].kind = numbers ? Kind::fourier : Kind::mean;
    if (numbers) request.axes[axis].modes = parse_mode_numbers(*numbers, grid.cells[axis]);
  }
}

void parse_slices(const Input& input, const Grid& grid, Kind free_kind, ProjectionRequest& request) {
  const InputObject at = input.object(as_names(axis_names));
  for (int axis = 0; axis < 3; ++axis) {
    const auto position = at.find(axis_names[axis]);
    if (!position) continue;
    if (request.axes[axis].kind != free_kind) position->fail("this axis is already in `over` or `modes`");
    request.axes[axis] = {Kind::slice, 1, position->number(0, grid.length[axis])};
  }
}

void parse_stride(const Input& input, ProjectionRequest& request) {
  const Int3 stride = input.counts(1, 1 << 30);
  for (int axis = 0; axis < 3; ++axis) {
    if (stride[axis] > 1 && request.axes[axis].kind != Kind::keep) {
      input.fail(fmt::format("{} is averaged or sliced, so its stride must be 1", axis_names[axis]));
    }
    request.axes[axis].stride = stride[axis];
  }
}

void limit_row(const Input& item, double values) {
  if (values > most_values_per_row) {
    item.fail(
        fmt::format("a row would hold {:.3g} values, and the limit is {}; ask for fewer, or use snapshots",
                    values, most_values_per_row));
  }
}

ProjectionRequest parse_projection(const Input& item, const InputObject& keys, const Problem& problem,
                                   bool fourier) {
  ProjectionRequest request{parse_quantities(keys.at("quantities"), problem)};
  if (fourier) parse_modes(keys.at("modes"), problem.grid, request);
  if (const auto over = keys.find("over")) {
    for (const Input& axis : over->list()) request.axes[axis.one_of(as_names(axis_names))].kind = Kind::mean;
  }
  if (const auto at = keys.find("at"))
    parse_slices(*at, problem.grid, fourier ? Kind::mean : Kind::keep, request);
  if (const auto stride = keys.find("stride")) parse_stride(*stride, request);

  limit_row(item, row_length(request, problem));
  return request;
}

/// The range of x, y or z defaults to the box.
HistogramAxis parse_histogram_axis(const Input& input, const Grid& grid) {
  const InputObject keys = input.object({"of", "bins", "range"});
  const int index = static_cast<int>(keys.at("of").one_of(as_names(coordinate_names)));
  HistogramAxis axis{static_cast<Coordinate>(index), keys.at("bins").count(1)};
  if (index < 3 && !keys.find("range")) return {axis.coordinate, axis.bins, 0, grid.length[index]};
  constexpr double largest = 1e100;
  const std::vector<Input> ends = keys.at("range").list(2);
  axis.low = ends[0].number(-largest, largest);
  axis.high = ends[1].number(-largest, largest);
  if (!(axis.low < axis.high)) keys.at("range").fail("the first end must lie below the second");
  return axis;
}

HistogramRequest parse_histogram(const Input& item, const InputObject& keys, const Problem& problem) {
  Names species;
  for (const Species& one : problem.species) species.push_back(one.name);
  HistogramRequest request{parse_choices(keys.at("species"), species)};
  const auto origin = keys.find("origin");
  request.origin = origin ? origin->vector() : 0.5 * problem.grid.length;
  for (const Input& axis : filled_list(keys.at("axes"))) {
    if (request.axes.size() == most_histogram_axes) axis.fail("a histogram has at most three axes");
    request.axes.push_back(parse_histogram_axis(axis, problem.grid));
  }
  limit_row(item, row_length(request, problem));
  return request;
}

void parse_schedule(const InputObject& keys, DiagnosticRequest& request) {
  if (const auto steps = keys.find("steps")) {
    for (const Input& step : steps->list()) request.steps.push_back(step.integer(0, most_steps));
    request.every = 0;
  }
  if (const auto every = keys.find("every")) request.every = every->integer(0, most_steps);
  if (const auto until = keys.find("until")) request.last_step = until->integer(0, most_steps);
  if (const auto digits = keys.find("digits")) request.digits = digits->count(1, 17);
}

DiagnosticRequest parse_request(const Input& item, const Problem& problem) {
  const InputObject keys = item.object({"type", "name", "every", "until", "steps", "digits", "quantities",
                                        "over", "at", "stride", "modes", "species", "axes", "origin"});
  const std::size_t index = keys.at("type").one_of(type_names);
  const std::string type(type_names[index]);
  const std::string reason = "it does not apply to the type " + type;
  const bool projection = type == "average" || type == "modes";
  if (!projection) keys.refuse({"quantities", "at"}, reason);
  if (type != "average") keys.refuse({"over", "stride"}, reason);
  if (type != "modes") keys.refuse({"modes"}, reason);
  if (type != "histogram") keys.refuse({"species", "axes", "origin"}, reason);

  DiagnosticRequest request{type};
  if (const auto name = keys.find("name")) {
    request.name = name->text();
    if (!is_plain_name(request.name) || request.name.size() > longest_name) {
      name->expected(fmt::format("at most {} letters, digits and _", longest_name));
    }
  }
  if (index < bulk_names.size()) request.what = static_cast<BulkRequest>(index);
  if (projection) request.what = parse_projection(item, keys, problem, type == "modes");
  if (type == "histogram") request.what = parse_histogram(item, keys, problem);
  parse_schedule(keys, request);
  return request;
}

}  // namespace

std::vector<DiagnosticRequest> parse_diagnostics(const Input& list, const Problem& problem) {
  std::vector<DiagnosticRequest> requests;
  for (const Input& item : list.list()) {
    DiagnosticRequest request = parse_request(item, problem);
    for (const DiagnosticRequest& earlier : requests) {
      // Some file systems ignore case.
      if (lower_case(earlier.name) == lower_case(request.name)) {
        item.fail(fmt::format("another diagnostic is named \"{}\"; give each its own `name`", earlier.name));
      }
    }
    requests.push_back(std::move(request));
  }
  return requests;
}

}  // namespace semipic
