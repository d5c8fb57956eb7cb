#include "strategies/preconditioner/axis_basis.hpp"

#include <cmath>
#include <numbers>

#include "lib/maxwell/image.hpp"

namespace semipic::detail {
namespace {

using std::numbers::pi;

/// The CPU solves this many modes along x at once.
constexpr int x_modes_step = 4;

/// The axis as a problem of its own. Where another rank goes on, it takes in the ghosts and ends in a
/// conducting wall one node beyond them. An open face counts as a conducting wall too; see
/// OpenTerms::complete.
struct Span {
  Mirrored ends;
  int first_owned = 0, owned;
  int first_given = 0, end_given;  ///< its nodes whose residual is known
  int first_column, columns;       ///< of node 0 in the stored points, and their number

  int cells() const { return ends.walls ? ends.nodes - 1 : ends.nodes; }
  int components() const { return ends.walls ? 3 : 1; }
};

Span span_of(const Layout& layout, int axis) {
  const int ghost = layout.ghost[axis];
  const auto odd = [&](Edge edge) {
    const OddParts parts =
        field_boundary(edge == Edge::neighbour || edge == Edge::open ? Edge::pec : edge).electric;
    return int{parts.holds(axis, 0)} | int{parts.holds(axis, 1)} << 1 | int{parts.holds(axis, 2)} << 2;
  };
  const int below = layout.low[axis] == Edge::neighbour ? ghost + 1 : 0;
  const int above = layout.high[axis] == Edge::neighbour ? ghost + 1 : 0;
  const int owned = layout.nodes[axis];
  const int nodes = below + owned + above;
  const bool stored = overlaps_ranks(layout);
  return {{nodes, ghost > 0, odd(layout.low[axis]), odd(layout.high[axis])},
          below,
          owned,
          below > 0 ? 1 : 0,
          above > 0 ? nodes - 1 : nodes,
          (stored ? ghost : 0) - below,
          stored ? layout.extent[axis] : owned};
}

bool is_tiled(const Span& span, int width) { return width > 0 && span.cells() > width; }

/// Adds entries by the nodes of the span, or by their images.
class Builder {
 public:
  Builder(const Span& span, AxisBasis& basis) : span_(span), basis_(basis) {
    basis.forward = {basis.waves.size(), span.columns, {}};
    basis.inverse = {span.owned, basis.waves.size(), {}};
    basis.forward.components.resize(span.components());
    basis.inverse.components.resize(span.components());
  }

  void add(int c, int coefficient, int point, double to_coefficient, double to_node) {
    const Image image = span_.ends.image(point);
    const double sign = image.sign<double>(c);
    if (sign == 0) return;
    if (image.node >= span_.first_given && image.node < span_.end_given && to_coefficient != 0) {
      basis_.forward.components[c].push_back(
          {coefficient, span_.first_column + image.node, static_cast<float>(sign * to_coefficient)});
    }
    const int owned = image.node - span_.first_owned;
    if (owned >= 0 && owned < span_.owned && to_node != 0)
      basis_.inverse.components[c].push_back({owned, coefficient, static_cast<float>(sign * to_node)});
  }

 private:
  const Span& span_;
  AxisBasis& basis_;
};

double wave(bool sine, double angle) { return sine ? std::sin(angle) : std::cos(angle); }

/// The amplitude of a wave in N points is 2 / N of its sum, but 1 / N at either end of the spectrum.
double amplitude_factor(double k, int points) { return (k < 1e-9 || k > pi - 1e-9 ? 1.0 : 2.0) / points; }

void resolve_whole(const Span& span, int samples, AxisBasis& basis) {
  const Waves& waves = basis.waves;
  const int cells = span.cells();
  const double shift = span.ends.odd_low != span.ends.odd_high ? 0.5 : 0;
  Builder builder(span, basis);
  for (int mode = 0; mode < waves.modes; ++mode) {
    const double k = waves.walls ? pi * (mode + shift) / cells : 2 * pi * mode / cells;
    if (k > pi + 1e-9) break;
    basis.wavenumbers[mode] = k;
    for (int c = 0; c < span.components(); ++c) {
      for (int part = 0; part < waves.parts; ++part) {
        for (int i = 0; i < span.ends.nodes; ++i) {
          const double value = wave(part == 1 || (waves.sines >> c & 1) != 0, k * i);
          const double volume = waves.walls && (i == 0 || i == cells) ? 0.5 : 1;
          builder.add(c, part * waves.modes + mode, i, volume * amplitude_factor(k, cells) * value, value);
        }
      }
    }
  }

  basis.stride = std::max(span.owned / samples, 1);
  const int count = (span.owned + basis.stride - 1) / basis.stride;
  basis.mean = {1, count, {{}}};
  for (int i = 0; i < count; ++i)
    basis.mean.components[0].push_back({0, i, 1.0F / static_cast<float>(count)});
}

// A tile is a periodic box of width - 1 nodes. Its window falls as cos^2 from its centre to its neighbours',
// so the windows add up to 1. Beyond a wall lie the images of the tiles, whose results are the images of
// theirs.
void resolve_tiles(const Span& span, int width, AxisBasis& basis) {
  const Waves& waves = basis.waves;
  const int cells = span.cells();
  const int gaps = waves.segments - (span.ends.walls ? 1 : 0);
  const auto centre = [&](int tile) { return static_cast<int>(std::lround(1.0 * tile * cells / gaps)); };
  const int points = width - 1;
  Builder builder(span, basis);
  basis.stride = width >= 16 ? 2 : 1;
  basis.mean = {waves.segments, (span.owned + basis.stride - 1) / basis.stride, {{}}};
  for (int mode = 0; mode < waves.modes; ++mode) basis.wavenumbers[mode] = 2 * pi * mode / points;
  for (int tile = 0; tile < waves.segments; ++tile) {
    const double share = span.ends.walls && (tile == 0 || tile == gaps) ? 0.5 : 1;
    const double half_gaps = (centre(tile + 1) - centre(tile - 1)) / 2.0;
    for (int step = -points / 2; step <= points / 2; ++step) {
      const int gap = std::abs(centre(step < 0 ? tile - 1 : tile + 1) - centre(tile));
      const double window = std::abs(step) < gap ? std::pow(std::cos(pi / 2 * step / gap), 2) : 0;
      const int node = span.ends.image(centre(tile) + step).node;
      const double images = span.ends.walls && (node == 0 || node == cells) ? 2 : 1;
      basis.mean.components[0].push_back(
          {tile, std::clamp(node - span.first_owned, 0, span.owned - 1) / basis.stride,
           static_cast<float>(window / half_gaps)});
      for (int c = 0; c < span.components(); ++c) {
        for (int n = 0; n < 2 * waves.modes; ++n) {
          const double k = basis.wavenumbers[n % waves.modes];
          const double value = wave(n >= waves.modes, k * step);
          builder.add(c, tile * 2 * waves.modes + n, centre(tile) + step,
                      window * amplitude_factor(k, points) * value, share * images * value);
        }
      }
    }
  }
}

}  // namespace

Waves waves_along(const Layout& layout, int axis, int width) {
  if (layout.extent[axis] == 1) return {};
  const Span span = span_of(layout, axis);
  const int cells = span.cells();
  if (is_tiled(span, width)) return {(cells - 1) / (width / 2) + (span.ends.walls ? 2 : 1), 2, width / 2};
  const int modes = (span.ends.walls ? cells : cells / 2) + 1;
  const int step = axis == 0 ? x_modes_step : 1;
  return {1, span.ends.walls ? 1 : 2, (modes + step - 1) / step * step, span.ends.walls, span.ends.odd_low};
}

AxisBasis axis_basis(const Layout& layout, int axis, int width, int samples) {
  AxisBasis basis{waves_along(layout, axis, width)};
  if (layout.extent[axis] == 1) return basis;
  const Span span = span_of(layout, axis);
  basis.wavenumbers.resize(basis.waves.modes);
  is_tiled(span, width) ? resolve_tiles(span, width, basis) : resolve_whole(span, samples, basis);
  return basis;
}

}  // namespace semipic::detail
