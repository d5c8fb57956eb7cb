// Axis averages, slices and Fourier probes. Each is a small matrix along each axis, applied in turn.
#include <algorithm>
#include <numbers>

#include "lib/core/box.hpp"
#include "lib/diagnostics/axis_weights.hpp"
#include "lib/diagnostics/diagnostic.hpp"
#include "lib/diagnostics/field_sums_kernels.hpp"
#include "lib/diagnostics/species_moments.hpp"

namespace semipic {
namespace {

/// One axis's rows, cut down to the points that this rank owns.
struct LocalMatrix {
  int axis = 0;
  int points = 0;
  int rows = 0;
  Array<int> row_begin;
  Array<AxisMatrix::Entry> entries;
  Array<int> modes;
  AxisMatrix::Waves waves;
};

/// By the trapezoid rule. Stored rows would take memory in proportion to cells times modes.
LocalMatrix local_waves(const Context& context, Location location, int axis, const std::vector<int>& modes) {
  const Grid& grid = context.problem().grid;
  const int cells = grid.cells[axis], first = context.layout().first[axis],
            owned = context.layout().owned(location)[axis];
  std::vector<AxisMatrix::Entry> roots(2 * static_cast<std::size_t>(cells));
  for (std::size_t k = 0; k < roots.size(); ++k) {
    const std::complex<double> root =
        std::polar(1.0 / cells, -std::numbers::pi * static_cast<double>(k) / cells);
    roots[k] = {0, root.real(), root.imag()};
  }
  LocalMatrix matrix{
      axis, owned, static_cast<int>(modes.size()), {}, {context.exec(), roots}, {context.exec(), modes}};
  matrix.waves = {matrix.modes.data(), owned, std::ssize(roots),
                  2 * std::int64_t{first} + (location == Location::cell ? 1 : 0)};
  if (grid.points(location)[axis] > cells) {
    matrix.waves.low_wall = -first;
    matrix.waves.high_wall = cells - first;
  }
  return matrix;
}

LocalMatrix local_matrix(const Context& context, Location location, int axis,
                         const std::vector<AxisRow>& rows) {
  const Layout& layout = context.layout();
  const int owned = layout.owned(location)[axis];
  std::vector<int> row_begin{0};
  std::vector<AxisMatrix::Entry> entries;
  for (const AxisRow& row : rows) {
    for (const auto& [point, weight] : row.terms) {
      const int local = point - layout.first[axis];
      if (local >= 0 && local < owned) entries.push_back({local, weight.real(), weight.imag()});
    }
    row_begin.push_back(static_cast<int>(entries.size()));
  }
  Executor& exec = context.exec();
  return {axis, owned, static_cast<int>(rows.size()), {exec, row_begin}, {exec, entries}};
}

BoxValues owned_values(const Field& field, int plane) {
  const Layout& layout = field.layout();
  const std::size_t first = plane * layout.size() + layout.index({});
  return {field.bytes().data() + first * size_of(field.scalar()), nullptr, field.scalar(),
          Int3{1, layout.extent.x, layout.extent.x * layout.extent.y}};
}

/// Reduces any quantity on the nodes, or any on the cells.
class Projector {
 public:
  Projector(const Context& context, Location location, const std::array<AxisReduction, 3>& axes)
      : context_(context) {
    for (int axis = 0; axis < 3; ++axis) {
      if (axes[axis].kind == AxisReduction::Kind::fourier) {
        for (const int mode : axes[axis].modes) subscripts_[axis].push_back('[' + std::to_string(mode) + ']');
        matrices_.push_back(local_waves(context, location, axis, axes[axis].modes));
        complex_ = true;
        continue;
      }
      const std::vector<AxisRow> rows = axis_rows(context.problem().grid, location, axis, axes[axis]);
      for (const AxisRow& row : rows) subscripts_[axis].push_back(row.subscript);
      matrices_.push_back(local_matrix(context, location, axis, rows));
    }
    // The axis that shrinks most goes first, which keeps the boxes in between small.
    std::ranges::stable_sort(matrices_, {}, [](const LocalMatrix& m) { return 1.0 * m.rows / m.points; });
  }

  void append_columns(const std::string& quantity, std::vector<std::string>& names) const {
    for_each_point(result_extent(), [&](Int3 p) {
      const std::string name = quantity + subscripts_[0][p.x] + subscripts_[1][p.y] + subscripts_[2][p.z];
      names.push_back(complex_ ? name + ".re" : name);
      if (complex_) names.push_back(name + ".im");
    });
  }

  /// To `values`, which may be empty at first.
  void add_values(const Field& field, int plane, std::vector<double>& values) const {
    std::vector<double> box = contract(field, plane);
    context_.communicator().sum(box);
    values.resize(complex_ ? box.size() : box.size() / 2);
    auto next = values.begin();
    for_each_point(result_extent(), [&](Int3 p) {
      const std::size_t i = (p.z * subscripts_[1].size() + p.y) * subscripts_[0].size() + p.x;
      *next++ += box[i];
      if (complex_) *next++ += box[box.size() / 2 + i];
    });
  }

 private:
  Int3 result_extent() const {
    return vec_cast<int>(
        Vec3<std::size_t>{subscripts_[0].size(), subscripts_[1].size(), subscripts_[2].size()});
  }

  /// This rank's part of the result. The boxes lie in scratch memory, since probes may run at every step.
  std::vector<double> contract(const Field& field, int plane) const {
    Executor& exec = context_.exec();
    std::array<Int3, 3> extents;
    std::size_t doubles = 0;
    for (int pass = 0; pass < 3; ++pass) {
      extents[pass] = pass == 0 ? field.owned() : extents[pass - 1];
      extents[pass][matrices_[pass].axis] = matrices_[pass].rows;
      doubles += 2 * product(extents[pass]);
    }
    auto* box = static_cast<double*>(exec.scratch(doubles * sizeof(double)));
    BoxValues values = owned_values(field, plane);
    for (int pass = 0; pass < 3; ++pass) {
      const LocalMatrix& matrix = matrices_[pass];
      const Int3 extent = extents[pass];
      kernels<FieldSumKernels>(exec).contract(exec, values, matrix.axis,
                                              {matrix.row_begin.data(), matrix.entries.data(), matrix.waves},
                                              extent, box);
      values = {box, box + product(extent), Scalar::f64, Int3{1, extent.x, extent.x * extent.y}};
      box += 2 * product(extent);
    }
    std::vector<double> result(2 * product(extents.back()));
    exec.download(result.data(), values.real, result.size() * sizeof(double));
    return result;
  }

  const Context& context_;
  std::array<std::vector<std::string>, 3> subscripts_;
  std::vector<LocalMatrix> matrices_;
  bool complex_ = false;
};

class Projection final : public Diagnostic {
 public:
  Projection(const Context& context, const ProjectionRequest& request)
      : context_(context),
        quantities_(request.quantities),
        nodes_(context, Location::node, request.axes),
        cells_(context, Location::cell, request.axes) {}

  std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    for (const MeshQuantity& quantity : quantities_)
      projector_of(quantity).append_columns(quantity.name, names);
    return names;
  }

  /// Each species is deposited at most once.
  std::vector<double> measure(const State& state) const override {
    using Source = MeshQuantity::Source;
    std::vector<std::vector<double>> parts(quantities_.size());
    for (int species = 0; species < std::ssize(context_.problem().species); ++species) {
      const auto counts = [species](const MeshQuantity& quantity) {
        return quantity.source == Source::all_species ||
               (quantity.source == Source::species && quantity.species == species);
      };
      int last_plane = -1;
      for (const MeshQuantity& quantity : quantities_)
        last_plane = std::max(last_plane, counts(quantity) ? quantity.plane : -1);
      if (last_plane < 0) continue;
      const bool all = last_plane >= moment_plane::count_for(context_.problem(), false);
      const Field moments = (all ? all_species_moments : species_moments)(context_, state, species);
      for (std::size_t n = 0; n < parts.size(); ++n) {
        if (counts(quantities_[n])) nodes_.add_values(moments, quantities_[n].plane, parts[n]);
      }
    }
    std::vector<double> values;
    for (std::size_t n = 0; n < parts.size(); ++n) {
      const MeshQuantity& quantity = quantities_[n];
      if (quantity.source == Source::electric) nodes_.add_values(state.fields.e, quantity.plane, parts[n]);
      if (quantity.source == Source::magnetic) cells_.add_values(state.fields.b, quantity.plane, parts[n]);
      values.insert(values.end(), parts[n].begin(), parts[n].end());
    }
    return values;
  }

 private:
  static bool on_cells(const MeshQuantity& quantity) {
    return quantity.source == MeshQuantity::Source::magnetic;
  }
  const Projector& projector_of(const MeshQuantity& quantity) const {
    return on_cells(quantity) ? cells_ : nodes_;
  }

  const Context& context_;
  std::vector<MeshQuantity> quantities_;
  Projector nodes_, cells_;
};

}  // namespace

std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const ProjectionRequest& request) {
  return std::make_unique<Projection>(context, request);
}

}  // namespace semipic
