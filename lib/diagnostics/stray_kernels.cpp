// Finds a species' strays in storage order, and deposits the moments of records.
#include "lib/diagnostics/stray_kernels.hpp"

#include <algorithm>
#include <bit>

#include "lib/data/support.hpp"
#include "lib/diagnostics/moment_terms.hpp"
#include "lib/diagnostics/species_reader.hpp"
#include "lib/exec/counting.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

struct StrayReader {
  SpeciesReader reader;
  Real3 back;

  /// Calls `visit(local cell, slot, offset at x(n))` for each stray of a stretch.
  template <class Visit>
  SEMIPIC_HD void for_each_stray(std::size_t number, const Visit& visit) const {
    const Stretch stretch = reader.stretch(number);
    const CellLimits<double> limits = reader.grid.box.shape == Shape::cic
                                          ? reader.grid.own_limits<double, Shape::cic>(stretch.cell)
                                          : reader.grid.own_limits<double, Shape::tsc>(stretch.cell);
    for (Slot i = stretch.first; i < stretch.end; i += stretch.stride) {
      const Real3 s = offset_before(reader.offset[i], reader.grid.box.law.velocity(reader.velocity[i]), back);
      if (!limits.hold(s)) visit(stretch.cell, i, s);
    }
  }
};

struct CountStrays {
  StrayReader strays;
  Slot* counts;

  SEMIPIC_HD void operator()(std::size_t number) const {
    Slot count = 0;
    strays.for_each_stray(number, [&](Int3 /*cell*/, Slot /*i*/, const Real3& /*s*/) { ++count; });
    counts[number] = count;
  }
};

struct CollectStrays {
  StrayReader strays;
  const std::uint64_t* id;
  const Slot* places;
  std::size_t first;
  ParticleRecord* records;

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const std::size_t number = first + thread;
    if (places[number] == places[number + 1]) return;
    const SpeciesReader& reader = strays.reader;
    ParticleRecord* next = records + (places[number] - places[first]);
    strays.for_each_stray(number, [&](Int3 cell, Slot i, const Real3& s) {
      ParticleRecord p{reader.grid.first + cell, reader.species,   s,
                       reader.velocity[i],       reader.charge[i], id[i]};
      reader.grid.box.keep_inside(p);  // which also undoes a reflection since x(n)
      *next++ = p;
    });
  }
};

/// Records, and the mesh that they go to.
struct Target {
  BinGrid grid;
  const ParticleRecord* records;
  Layout layout;
  FieldView<double> moments;
  double per_volume;
  int planes;
};

template <Shape shape>
struct DepositRecords {
  Target to;

  SEMIPIC_HD void operator()(std::size_t i) const {
    const ParticleRecord p = to.records[i];
    if (to.grid.bin_of(p.cell, 0) == no_bin) return;
    Terms terms;
    const Kinematics law = to.grid.box.law;
    add_terms(p.charge * to.per_volume, p.velocity, law.velocity(p.velocity), law, terms);
    const Support<shape, double> support(to.layout, p.cell - to.grid.first, p.offset);
    support.for_each_node([&](int index, double w) {
      SEMIPIC_UNROLL
      for (int plane = 0; plane < moment_plane::j_dot_e; ++plane) {
        if (plane < to.planes) atomic_add(&to.moments(plane, index), w * terms[plane]);
      }
    });
  }
};

/// All the records of a cell go to one group. Those of other ranks go beyond the last.
struct ChooseGroups {
  Target to;
  std::uint32_t groups;
  std::uint32_t *keys, *numbers;

  SEMIPIC_HD void operator()(std::size_t i) const {
    const Bin bin = to.grid.bin_of(to.records[i].cell, 0);
    keys[i] = bin == no_bin ? groups : bin / to.grid.species % groups;
    numbers[i] = static_cast<std::uint32_t>(i);
  }
};

struct OrderByRank {
  const std::uint32_t *keys, *ranks, *begin;
  std::uint32_t* order;

  SEMIPIC_HD void operator()(std::size_t i) const {
    order[begin[keys[i]] + ranks[i]] = static_cast<std::uint32_t>(i);
  }
};

/// With one thread for a group and one node of the support per launch, no two threads meet.
template <Shape shape>
struct DepositGroups {
  Target to;
  const std::uint32_t *begin, *order;
  Int3 node;

  SEMIPIC_HD void operator()(std::size_t group) const {
    constexpr int first = first_node_of(shape);
    const Kinematics law = to.grid.box.law;
    for (std::uint32_t k = begin[group]; k < begin[group + 1]; ++k) {
      const ParticleRecord& p = to.records[order[k]];
      Terms terms;
      add_terms(weight_on<shape>(node, p.offset) * p.charge * to.per_volume, p.velocity,
                law.velocity(p.velocity), law, terms);
      const int index = to.layout.index(p.cell - to.grid.first + node + Int3{first, first, first});
      SEMIPIC_UNROLL
      for (int plane = 0; plane < moment_plane::j_dot_e; ++plane) {
        if (plane < to.planes) to.moments(plane, index) += terms[plane];
      }
    }
  }
};

void deposit_in_order(Executor& exec, const Target& to, std::uint32_t size) {
  const std::uint32_t groups = std::min(to.grid.cell_count(), size);
  const Array<std::uint32_t> keys(exec, size), numbers(exec, size), ranks(exec, size);
  Array<std::uint32_t> begin(exec, groups + 1), spare;
  begin.zero();
  for_each(exec, size, ChooseGroups{to, groups, keys.data(), numbers.data()});
  kernels<Counting>(exec).rank(exec, keys.data(), size, groups + 1, begin.data(), ranks.data());
  kernels<Counting>(exec).exclusive_scan(exec, begin.data(), groups + 1, begin.data());
  const std::uint32_t* order = numbers.data();
  if (this_side == Side::cpu) {
    for_each(exec, size, OrderByRank{keys.data(), ranks.data(), begin.data(), numbers.data()});
  } else {  // where the ranks come in any order
    spare = Array<std::uint32_t>(exec, size);
    order = gpu_kernels<PairSorting>()
                .sort(exec, {keys.data(), numbers.data()}, {ranks.data(), spare.data()}, size,
                      static_cast<int>(std::bit_width(groups)))
                .values;
  }
  with_shape(to.grid.box.shape, [&](auto tag) {
    constexpr Shape shape = decltype(tag)::value;
    for (int node = 0; node < kinds_of(shape); ++node)
      for_each(exec, groups, DepositGroups<shape>{to, begin.data(), order, distance_of(shape, node)});
  });
}

struct Kernels final : detail::StrayKernels {
  Array<Slot> count(Executor& exec, const Particles& particles, int species, Real3 back) const override {
    const SpeciesReader reader(particles, species);
    Array<Slot> places(exec, reader.stretches() + 1);
    places.zero();
    for_each(exec, reader.stretches(), CountStrays{{reader, back}, places.data()});
    kernels<Counting>(exec).exclusive_scan(exec, places.data(), places.size(), places.data());
    return places;
  }

  void collect(Executor& exec, const Particles& particles, int species, Real3 back, const Slot* places,
               std::size_t first, std::size_t end, ParticleRecord* records) const override {
    const StrayReader strays{SpeciesReader(particles, species), back};
    for_each(exec, end - first, CollectStrays{strays, particles.id.data(), places, first, records});
  }

  void deposit(Executor& exec, const BinGrid& grid, RecordSpan records, bool in_order, double volume,
               Field& moments) const override {
    if (records.size == 0) return;
    const Target to{grid,       records.data,    moments.layout(), moments.view<double>(),
                    1 / volume, moments.planes()};
    if (in_order || this_side == Side::cpu)
      return deposit_in_order(exec, to, static_cast<std::uint32_t>(records.size));
    with_shape(grid.box.shape,
               [&](auto tag) { for_each(exec, records.size, DepositRecords<decltype(tag)::value>{to}); });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::StrayKernels, Kernels)

}  // namespace semipic
