// Runs the push kernel over the tiles, and gathers their leavers in the outbox.
#include "strategies/frames/cpu/bin_push.hpp"

#include <algorithm>
#include <functional>
#include <mutex>

#include "lib/exec/dispatch.hpp"
#include "strategies/frames/cpu/push_kernel.hpp"

namespace semipic::cpu {
namespace {

constexpr std::size_t least_records = 8;

using CellPush = std::function<void(Int3 cell, Leavers& leavers, Lookahead& ahead)>;

CellPush make_cell_push(const Context& context, Particles& particles, const Fields& fields, Simd simd) {
  CellPush push;
  with_simd(simd, [&]<class Isa>(Isa) {
    with_level_and_shape(
        context.precision(), context.problem().shape, [&]<class L, Shape shape>(L, ShapeTag<shape>) {
          using Kernel =
              PushKernel<Isa, typename L::Position, typename L::Velocity, typename L::Field, shape>;
          push = Kernel(context, particles, fields);
        });
  });
  return push;
}

}  // namespace

void Leavers::grow() {
  static std::mutex accounts;  // the executor's, of its memory
  const std::lock_guard lock(accounts);
  records_.reserve(size_ + least_records, size_);
}

void Leavers::clear(Executor& exec) {
  if (records_.size() > 2 * size_ + 4 * least_records) records_ = {exec, 0};
  size_ = 0;
}

void BinPush::push(const Context& context, Particles& particles, const Fields& fields,
                   const CellDeposit& deposit) {
  const CellPush push_cell = make_cell_push(context, particles, fields, simd_);
  const Tiles tiles(particles);
  const Lookahead lookahead(particles, particles.all());
  while (leavers_.size() < tiles.size()) leavers_.emplace_back(context.exec());
  const Tiles::Work sweep = [&](const Tile& tile) {
    Leavers& leavers = leavers_[tile.number];
    Lookahead nowhere;
    tile.for_each_cell(particles.grid(), lookahead, [&](Int3 cell, Lookahead& ahead) {
      // A deposit has more arithmetic for the fetches to hide behind.
      push_cell(cell, leavers, deposit ? nowhere : ahead);
      if (deposit) deposit(cell, ahead);
    });
  };
  if (deposit) {
    tiles.for_each_by_colour(sweep);
  } else {
    tiles.for_each(sweep);
  }
  fill_outbox(tiles, particles);
  for (Leavers& leavers : leavers_) leavers.clear(context.exec());
  particles.size -= particles.outbox_size;
  particles.bin_energy_known = true;
}

void BinPush::fill_outbox(const Tiles& tiles, Particles& particles) const {
  std::vector<std::size_t> first(tiles.size() + 1);
  for (std::size_t tile = 0; tile < tiles.size(); ++tile)
    first[tile + 1] = first[tile] + leavers_[tile].records().size();
  particles.outbox.reserve(first.back());
  particles.outbox_size = static_cast<Slot>(first.back());
  tiles.for_each([&](const Tile& tile) {
    const std::span<const ParticleRecord> records = leavers_[tile.number].records();
    std::copy(records.begin(), records.end(), particles.outbox.data() + first[tile.number]);
  });
}

}  // namespace semipic::cpu
