// The one list of strategies. The first entry of each kind is the plain one that the reference resembles.
#include "strategies/catalog.hpp"

#include <algorithm>

#include "lib/data/bin_room.hpp"
#include "lib/physics/mass_stencil.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/preconditioner/preconditioners.hpp"
#include "strategies/solver/solvers.hpp"
#include "strategies/sort/sorts.hpp"

#ifdef SEMIPIC_WITH_GPU
#define IF_GPU_BUILT(constructor) constructor
#else
#define IF_GPU_BUILT(constructor) nullptr
#endif

namespace semipic {
namespace {

template <class Interface>
using Constructor = std::function<std::unique_ptr<Interface>()>;

template <class Interface>
auto by_side(const Constructor<Interface>& on_cpu, const Constructor<Interface>& on_gpu) {
  return [=](const Context& context) { return context.exec().on_gpu() ? on_gpu() : on_cpu(); };
}

auto rated(int rating) {
  return [=](const Variant& /*variant*/, const Workload& /*workload*/) { return rating; };
}

// Particles per bin from which a strategy is the fastest, on an H100 and on one Xeon core. The measurements
// are experiments/matrices/occupancy.json and cpu_density.json.
constexpr double incremental_wins_on_gpu = 12;
constexpr double incremental_wins_on_cpu = 3;
constexpr double fused_wins_on_gpu = 128;
constexpr double fused_wins_on_cpu = 512;

/// A repeatable deposit by cells writes a row of sums for each, which must be small beside the particles.
bool holds_too_many_sums(const Variant& variant, const Workload& workload) {
  constexpr double most_per_particle = 2, most_in_any_run = 4e6;
  const double cells = static_cast<double>(product(workload.problem->grid.cells)) / workload.ranks;
  return cells * CellRow{variant.shape}.size() >
         std::max(most_per_particle * workload.particles, most_in_any_run);
}

/// Bins with slack are faster where few particles leave them. But they stay within 1.4 times the bare
/// particles only while they are crowded and evenly filled.
bool suits_packing(const Variant& variant, const Workload& workload) {
  // A GPU's step of fewer particles is bound by its launches, of which packing has more.
  constexpr double least_on_gpu = 1e6, least_on_cpu = 1e4;
  constexpr double most_slots = 1.4, slots_per_leaver = 2;
  const bool gpu = is_gpu(variant.backend);
  if (!workload.is_known || (gpu && variant.repeatable && holds_too_many_sums(variant, workload)))
    return true;
  if (workload.particles < (gpu ? least_on_gpu : least_on_cpu)) return false;
  // A CPU's deposit is bound by the monomials that it sums.
  const Int3 nodes = workload.problem->grid.nodes();
  if (!gpu && std::min({nodes.x, nodes.y, nodes.z}) == 1) return true;
  const double per_bin = std::max(workload.particles_per_bin(), 1.0);
  const Slot unit = gpu && variant.repeatable ? repeatable_room_unit(variant.backend) : 0;
  return !workload.stays_even || room_in_units(room_for_mean(per_bin), per_bin, unit) / per_bin +
                                         (gpu ? 1 : 2) * slots_per_leaver * workload.leaving >
                                     most_slots;
}

SortEntry sort_none() {
  SortEntry entry{{"none", "particles keep their order; for deposit=atomic"}};
  entry.rating = rated(0);
  entry.gives = Order::unordered;
  entry.repeats = Repeats::on_cpu;
  entry.displaces = true;
  entry.relativistic = true;
  entry.make = by_side<Sort>(make_no_sort, make_no_sort);
  return entry;
}

SortEntry sort_full() {
  SortEntry entry{{"full", "counting sort of every particle, after migration (TPIC 5.3)"}};
  entry.rating = rated(1);
  entry.extra_bytes_per_particle = sizeof(double) + sizeof(Slot);
  entry.repeats = Repeats::on_cpu;
  entry.displaces = true;
  entry.relativistic = true;
  entry.make = by_side<Sort>(make_full_sort, make_full_sort);
  return entry;
}

SortEntry sort_partial() {
  SortEntry entry = sort_full();
  entry.name = "partial";
  entry.summary = "counting sort of the residents while migrants travel; arrivals stay unsorted (TPIC 5.3)";
  // On the CPU its tail's threaded atomics would cost a run its repeatability.
  entry.rating = [](const Variant& variant, const Workload& /*workload*/) {
    return is_gpu(variant.backend) ? 2 : 0;
  };
  entry.repeats = Repeats::nowhere;
  entry.make = by_side<Sort>(make_partial_sort, make_partial_sort);
  return entry;
}

SortEntry sort_incremental() {
  SortEntry entry{{"incremental", "bins with slack; only particles that change cell move"}};
  entry.rating = [](const Variant& variant, const Workload& workload) {
    const double least = is_gpu(variant.backend) ? incremental_wins_on_gpu : incremental_wins_on_cpu;
    return workload.particles_per_bin() >= least ? 3 : 0;
  };
  entry.storage = Storage::bins;
  entry.repeats = Repeats::everywhere;
  entry.displaces = true;
  entry.heeds_limits = true;
  entry.relativistic = true;
  entry.make = by_side<Sort>(make_incremental_cpu, IF_GPU_BUILT(make_incremental_gpu));
  return entry;
}

SortEntry sort_packed() {
  SortEntry entry{{"packed", "bins with no slack; every particle moves once a step, with no second copy"}};
  entry.rating = rated(0);
  entry.slides = true;
  entry.extra_bytes_per_particle = 2 * sizeof(Slot) + 1;
  entry.repeats = Repeats::everywhere;
  entry.displaces = true;
  entry.relativistic = true;
  entry.make = make_packed_sort;
  return entry;
}

DepositEntry deposit_atomic() {
  DepositEntry entry{{"atomic", "one thread per particle, with atomic additions; needs no sort"}};
  entry.rating = rated(0);
  entry.needs = Order::unordered;
  entry.relativistic = true;
  entry.make = by_side<Deposit>(make_atomic, make_atomic);
  return entry;
}

DepositEntry deposit_sorted() {
  DepositEntry entry{{"sorted", "sums each cell's weight products with vector arithmetic; needs a sort"}};
  entry.rating = rated(1);
  entry.repeats = Repeats::on_cpu;
  entry.relativistic = true;
  entry.make = by_side<Deposit>(make_sorted_cpu, IF_GPU_BUILT(make_sorted_gpu));
  return entry;
}

DepositEntry deposit_mma() {
  DepositEntry entry{{"mma", "the papers' FP64 8x8x4 matrix-core tiles; needs a GPU and a sort"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    if (!is_gpu(variant.backend)) return "it needs GPU matrix cores; use deposit=sorted or deposit=moment";
    if (row_of(variant.precision).mass_compute == Scalar::f64) return {};
    return "its tiles are FP64, and this precision computes the mass matrix in FP32; use deposit=sorted, "
           "deposit=mma-tf32 with TSC, or precision=single-particles-moments-fields-double-mass";
  };
  entry.rating = rated(2);
  entry.relativistic = true;
  entry.make = by_side<Deposit>(nullptr, IF_GPU_BUILT(make_mma_gpu));
  return entry;
}

DepositEntry deposit_mma_tf32() {
  DepositEntry entry{{"mma-tf32", "TF32 16x16x8 tiles for TSC, with errors near 1e-4; never chosen by auto"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    if (variant.backend != Backend::cuda) return "it needs NVIDIA's TF32 tensor cores; use deposit=sorted";
    if (variant.shape != Shape::tsc) return "its 16x16x8 tiles are for shape=tsc; use deposit=mma";
    if (row_of(variant.precision).mass_compute == Scalar::f32) return {};
    return "it computes the mass matrix in TF32; use precision=single-particles-moments-fields, or "
           "deposit=mma";
  };
  entry.operand_epsilon = 0x1p-10;
  entry.make = by_side<Deposit>(nullptr, IF_GPU_BUILT(make_mma_tf32_gpu));
  return entry;
}

DepositEntry deposit_moment() {
  DepositEntry entry{
      {"moment", "mass matrix, current and charge from one small matrix product per cell; needs a sort"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    if (!is_gpu(variant.backend) || variant.quantities != Quantities::scalar_mass) return {};
    return "its GPU tiles hold the nine entries of the tensor; use deposit=mma for the scalar mass matrix";
  };
  entry.rating = rated(3);
  entry.repeats = Repeats::everywhere;
  entry.relativistic = true;
  entry.make = by_side<Deposit>(make_moment_cpu, IF_GPU_BUILT(make_moment_gpu));
  return entry;
}

DepositEntry deposit_fused() {
  DepositEntry entry{
      {"fused", "push, re-bin and moment deposit in one pass over memory; needs sort=incremental"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    return variant.quantities == Quantities::all ? "" : "it always deposits everything; use deposit=moment";
  };
  entry.rating = [](const Variant& variant, const Workload& workload) {
    const double least = is_gpu(variant.backend) ? fused_wins_on_gpu : fused_wins_on_cpu;
    return workload.particles_per_bin() >= least ? 4 : 2;
  };
  entry.fused = true;
  entry.repeats = Repeats::everywhere;
  entry.displaces = true;
  entry.heeds_limits = true;
  entry.relativistic = true;
  entry.make = by_side<Deposit>(make_fused_cpu, IF_GPU_BUILT(make_fused_gpu));
  return entry;
}

DepositEntry deposit_stream() {
  DepositEntry entry{{"stream", "moment deposit of only the axes that vary; makes the moves of sort=packed"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    return variant.quantities == Quantities::all ? "" : "it always deposits everything; use deposit=moment";
  };
  entry.rating = [](const Variant& variant, const Workload& workload) {
    return suits_packing(variant, workload) ? 5 : 0;
  };
  entry.moves = true;
  entry.folds_ignorable_axes = true;
  entry.repeats = Repeats::everywhere;
  entry.relativistic = true;
  entry.make = by_side<Deposit>(make_stream_cpu, IF_GPU_BUILT(make_stream_gpu));
  return entry;
}

}  // namespace

Registry catalog() {
  return {{sort_none(), sort_full(), sort_partial(), sort_incremental(), sort_packed()},
          {deposit_atomic(), deposit_sorted(), deposit_mma(), deposit_mma_tf32(), deposit_moment(),
           deposit_fused(), deposit_stream()},
          {gmres_entry(), bicgstab_entry(), petsc_entry()},
          {no_preconditioner_entry(), chebyshev_entry(), fourier_entry(), lines_entry(), tiles_entry()}};
}

}  // namespace semipic
