// Removes the particles that lie in the absorber. Only those in the cells near it evaluate its formula.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/record_order.hpp"
#include "lib/particles/moves.hpp"
#include "lib/particles/outbox.hpp"

namespace semipic::detail {

struct AbsorberView {
  ProfileCode profile;
  Real3 spacing;
  BinGrid grid;
};

class Absorber {
 public:
  Absorber(const Context& context, const BinGrid& grid);

  const std::uint8_t* near() const { return near_.data(); }
  /// Marks as removed those of some relocated records that lie in it.
  void sift(ParticleRecord* records, std::size_t size) const;
  /// After a push: does so in the outbox, and moves a list's particles that lie in it there too.
  void absorb(Particles& particles, const PendingMoves& pending);

 private:
  const Context& context_;
  Array<formula::Instruction> code_;
  Array<std::uint8_t> near_;
  AbsorberView view_;
  RecordOrder order_;
};

struct AbsorberKernels : KernelTable {
  /// Judges the first `size` records of the outbox, and the slots of `list` unless that is null.
  virtual void absorb(Executor& exec, const AbsorberView& absorber, OutboxView outbox, std::size_t size,
                      const Particles* list, const PendingMoves& pending) const = 0;
};

}  // namespace semipic::detail
