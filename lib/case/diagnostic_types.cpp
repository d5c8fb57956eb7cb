#include "lib/case/diagnostic_types.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/case/spelling.hpp"
#include "lib/diagnostics/species_moments.hpp"

namespace semipic::detail {
namespace {

using Kind = AxisReduction::Kind;
using Projection = ProjectionRequest;

std::vector<Input> filled_list(const Input& input) {
  std::vector<Input> items = input.list();
  if (items.empty()) input.fail("the list is empty");
  return items;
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
         "pressure.yy", "pressure.yz", "pressure.zz", "momentum.x", "momentum.y", "momentum.z", "heat_flux.x",
         "heat_flux.y", "heat_flux.z", "JdotE"},
        MeshQuantity::Source::species, s);
  }
  for (int axis = 0; axis < 3 && !problem.species.empty(); ++axis)
    known.push_back({fmt::format("J.{}", axis_names[axis]), MeshQuantity::Source::all_species, 0,
                     moment_plane::current + axis});
  if (!problem.species.empty())
    known.push_back({"JdotE", MeshQuantity::Source::all_species, 0, moment_plane::j_dot_e});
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

Json filled_list_schema(const Json& item) {
  Json schema = list_schema(item);
  schema["minItems"] = 1;
  return schema;
}

Key<Projection> quantities(const Problem& problem) {
  const auto read = [&problem](const Input& input, Projection& request) {
    request.quantities = parse_quantities(input, problem);
  };
  const auto write = [](const Projection& request) {
    Json names = Json::array();
    for (const MeshQuantity& quantity : request.quantities) names.push_back(quantity.name);
    return names;
  };
  return key("quantities", Value<Projection>{read, write, filled_list_schema(text().schema)},
             "Such as E.x or ions.density.")
      .required();
}

/// An object with a key for each axis that is reduced in this way.
Value<Projection> by_axis(Kind kind, const std::function<Value<AxisReduction>(int axis)>& value_for) {
  Keys<Projection> keys;
  for (int axis = 0; axis < 3; ++axis) {
    const Value<AxisReduction> value = value_for(axis);
    const auto read = [=](const Input& input, Projection& request) { value.read(input, request.axes[axis]); };
    const auto write = [=](const Projection& request) {
      return request.axes[axis].kind == kind ? value.write(request.axes[axis]) : Json();
    };
    keys.push_back(key(axis_names[axis], Value<Projection>{read, write, value.schema}, ""));
  }
  return section(keys);
}

Key<Projection> modes(const Grid& grid) {
  const Json whole{{"$ref", "#/$defs/count"}};
  Json range{{"type", "object"}, {"additionalProperties", false}};
  for (const char* end : {"from", "to"}) add_property(range, end, whole, true, {});
  const auto numbers = [&](int axis) {
    const auto read = [&grid, axis](const Input& input, AxisReduction& reduction) {
      reduction = {.kind = Kind::fourier, .modes = parse_mode_numbers(input, grid.cells[axis])};
    };
    return Value<AxisReduction>{read, [](const AxisReduction& reduction) { return Json(reduction.modes); },
                                any_of(filled_list_schema(whole), range)}
        .named("mode_numbers");
  };
  const auto not_empty = [](const Input& input, Projection& /*request*/) {
    if (input.members().empty()) input.fail("give the mode numbers along x, y or z");
  };
  return key("modes", by_axis(Kind::fourier, numbers).then(not_empty), "").required();
}

Key<Projection> over() {
  const auto read = [](const Input& input, Projection& request) {
    for (const Input& axis : input.list()) request.axes[axis.one_of(as_names(axis_names))].kind = Kind::mean;
  };
  const auto write = [](const Projection& request) {
    Json names;
    for (int axis = 0; axis < 3; ++axis) {
      if (request.axes[axis].kind == Kind::mean) names.push_back(axis_names[axis]);
    }
    return names;
  };
  return key("over", Value<Projection>{read, write, list_schema({{"enum", axis_names}})},
             "The axes to average over.");
}

/// An axis can be sliced while it is still of the kind `free`.
Key<Projection> slices(const Grid& grid, Kind free) {
  const auto position = [&](int axis) {
    const auto read = [&grid, axis, free](const Input& input, AxisReduction& reduction) {
      if (reduction.kind != free) input.fail("this axis is already in `over` or `modes`");
      reduction = {Kind::slice, 1, input.number(0, grid.length[axis])};
    };
    return Value<AxisReduction>{read, [](const AxisReduction& reduction) { return Json(reduction.position); },
                                number(0).schema};
  };
  return key("at", by_axis(Kind::slice, position), "Where to slice.")
      .written_if([](const Projection& request) {
        return std::ranges::count(request.axes, Kind::slice, &AxisReduction::kind) > 0;
      });
}

void parse_stride(const Input& input, Projection& request) {
  const Int3 stride = input.counts(1, 1 << 30);
  for (int axis = 0; axis < 3; ++axis) {
    if (stride[axis] > 1 && request.axes[axis].kind != Kind::keep) {
      input.fail(fmt::format("{} is averaged or sliced, so its stride must be 1", axis_names[axis]));
    }
    request.axes[axis].stride = stride[axis];
  }
}

Key<Projection> stride() {
  const auto write = [](const Projection& request) {
    return Json::array({request.axes[0].stride, request.axes[1].stride, request.axes[2].stride});
  };
  return key("stride", Value<Projection>{parse_stride, write, triple(count(1)).schema}, "");
}

template <class Request>
Key<Request> species(const Problem& problem) {
  const Names names = species_names(problem);
  const auto read = [names](const Input& input, std::vector<int>& chosen) {
    chosen = parse_choices(input, names);
  };
  const Value<std::vector<int>> value{read, list_of(one_of<int>(names)).write,
                                      filled_list_schema(text().schema)};
  return key("species", value, "", &Request::species).required();
}

Value<HistogramAxis> range() {
  const Value<ValueRange> ends = value_range();
  const auto read = [inner = ends.read](const Input& input, HistogramAxis& axis) {
    ValueRange given;
    inner(input, given);
    axis.low = given.low, axis.high = given.high;
  };
  return {read,
          [inner = ends.write](const HistogramAxis& axis) {
            return inner({axis.low, axis.high});
          },
          ends.schema};
}

Key<HistogramRequest> region(const Grid& grid) {
  const auto inside = [&grid](const Input& input, BoxRegion& read) { check_overlap(input, read, grid); };
  return key("region", box_region().then(inside), "Count only the particles in it.",
             &HistogramRequest::region);
}

Keys<TrackRequest> track_keys(const Problem& problem) {
  const auto different = [](const Input& input, std::vector<std::int64_t>& ids) {
    filled_list(input);
    std::ranges::sort(ids);
    if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end())
      input.fail(fmt::format("{} is listed twice", *twice));
  };
  return {species<TrackRequest>(problem),
          key("ids", list_of(step_count()).then(different), "As in the snapshots.", &TrackRequest::ids)
              .written_if([](const TrackRequest& request) { return request.count == 0; }),
          key("count", count(1), "So many of each species, in place of ids.", &TrackRequest::count)
              .written_if([](const TrackRequest& request) { return request.count > 0; })};
}

Key<HistogramRequest> histogram_axes(const Grid& grid) {
  const Value<HistogramAxis> axis = section<HistogramAxis>(
      {
          key("of", one_of<Coordinate>(as_names(coordinate_names)), "", &HistogramAxis::coordinate)
              .required(),
          key("bins", count(1), "", &HistogramAxis::bins).required(),
          key("range", range(), "That of x, y or z is the box by default.").without_default(),
          key("log", boolean(), "Bins of equal ratio.", &HistogramAxis::logarithmic)
              .written_if([](const HistogramAxis& one) { return one.logarithmic; }),
      },
      [&grid](const InputObject& given, HistogramAxis& read) {
        if (read.logarithmic && read.low <= 0) given.at("range").fail("must start above 0 for log bins");
        if (given.find("range")) return;
        const int index = static_cast<int>(read.coordinate);
        if (index >= 3) given.at("range");  // required, then
        read.high = grid.length[index];
      });
  const auto few = [](const Input& input, std::vector<HistogramAxis>& /*axes*/) {
    const std::vector<Input> items = filled_list(input);
    if (items.size() > most_histogram_axes)
      items[most_histogram_axes].fail("a histogram has at most three axes");
  };
  return key("axes", list_of(axis).then(few).stating({{"minItems", 1}, {"maxItems", most_histogram_axes}}),
             "", &HistogramRequest::axes)
      .required();
}

template <class What, class Request>
auto& part_of(Request& request) {
  if constexpr (std::is_same_v<What, TrackRequest>) {
    return request.tracks.value();
  } else {
    return std::get<What>(request.what);
  }
}

template <class What>
DiagnosticType type(std::string_view name, std::string_view summary, const What& blank,
                    const Keys<What>& keys = {}) {
  DiagnosticType result{name, summary, {std::string(name)}};
  if constexpr (std::is_same_v<What, TrackRequest>) {
    result.blank.tracks = blank;
  } else {
    result.blank.what = blank;
  }
  for (const Key<What>& own : keys) {
    const auto read = [inner = own.value.read](const Input& input, DiagnosticRequest& request) {
      inner(input, part_of<What>(request));
    };
    const auto write = [inner = own.value.write](const DiagnosticRequest& request) {
      return inner(part_of<What>(request));
    };
    result.keys.push_back({own.name, {read, write, own.value.schema}, own.is_required});
  }
  return result;
}

}  // namespace

std::vector<DiagnosticType> standard_diagnostics(const Problem& problem) {
  const Grid& grid = problem.grid;
  Projection averaged;
  averaged.axes.fill({Kind::mean});
  return {
      type("momentum", "of the field and of each species", BulkRequest::momentum),
      type("temperature", "and drift, of each species", BulkRequest::temperature),
      type("width", "and centre, of each species", BulkRequest::width),
      type("field_energy", "by component of E and B", FieldEnergyRequest{}),
      type("average", "means and slices of fields and moments", Projection{},
           {quantities(problem), over(), slices(grid, Kind::keep), stride()}),
      type("modes", "Fourier modes of fields and moments", averaged,
           {quantities(problem), modes(grid), slices(grid, Kind::mean)}),
      type("histogram", "of particles, over one to three coordinates",
           HistogramRequest{.origin = 0.5 * grid.length},
           {species<HistogramRequest>(problem), histogram_axes(grid), region(grid),
            key("origin", triple(number()), "Of r and vr; the box's centre by default.",
                &HistogramRequest::origin)}),
      type("tracks", "the positions and velocities of chosen particles", TrackRequest{}, track_keys(problem)),
      type("work", "of each component of E on each species, since step 0", BulkRequest::work),
  };
}

std::string_view standard_type_of(const DiagnosticRequest& request) {
  if (const auto* bulk = std::get_if<BulkRequest>(&request.what)) return bulk_names[static_cast<int>(*bulk)];
  if (const auto* projection = std::get_if<Projection>(&request.what)) {
    return std::ranges::count(projection->axes, Kind::fourier, &AxisReduction::kind) > 0 ? "modes"
                                                                                         : "average";
  }
  if (request.tracks) return "tracks";
  return std::holds_alternative<HistogramRequest>(request.what) ? "histogram" : "field_energy";
}

}  // namespace semipic::detail
