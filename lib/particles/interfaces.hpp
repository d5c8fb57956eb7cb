// The particle strategies' interfaces. The solver's is lib/maxwell/solver.hpp.
#pragma once

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/particles/moves.hpp"

namespace semipic {

/// Keeps the particles grouped. It also owns the push, since what a push writes depends on the storage.
class Sort {
 public:
  virtual ~Sort() = default;

  /// Takes v(n) and x(n + 1/2) to v(n + 1) and x(n + 3/2) in `e_push` and `b_node_old`, and fills the outbox.
  /// If its entry `displaces`, it also moves the electrons by `shift`.
  /// The default serves Storage::list: it updates `key`, which is `no_bin` where a particle left the rank or
  /// was removed.
  virtual void push(const Context& context, Particles& particles, const Fields& fields);

  /// Restores the order that the sort's entry promises, after a push or after loading. Migration has begun: a
  /// sort may finish it and add the arrivals; otherwise they are added after the others have been deposited.
  virtual void reorder(const Context& context, Particles& particles) = 0;

  /// Between `push` and `reorder`, for the absorber, which may take more particles out of a list.
  virtual PendingMoves pending_moves() { return {}; }
};

/// A sort of a sliding list, which can leave the moving of the particles to the deposit.
class SlidingSort : public Sort {
 public:
  /// `reorder`, except that the store's slots may still wait to be filled by the moves returned.
  virtual Moves plan(const Context& context, Particles& particles) = 0;
};

class Deposit {
 public:
  virtual ~Deposit() = default;

  /// Adds `moments.quantities` of the selected particles, with alpha from `b_node`. A deposit whose entry
  /// needs bins is never given a tail. If it is `relativistic`, it predicts Gamma from `starting_e(b_node)`.
  virtual void add(const Context& context, const Particles& particles, const Selection& selection,
                   const Field& b_node, Moments& moments) = 0;
};

/// A deposit that takes over the push of Storage::bins, to pass over memory once.
class FusedDeposit : public Deposit {
 public:
  /// Pushes like Sort::push, and deposits the particles that stay in their bins from their stored values.
  virtual void push_and_add(const Context& context, Particles& particles, const Fields& fields,
                            Moments& moments) = 0;
};

/// A deposit that makes a SlidingSort's moves, while it has each particle in hand.
class MovingDeposit : public Deposit {
 public:
  /// Makes the moves, if there are any, and deposits every particle.
  virtual void move_and_add(const Context& context, Particles& particles, const Moves& moves,
                            const Field& b_node, Moments& moments) = 0;
};

}  // namespace semipic
