// What a case's `diagnostics` list asks for, as plain data.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lib/core/problem.hpp"
#include "lib/core/region.hpp"

namespace semipic {

/// One component of a field, or of a species' moments.
struct MeshQuantity {
  enum class Source { electric, magnetic, species, all_species };
  std::string name;  ///< as the case spells it: `E.x`, `ions.pressure.xy`
  Source source = Source::electric;
  int species = 0;
  int plane = 0;  ///< for a species, as in species_moments.hpp
};

/// What becomes of one axis of a mesh quantity.
struct AxisReduction {
  enum class Kind { keep, mean, slice, fourier };
  Kind kind = Kind::keep;
  int stride = 1;          ///< keep: every so many points
  double position = 0;     ///< slice: interpolated linearly to here
  std::vector<int> modes;  ///< fourier: the mean of f exp(-2 pi i m x / L) for each m
};

/// Axis averages, slices and Fourier-mode probes.
struct ProjectionRequest {
  std::vector<MeshQuantity> quantities;
  std::array<AxisReduction, 3> axes;
};

enum class Coordinate { x, y, z, r, vx, vy, vz, vr, speed, ux, uy, uz, energy, v_parallel, v_perpendicular };

struct HistogramAxis {
  Coordinate coordinate = Coordinate::x;
  int bins = 1;
  double low = 0, high = 1;
  bool logarithmic = false;
};

inline constexpr int most_histogram_axes = 3;

struct HistogramRequest {
  std::vector<int> species;
  std::vector<HistogramAxis> axes;
  Real3 origin;  ///< of `r` and `vr`
  BoxRegion region = {};
};

/// Either the `ids`, or `count` particles of each species.
struct TrackRequest {
  std::vector<int> species;
  std::vector<std::int64_t> ids;
  int count = 0;
  std::string path;  ///< in the case, for messages
};

struct FieldEnergyRequest {};

/// Sums over all the particles of each species.
enum class BulkRequest { momentum, temperature, width, work };

class Context;
class Diagnostic;
class InputObject;

/// What a registry entry makes of one item of a case's `diagnostics`.
struct DiagnosticRecipe {
  std::function<std::unique_ptr<Diagnostic>(const Context&)> make;
  double values = 0;  ///< in a row, for the estimate of the disk
  double bytes = 0;   ///< of device memory on a rank, for `semipic check`
};

struct DiagnosticEntry {
  std::string name;  ///< an item's `type`
  std::string summary;
  std::vector<std::string> keys;  ///< its own, besides the name and the schedule that every item has
  /// Checks the item's keys, allocating nothing. Throws BadInput, as the functions of InputObject do.
  std::function<DiagnosticRecipe(const InputObject&, const Problem&)> read;
};

struct DiagnosticRequest {
  std::string name;  ///< of its file
  std::variant<FieldEnergyRequest, BulkRequest, ProjectionRequest, HistogramRequest> what;
  std::int64_t every = 1;           ///< 0: only at `steps`
  std::int64_t last_step = -1;      ///< of the regular samples; negative for no limit
  std::vector<std::int64_t> steps;  ///< further samples
  int digits = 0;                   ///< significant digits; 0 for numbers that round-trip
  /// If it has a `make`, the request is for a registry entry, and `what` is not used.
  DiagnosticRecipe recipe;
  std::string entry_keys;  ///< the item's `type` and that entry's own keys, as JSON
  /// If set, `what` is not used either. Released programs visit that, so it cannot gain an alternative.
  std::optional<TrackRequest> tracks;

  bool due(std::int64_t step) const {
    for (const std::int64_t listed : steps) {
      if (listed == step) return true;
    }
    return every > 0 && step % every == 0 && (last_step < 0 || step <= last_step);
  }
};

// How many values a diagnostic yields at each step, found without making it. Counts that no integer could
// hold must still be refused, so they are doubles.

inline double row_length(FieldEnergyRequest /*request*/, const Problem& /*problem*/) { return 6; }

/// Momentum has a vector for the total, the field and each species; work has one for each species, and the
/// others two.
inline double row_length(BulkRequest request, const Problem& problem) {
  const auto species = static_cast<double>(problem.species.size());
  if (request == BulkRequest::work) return 3 * species;
  return 3 * (request == BulkRequest::momentum ? 2 + species : 2 * species);
}

inline double row_length(const ProjectionRequest& request, const Problem& problem) {
  auto values = static_cast<double>(request.quantities.size());
  double parts = 1;  // real, or real and imaginary
  for (int axis = 0; axis < 3; ++axis) {
    const AxisReduction& reduction = request.axes[axis];
    if (reduction.kind == AxisReduction::Kind::keep) {
      const int kept = (problem.grid.nodes()[axis] - 1) / reduction.stride + 1;
      values *= kept;
    } else if (reduction.kind == AxisReduction::Kind::fourier) {
      values *= static_cast<double>(reduction.modes.size());
      parts = 2;
    }
  }
  return values * parts;
}

inline double row_length(const HistogramRequest& request, const Problem& /*problem*/) {
  auto values = static_cast<double>(request.species.size());
  for (const HistogramAxis& axis : request.axes) values *= axis.bins;
  return values;
}

/// At most.
inline double row_length(const TrackRequest& request, const Problem& problem) {
  return (problem.scheme.relativistic ? 9 : 6) *
         static_cast<double>(request.species.size() * (request.ids.size() + request.count));
}

inline double row_length(const DiagnosticRequest& request, const Problem& problem) {
  if (request.recipe.make) return request.recipe.values;
  if (request.tracks) return row_length(*request.tracks, problem);
  return std::visit([&](const auto& what) { return row_length(what, problem); }, request.what);
}

}  // namespace semipic
