// Follows what an open system exchanges with the outside, by the reference's rules and from the strategies'
// states.
#pragma once

#include <optional>

#include "experiments/app/verify/particle_deviation.hpp"
#include "reference/reference.hpp"

namespace semipic::verify {

/// In a closed problem it has no source, no newcomer and an empty ledger.
class ExchangeCheck {
 public:
  ExchangeCheck(const Problem& problem, const HostState& start);

  // Of the step that is being checked.
  HostField source() const { return drive_ ? drive_->source() : HostField{}; }
  Records newcomers() const;
  /// Takes the newcomers off the end of a list in the order of ids.
  Records split_off_newcomers(Records& particles) const;
  /// Books it, and turns to the next.
  void close_step(const HostState& before, const HostState& after, const HostField& e_theta,
                  const Records& removed, const Records& entered);

  const Ledger& ledger() const { return ledger_; }
  /// What the error of an account is measured against: the fields' work is a difference of larger terms.
  double scale_of(int account) const;
  /// Empty while there is none.
  const HostField& held_charge() const { return memory_.held.now; }
  /// The same for the error of that.
  double charge_scale() const { return charge_scale_; }

 private:
  const Problem& problem_;
  reference::OpenMemory memory_;
  std::optional<reference::Drive> drive_;
  Ledger ledger_;
  double work_scale_ = 0, charge_scale_ = 0;
};

/// Whether a particle lies within `cells` of a face that removes it, or of the absorber's surface.
bool is_on_the_brink(const Problem& problem, const ParticleRecord& particle, double cells);

}  // namespace semipic::verify
