#include "strategies/preconditioner/spectral.hpp"

#include <fmt/format.h>

#include <cmath>

#include "lib/core/error.hpp"

namespace semipic::detail {
namespace {

/// A dense transform's matrices grow with the square of this.
constexpr int longest_axis = 4096;
/// Along each axis, for the mean of a whole box. A plane's mean takes every node, since few may hold plasma.
constexpr int samples_of_box = 10;
/// TF32 errs by 5e-4 of the result, and the operator magnifies that by its condition number.
constexpr double stiffest_for_tf32 = 40;

AxisBasis nodes_as_basis(const Layout& layout, int axis, int reach) {
  const int owned = layout.nodes[axis];
  const bool stored = overlaps_ranks(layout);
  AxisBasis basis{{.modes = owned}, std::vector<double>(owned)};
  basis.forward = selection(stored ? layout.ghost[axis] : 0, owned, stored ? layout.extent[axis] : owned);
  basis.inverse = selection(0, owned, owned);
  basis.mean = selection(0, owned + reach, owned + reach);
  return basis;
}

std::vector<float> table_of(const std::vector<double>& wavenumbers, const Problem& problem) {
  const std::size_t modes = wavenumbers.size();
  const Smoothing& smoothing = problem.smoothing;
  std::vector<float> table(Spectrum::columns * modes);
  for (std::size_t mode = 0; mode < modes; ++mode) {
    const double k = wavenumbers[mode];
    const auto set = [&](Spectrum::Column column, double value) {
      table[column * modes + mode] = static_cast<float>(value);
    };
    set(Spectrum::sine, std::sin(k / 2));
    set(Spectrum::cosine, std::cos(k / 2));
    set(Spectrum::shape,
        problem.shape == Shape::cic ? (2 + std::cos(k)) / 3 : (33 + 26 * std::cos(k) + std::cos(2 * k)) / 60);
    // The three axes' parts are multiplied for the 27-point filter, and added for the 7-point one.
    set(Spectrum::filter, smoothing.stencil == 27
                              ? (1 + std::cos(k)) / 2
                              : (smoothing.alpha + (1 - smoothing.alpha) * std::cos(k)) / 3);
  }
  return table;
}

}  // namespace

std::string too_long(const Layout& layout, int kept_axis) {
  for (int axis = 0; axis < 3; ++axis) {
    if (axis == kept_axis || layout.cells[axis] <= longest_axis) continue;
    return fmt::format(
        "it transforms at most {} cells along an axis on one rank, and {} has {}; use "
        "solver.preconditioner=tiles",
        longest_axis, "xyz"[axis], layout.cells[axis]);
  }
  return {};
}

Spectral::Spectral(const Context& context, FieldOperator& a, int tile_width, int kept_axis)
    : context_(context), a_(a) {
  Executor& exec = context.exec();
  const Layout& layout = context.layout();
  const Mesh& mesh = a.sweeper().mesh();
  std::array<AxisBasis, 3> bases;
  std::array<AxisMatrix, 3> forward, inverse, mean;
  for (int axis = 0; axis < 3; ++axis) {
    bases[axis] = axis == kept_axis
                      ? nodes_as_basis(layout, axis, mesh.reach[axis])
                      : axis_basis(layout, axis, tile_width, kept_axis < 0 ? samples_of_box : longest_axis);
    forward[axis] = std::move(bases[axis].forward);
    inverse[axis] = std::move(bases[axis].inverse);
    mean[axis] = std::move(bases[axis].mean);
    row_sums_.count[axis] = mean[axis].columns;
    row_sums_.stride[axis] = bases[axis].stride;
  }
  describe(bases);
  row_sums_.plasma = static_cast<float>(coefficients_of(context.problem()).plasma);
  row_sums_.kept_axis = kept_axis;

  const PlasmaSketch& plasma = a.sketch();
  const bool exact =
      !plasma.known || std::max(curl_curl_norm(context.problem()), plasma.peak_mu) > stiffest_for_tf32;
  const int planes = block_entries * (kept_axis < 0 ? 1 : mesh.reach[kept_axis] + 1);
  forward_ = {exec, forward, 3, false};
  inverse_ = {exec, inverse, 3, exact};
  averaging_ = {exec, mean, planes, true};
  means_ = {exec, static_cast<std::size_t>(planes) * mean[0].rows * mean[1].rows * mean[2].rows};
  for (Array<float>& buffer : buffers_)
    buffer = {exec, std::max({forward_.room(), inverse_.room(), averaging_.room()})};
}

void Spectral::describe(const std::array<AxisBasis, 3>& bases) {
  Spectrum& spectrum = spectrum_;
  spectrum.periodic_axis = {-1, -1, -1};
  spectrum.coupled = (1 << block_entries) - 1;
  std::int64_t size = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const Waves& waves = spectrum.waves[axis] = bases[axis].waves;
    tables_[axis] = {context_.exec(), table_of(bases[axis].wavenumbers, context_.problem())};
    spectrum.table[axis] = tables_[axis].data();
    spectrum.stride[axis] = static_cast<int>(size);
    size *= waves.size();
    if (waves.parts == 2) {
      spectrum.periodic_axis[spectrum.periodic_count] = axis;
      spectrum.part_step[spectrum.periodic_count++] = waves.modes * spectrum.stride[axis];
    }
    for (int c = 0; c < 3 && waves.walls; ++c) {
      spectrum.wall_sines[c] += waves.sines >> c & 1;
      if (c != axis) spectrum.coupled &= ~(1 << (3 * c + axis) | 1 << (3 * axis + c));
    }
  }
  if (3 * size > std::numeric_limits<int>::max()) {
    throw Unsupported(
        "solver.preconditioner: this rank's box has too many waves for 32-bit indices; use more ranks, or "
        "chebyshev");
  }
  spectrum.size = static_cast<int>(size);
}

void Spectral::tune(double /*mean_plasma*/) {
  row_sums_.mass = a_.mass();
  row_sums_.sums = buffers_[0].data();
  kernels<ModeKernels>(context_.exec()).sum_rows(context_.exec(), row_sums_);
  averaging_.run(row_sums_.sums, buffers_[0].data(), buffers_[1].data(), nullptr, means_.data());
}

void Spectral::apply(Vector r, Vector z, const int* skip) {
  Sweeper& sweeper = a_.sweeper();
  float* const a = buffers_[0].data();
  float* const b = buffers_[1].data();
  float* input = r.as<float>();
  if (!sweeper.alone()) {
    Field& staged = sweeper.scratch(Scalar::f32)[0];
    sweeper.copy_unpinned(planes_of(r), planes_of(staged), skip);
    context_.halo().copy(staged, Parity::electric);
    input = staged.view<float>().data;
  } else if (r.scalar != Scalar::f32) {
    combine(context_, 1, r, 0, {input = a, Scalar::f32, r.size});
  }
  float* waves = forward_.run(input, a, b, skip);
  divide(waves, skip);
  float* result = inverse_.run(waves, a, b, skip, z.scalar == Scalar::f32 ? z.as<float>() : nullptr);
  if (z.scalar != Scalar::f32) sweeper.copy_unpinned({result, Scalar::f32}, planes_of(z), skip);
  const unsigned conducting = row_sums_.kept_axis < 0 ? ~0U : ~(3U << 2 * row_sums_.kept_axis);
  if (const auto& open = sweeper.open_terms())
    open->complete(conducting, a_.plasma_planes(), planes_of(r), planes_of(z), skip);
}

void Spectral::divide(float* values, const int* skip) {
  const Problem& problem = context_.problem();
  kernels<ModeKernels>(context_.exec())
      .solve(context_.exec(), {spectrum_, vec_cast<float>(8.0 * coefficients_of(problem).curl),
                               problem.smoothing, means_.data(), values, skip});
}

std::uint64_t Spectral::bytes(const Layout& layout, int tile_width, int kept_axis) {
  std::uint64_t waves = 3, matrices = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const Waves along =
        axis == kept_axis ? Waves{.modes = layout.nodes[axis]} : waves_along(layout, axis, tile_width);
    waves *= along.size();
    if (axis != kept_axis && along.segments == 1)
      matrices += (along.walls ? 6ULL : 2ULL) * along.size() * along.size();
  }
  return (2 * waves + matrices) * sizeof(float);
}

}  // namespace semipic::detail
