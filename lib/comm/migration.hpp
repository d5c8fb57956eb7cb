// Carries particles to the ranks that own their cells, however far away. Every call is collective.
#pragma once

#include "lib/data/particle_views.hpp"

namespace semipic {

class Migration {
 public:
  /// Starts sending the relocated records that lie outside this rank's box, and ignores the others. `records`
  /// stays unchanged until `finish`. On one rank without `self_exchange` this does nothing.
  void begin(RecordSpan records);
  /// True from a `begin` that did something until `finish`.
  bool in_flight() const;
  /// The arrivals, in device memory, until the next `begin`; none if nothing was in flight. On the CPU their
  /// order depends only on the order of the records sent.
  RecordSpan finish();
};

}  // namespace semipic
