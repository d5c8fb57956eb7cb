// A halo exchange is one round: pack, one message to each neighbour, combine. Walls are terms of the combine.
#include "lib/comm/halo.hpp"

#include <stdexcept>

namespace semipic {
namespace {

bool is_odd(Boundary boundary, int axis, Location location, Parity parity, int component) {
  const detail::FieldBoundary wall = detail::field_boundary(boundary);
  switch (parity) {
    case Parity::electric:
      return component < charge_plane ? wall.electric.holds(axis, component) : wall.odd_nodal_charge();
    case Parity::magnetic:
      return wall.magnetic.holds(axis, component);
    case Parity::charge:
      return location == Location::cell ? wall.odd_charge : wall.odd_nodal_charge();
    case Parity::even:
      break;
  }
  return false;
}

Mirrors mirrors_reversing(const Grid& grid, Location location, Parity parity, int component) {
  Mirrors odd = 0;
  for (int face = 0; face < 6; ++face) {
    const int axis = face / 2, side = face % 2;
    if (is_odd(grid.boundaries[axis][side], axis, location, parity, component))
      odd |= mirror_of(grid, axis, side);
  }
  return odd;
}

HaloValues values_of(const Grid& grid, Field& field, Parity parity) {
  if (field.width() != 1) throw std::logic_error("only the mass matrix has a halo of blocks");
  HaloValues values{
      field.scalar(), field.bytes().data(), nullptr, field.planes(), 1, field.layout().size(), {}};
  for (int c = 0; c < HaloValues::most_parities; ++c)
    values.odd_in[c] = mirrors_reversing(grid, field.location(), parity, c);
  return values;
}

/// The scalar mass matrix has the parity of entry 00, which is even.
HaloValues blocks_of(const Grid& grid, Field& mass) {
  const auto width = static_cast<std::size_t>(mass.width());
  HaloValues values{mass.scalar(), mass.bytes().data(), nullptr, mass.width(), width, 1, {}};
  for (int entry = 0; entry < block_entries; ++entry) {
    values.odd_in[entry] = mirrors_reversing(grid, Location::node, Parity::electric, entry / 3) ^
                           mirrors_reversing(grid, Location::node, Parity::electric, entry % 3);
  }
  return values;
}

HaloTask copy_task(const Field& field) {
  return field.location() == Location::node ? HaloTask::copy_nodes : HaloTask::copy_cells;
}

Batch batch_of(std::byte* data, const std::vector<HaloPlan::Share>& shares, std::size_t site_bytes) {
  Batch batch{data, {}};
  batch.messages.reserve(shares.size());
  for (const HaloPlan::Share& share : shares)
    batch.messages.push_back({share.rank, share.sites * site_bytes});
  return batch;
}

}  // namespace

Halo::Halo(Executor& exec, const Domain& domain, Channel channel, Traffic& traffic)
    : exec_(exec), domain_(domain), channel_(std::move(channel)), traffic_(traffic), buffer_(exec, 0) {}

void Halo::copy(Field& field, Parity parity) {
  exchange(copy_task(field), values_of(domain_.grid(), field, parity));
}

void Halo::begin_copy(Field& field, Parity parity) {
  begin(copy_task(field), values_of(domain_.grid(), field, parity), Channel::Mode::background);
}

void Halo::finish_copy() { finish(); }

void Halo::sum(Field& field, Parity parity) {
  exchange(field.location() == Location::node ? HaloTask::sum_nodes : HaloTask::sum_cells,
           values_of(domain_.grid(), field, parity));
}

void Halo::sum_moments(Moments& moments) {
  if (moments.quantities == Quantities::all) {
    exchange(HaloTask::sum_current, values_of(domain_.grid(), moments.current, Parity::electric));
  }
  exchange(HaloTask::sum_mass, blocks_of(domain_.grid(), moments.mass));
}

void Halo::exchange(HaloTask task, const HaloValues& values) {
  begin(task, values, Channel::Mode::blocking);
  finish();
}

void Halo::begin(HaloTask task, const HaloValues& values, Channel::Mode mode) {
  if (domain_.layout().ghost == Int3{}) return;
  if (open_plan_ != nullptr) throw std::logic_error("a halo exchange began before the last one finished");
  const HaloPlan& plan = plan_for(task);
  const std::size_t site_bytes = values.components * size_of(values.scalar);
  buffer_.reserve(plan.buffer_sites * site_bytes);
  open_plan_ = &plan;
  open_values_ = values;
  open_values_.buffer = buffer_.data();

  kernels<HaloKernels>(exec_).pack(exec_, plan.lists, open_values_);
  channel_.start(batch_of(buffer_.data(), plan.outgoing, site_bytes),
                 batch_of(buffer_.data() + plan.lists.packed.size() * site_bytes, plan.incoming, site_bytes),
                 mode, is_copy(task) ? traffic_.halo_copies : traffic_.halo_sums);
}

void Halo::finish() {
  if (open_plan_ == nullptr) return;
  channel_.finish();
  kernels<HaloKernels>(exec_).combine(exec_, std::exchange(open_plan_, nullptr)->lists, open_values_);
}

const HaloPlan& Halo::plan_for(HaloTask task) {
  auto found = plans_.find(task);
  if (found == plans_.end()) found = plans_.emplace(task, plan_halo(exec_, domain_, task)).first;
  return found->second;
}

}  // namespace semipic
