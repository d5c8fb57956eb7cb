#include "strategies/frames/gpu/bin_parts.hpp"

#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

struct Parts {
  Bin species;
  int bits;
  Slot *begin, *count;
  Slot* before;  ///< the particles in the bin's earlier parts
  double* energy;

  SEMIPIC_HD Slot size() const { return Slot{1} << bits; }
  SEMIPIC_HD std::size_t place(Bin bin, Slot part) const {
    return ((std::size_t{bin / species} << bits) + part) * species + bin % species;
  }
};

/// Parts meet at whole cache lines.
struct Cut {
  Parts parts;
  Selection selection;
  SEMIPIC_HD void operator()(std::size_t number) const {
    const auto bin = static_cast<Bin>(number >> parts.bits);
    const Slot part = number % parts.size(), first = selection.first_of(bin), end = selection.end_of(bin);
    const auto border = [&](Slot p) {
      const auto line =
          static_cast<Slot>(first + (std::uint64_t{end - first} * p >> parts.bits)) / warp::size * warp::size;
      return p == parts.size() ? end : line > first ? line : first;
    };
    const std::size_t place = parts.place(bin, part);
    parts.begin[place] = border(part);
    parts.count[place] = border(part + 1) - border(part);
    parts.energy[place] = 0;
  }
};

/// A warp for each bin.
__global__ void __launch_bounds__(loop_threads) add_up(Parts parts, Bin bins, Slot* count, double* energy) {
  const Bin bin = blockIdx.x * (loop_threads / warp::size) + warp::index_in_block();
  if (bin >= bins) return;
  const Slot each = (parts.size() + warp::size - 1) / warp::size;
  const Slot first = min(warp::lane() * each, parts.size()), end = min(first + each, parts.size());
  Slot own = 0;
  double own_energy = 0;
  for (Slot part = first; part < end; ++part) {
    own += parts.count[parts.place(bin, part)];
    own_energy += parts.energy[parts.place(bin, part)];
  }
  Slot before = 0, total = 0;
  for (int lane = 0; lane < warp::size; ++lane) {
    if (lane == warp::lane()) before = total;
    total += warp::from_lane(own, lane);
  }
  for (Slot part = first; part < end; before += parts.count[parts.place(bin, part++)])
    parts.before[parts.place(bin, part)] = before;
  own_energy = warp::sum(own_energy);
  if (warp::lane() == 0) count[bin] = total, energy[bin] = own_energy;
}

/// The bin's last particles fill the gaps that lie below its new end, of which there are just as many.
/// Each part has closed its own holes, so its gap is at its end:
///
///   before   a b . . | c d e . | f g h .      three parts; the new end is 8 slots from the first
///   after    a b h g   c d e f
///
/// The n-th empty slot takes the n-th particle from the end. Both follow from `before`, so the warps, one for
/// each gap, need not wait for each other.
template <class X, class V>
struct FillGaps {
  Parts parts;
  Columns<X, V> columns;
  const Slot *begin, *count;
  SEMIPIC_HD void operator()(std::size_t thread) const {
    const auto bin = static_cast<Bin>(thread / warp::size >> parts.bits);
    const Slot part = thread / warp::size % parts.size();
    if (part + 1 == parts.size()) return;
    const std::size_t place = parts.place(bin, part);
    const Slot kept = parts.before[place] + parts.count[place];
    const Slot next = parts.begin[parts.place(bin, part + 1)], new_end = begin[bin] + count[bin];
    const Slot end = next < new_end ? next : new_end;
    for (Slot hole = parts.begin[place] + parts.count[place] + thread % warp::size; hole < end;
         hole += warp::size) {
      const Slot holes_before = hole - begin[bin] - kept;
      columns.move(hole, slot_of(bin, count[bin] - 1 - holes_before));
    }
  }

  /// Where the bin's particle of this number lies, by a binary search over the parts.
  SEMIPIC_HD Slot slot_of(Bin bin, Slot number) const {
    Slot part = 0;
    for (Slot step = parts.size() / 2; step > 0; step /= 2) {
      if (parts.before[parts.place(bin, part + step)] <= number) part += step;
    }
    return parts.begin[parts.place(bin, part)] + number - parts.before[parts.place(bin, part)];
  }
};

}  // namespace

// Enough parts for each multiprocessor to get many, unless they would be short.
int BinParts::bits_for(const Executor& exec, const Particles& particles, const Selection& selection) {
  constexpr std::size_t parts_per_processor = 256, shortest = 512, arrivals_are_one_in = 16;
  if (selection.begin == nullptr) return 0;
  const std::size_t cells = particles.grid().cell_count();
  const std::size_t most = particles.size / shortest / (selection.skip != nullptr ? arrivals_are_one_in : 1);
  int bits = 0;
  while ((cells << bits) < parts_per_processor * exec.processors() / 2 && (cells << (bits + 1)) <= most)
    ++bits;
  return bits;
}

BinParts::BinParts(Executor& exec, const Particles& particles, const Selection& selection)
    : bits_(bits_for(exec, particles, selection)) {
  if (bits_ == 0) return;
  const std::size_t size = std::size_t{particles.grid().bin_count()} << bits_;
  particles.part_lists.reserve(size * (sizeof(double) + 3 * sizeof(Slot)));
  energy_ = reinterpret_cast<double*>(particles.part_lists.data());
  begin_ = reinterpret_cast<Slot*>(energy_ + size);
  count_ = begin_ + size;
  before_ = count_ + size;
  for_each(
      exec, size,
      Cut{{static_cast<Bin>(particles.grid().species), bits_, begin_, count_, before_, energy_}, selection});
}

void BinParts::join(Particles& particles) const {
  if (bits_ == 0) return;
  Executor& exec = particles.exec();
  const Bin bins = particles.grid().bin_count();
  const Parts parts{static_cast<Bin>(particles.grid().species), bits_, begin_, count_, before_, energy_};
  gpu::launch(exec, add_up, gpu::blocks_for(bins, loop_threads / warp::size), loop_threads, parts, bins,
              particles.count.data(), particles.bin_energy.data());
  with_level(particles.precision(), [&]<class L>(L) {
    for_each(exec, std::size_t{bins} * warp::size << bits_,
             FillGaps<typename L::Position, typename L::Velocity>{
                 parts, particles.columns<L>(), particles.begin.data(), particles.count.data()});
  });
}

}  // namespace semipic
