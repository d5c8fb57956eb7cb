#include "lib/maxwell/stored_mass.hpp"

#include <algorithm>
#include <utility>

#include "lib/core/box.hpp"
#include "lib/exec/half.hpp"
#include "lib/maxwell/operator_kernels.hpp"

namespace semipic::detail {
namespace {

/// Looking for empty rows makes the host wait, so a full box is searched only this often. The operator is the
/// same either way.
constexpr int search_every = 64;
/// With more of the nodes in use than this, all rows are stored.
constexpr double sparse_share = 0.75;
/// The box moves in steps of this many nodes, so that recorded launches stay valid for a while.
constexpr int box_step = 4;
/// FP16 holds 4 pi h M divided by this. It then reaches w_p dt of 3000, and resolves 1e-6 of the identity.
constexpr double half_scale = 16;

std::size_t narrow_entry_bytes(Precision precision, InnerPrecision inner) {
  if (inner == InnerPrecision::half) return sizeof(Half);
  return inner == InnerPrecision::single && row_of(precision).mass == Scalar::f64 ? sizeof(float) : 0;
}

/// Marching kernels read a 3D FP64 matrix where it was deposited nearly as fast as a copy.
std::size_t full_entry_bytes(const Mesh& mesh, Precision precision, const SolverChoice& choice,
                             bool marches) {
  const Scalar scalar = row_of(precision).mass;
  return marches && mesh.reach.z > 0 && scalar == Scalar::f64 && !choice.keeps_system ? 0 : size_of(scalar);
}

PackedMass shape_of(const Mesh& mesh, Scalar scalar, bool marches) {
  PackedMass mass = packed_mass_of(mesh, scalar);
  if (marches) mass.order = PackedMass::Order::fours;
  return mass;
}

void extend(NodeBox& box, int axis, int i) {
  box.low[axis] = std::min(box.low[axis], i / box_step * box_step);
  box.high[axis] = std::max(box.high[axis], (i / box_step + 1) * box_step);
}

}  // namespace

InnerPrecision inner_precision_of(const SolverChoice& choice, Precision precision) {
  if (choice.inner_precision == "half") return InnerPrecision::half;
  if (choice.inner_precision == "double") return InnerPrecision::full;
  const bool single = choice.inner_precision == "single" || row_of(precision).field == Scalar::f32;
  return single ? InnerPrecision::single : InnerPrecision::full;
}

StoredMass::StoredMass(const Context& context, const Sweeper& sweeper, const SolverChoice& choice)
    : context_(context),
      sweeper_(sweeper),
      full_entry_bytes_(full_entry_bytes(sweeper.mesh(), context.precision(), choice, sweeper.marches())),
      narrow_entry_bytes_(
          narrow_entry_bytes(context.precision(), inner_precision_of(choice, context.precision()))),
      full_(shape_of(sweeper.mesh(), row_of(context.precision()).mass, sweeper.marches())),
      narrow_(shape_of(sweeper.mesh(), Scalar::f32, sweeper.marches())),
      marks_(context.exec(), sweeper.mesh().nodes.x + sweeper.mesh().nodes.y * sweeper.mesh().nodes.z),
      places_(context.exec(), static_cast<std::size_t>(full_.extent.y) * full_.extent.z) {
  if (narrow_entry_bytes_ == sizeof(Half))
    narrow_.half_unit = static_cast<float>(half_scale / coefficients_of(context.problem()).plasma);
  if (full_entry_bytes_ == 0) {
    full_.order = PackedMass::Order::as_deposited;
    full_.layout = context.layout();
  }
}

void StoredMass::set(const Field& mass) {
  Executor& exec = context_.exec();
  if (steps_to_search_-- <= 0) find_plasma(mass);
  if (full_entry_bytes_ == 0 && std::exchange(full_.data, mass.bytes().data()) != mass.bytes().data())
    ++version_;
  if (!sweeper_.marches()) {
    kernels<OperatorKernels>(exec).pack_with_copy(exec, mass, context_.problem().shape, full_, narrow_);
  } else if (full_entry_bytes_ + narrow_entry_bytes_ > 0) {
    gpu_kernels<MarchingMass>().pack(exec, {.mesh = sweeper_.mesh(), .box = box_}, mass, full_, narrow_);
  }
}

void StoredMass::find_plasma(const Field& mass) {
  const Mesh& mesh = sweeper_.mesh();
  marks_.zero();
  kernels<OperatorKernels>(context_.exec()).mark_plasma(context_.exec(), mass, marks_.data());
  const std::vector<int> marks = marks_.download();

  // A row of nodes reads the rows that are filed up to `reach` below it, which are its own number and the
  // next in the packed box. The box is never empty, so that kernels need no such case.
  std::vector<int> places(places_.size());
  NodeBox box{mesh.nodes, {}};
  for_each_point_by_row({1, mesh.nodes.y, mesh.nodes.z}, [&](Int3 node) {
    if (marks[mesh.nodes.x + node.z * mesh.nodes.y + node.y] == 0) return;
    extend(box, 1, node.y);
    extend(box, 2, node.z);
    for_each_point({1, mesh.reach.y + 1, mesh.reach.z + 1},
                   [&](Int3 step) { places[(node.z + step.z) * full_.extent.y + node.y + step.y] = 1; });
  });
  for (int x = 0; x < mesh.nodes.x; ++x) {
    if (marks[x] != 0 || !sweeper_.marches()) extend(box, 0, x);
  }
  if (box.high.y == 0) box = {{}, {sweeper_.marches() ? 1 : mesh.nodes.x, 1, 1}};
  box = (sweeper_.alone() ? box : NodeBox{}).grown(mesh, 0);
  int used = 0;
  for (int& place : places) place = place != 0 ? ++used : 0;

  const double share =
      1.0 * used / static_cast<double>(places.size()) * (box.high.x - box.low.x) / mesh.nodes.x;
  const bool sparse = share <= sparse_share;
  make_room(sparse ? used + 1 : places.size(), sparse);
  if (sparse) {
    places_.upload(places);
  } else {
    box = NodeBox{}.grown(mesh, 0);
    steps_to_search_ = search_every;
  }
  if (!(box == box_)) ++version_;
  box_ = box;
}

void StoredMass::make_room(std::size_t rows, bool sparse) {
  if (rows <= room_ && sparse == (narrow_.places != nullptr)) return;
  Executor& exec = context_.exec();
  const bool grows = rows > room_;
  if (grows) room_ = sparse ? std::min(rows + rows / 4, places_.size() + 1) : rows;
  const auto provide = [&](PackedMass& mass, Array<std::byte>& values, std::size_t entry_bytes) {
    if (grows) {
      values = {};
      values = {exec, room_ * mass.row_size() * entry_bytes};
    }
    mass.data = values.data();
    mass.places = sparse ? places_.data() : nullptr;
    if (entry_bytes > 0) exec.zero(mass.data, mass.row_size() * entry_bytes);
  };
  if (full_entry_bytes_ > 0) provide(full_, full_values_, full_entry_bytes_);
  provide(narrow_, narrow_values_, narrow_entry_bytes_);
  ++version_;
}

std::uint64_t StoredMass::bytes(const Mesh& mesh, Precision precision, const SolverChoice& choice,
                                bool marches) {
  const std::size_t entry_bytes = full_entry_bytes(mesh, precision, choice, marches) +
                                  narrow_entry_bytes(precision, inner_precision_of(choice, precision));
  const auto all = static_cast<double>(shape_of(mesh, Scalar::f32, marches).size() * entry_bytes);
  return static_cast<std::uint64_t>(all *
                                    (choice.plasma.filled > sparse_share ? 1 : 1.25 * choice.plasma.filled));
}

}  // namespace semipic::detail
