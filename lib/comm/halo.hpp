// Fills and sums the ghost points of fields: messages at a neighbour's edge, mirror images at a wall.
// Every call is collective, and does nothing on a box that wraps on all axes.
#pragma once

#include <map>

#include "lib/comm/channel.hpp"
#include "lib/comm/halo_plan.hpp"
#include "lib/data/fields.hpp"

namespace semipic {

/// How a quantity's components change sign in a wall (TPIC Table 1).
enum class Parity {
  electric,  ///< E and J; a fourth plane is a charge
  magnetic,
  charge,  ///< odd at PEC, even at PMC; at an open face, odd on the centres and even on the nodes
  even
};

class Halo {
 public:
  Halo(Executor& exec, const Domain& domain, Channel channel, Traffic& traffic);

  /// Fills `layout.ghost` layers around the owned points, edges and corners too, and leaves those alone.
  void copy(Field& field, Parity parity);
  /// The same in two halves. Work between them may read the owned points, but not the ghosts, and
  /// makes no other call to this Halo.
  void begin_copy(Field& field, Parity parity);
  void finish_copy();

  /// Adds deposited ghosts to their owners, and each wall's image to the box: a wall node becomes
  /// (1 + parity) times its own value. Ghosts are undefined afterwards.
  void sum(Field& field, Parity parity);
  /// Sums the current and the mass matrix; the image of an entry ij has the product of the parities of E_i
  /// and E_j. Afterwards every block that couples an owned node to any node within reach is complete, so M E
  /// at an owned node is a plain stencil over an E with filled ghosts. Ghosts that no particle touches
  /// must hold zeros.
  void sum_moments(Moments& moments);

 private:
  void begin(HaloTask task, const HaloValues& values, Channel::Mode mode);
  void finish();
  void exchange(HaloTask task, const HaloValues& values);
  const HaloPlan& plan_for(HaloTask task);

  Executor& exec_;
  const Domain& domain_;
  Channel channel_;
  Traffic& traffic_;
  std::map<HaloTask, HaloPlan> plans_;
  Array<std::byte> buffer_;
  const HaloPlan* open_plan_ = nullptr;  ///< from `begin` to `finish`
  HaloValues open_values_{};
};

}  // namespace semipic
