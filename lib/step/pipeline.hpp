// The particle half of a step: push, migrate, sort and deposit, with the strategies of a plan.
#pragma once

#include <functional>
#include <memory>

#include "lib/registry/resolve.hpp"
#include "lib/step/clearing.hpp"
#include "lib/step/passage.hpp"

namespace semipic {

/// Each call is collective, and times its stages: clear, push, sort, deposit, fused, absorb, migrate and
/// halo.
class Pipeline {
 public:
  Pipeline(const Context& context, const Plan& plan);

  /// Sorts and deposits the particles where they are, and sums the moments.
  void prime(State& state);
  /// Pushes the particles, and replaces the moments by those of their new positions and velocities.
  void advance(State& state);
  /// The same, with `edit` called once every particle is on its rank. What it inserts, erases or changes is
  /// in the moments too.
  void advance(State& state, const std::function<void()>& edit);

  /// Replaces the moments by those of all the particles, unsummed, after `prime` or `advance`.
  void deposit(State& state);
  /// `advance` with no deposit, and so never fused.
  void push_and_sort(State& state);
  /// Call it before anything else writes to the mass matrix.
  void forget_moments() { clearing_.forget(); }

 private:
  void push_and_deposit(State& state);
  void push(State& state);
  void sort(State& state);
  void sort_and_add(State& state);
  void receive(Particles& particles);
  void clear(Moments& moments);
  void add(State& state, Selection selection);
  void sum(State& state);
  void mark_deposited(const Particles& particles);
  void add_since_mark(State& state);

  const Context& context_;
  Order needs_;
  std::unique_ptr<Sort> sort_;
  std::unique_ptr<Deposit> deposit_;
  FusedDeposit* fused_;
  MovingDeposit* moving_;
  Clearing clearing_;
  detail::Passage passage_;
  Array<Slot> deposited_;  ///< by bin, at the mark
  Slot deposited_size_ = 0;
};

}  // namespace semipic
