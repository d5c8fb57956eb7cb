// Everything on one rank that changes from step to step.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "lib/data/fields.hpp"
#include "lib/data/particles.hpp"

namespace semipic {

/// What `scheme.gauss = "displace"` keeps from step to step: the charge on the cell centres, in FP64.
struct GaussMemory {
  Field earlier, latest;  ///< at n - 1/2 and n + 1/2; empty if the scheme is off
  bool has_earlier = false;
  double background = 0;  ///< a uniform density that has no particles
};

/// The sums of some meshes over the steps so far, for a snapshot of their mean.
struct MeshSums {
  int steps = 0;
  std::vector<Field> meshes;  ///< in FP64
};

/// What the output keeps from step to step. None of it acts on the plasma.
struct Watch {
  using Tracked = std::map<std::string, std::vector<std::vector<std::uint64_t>>>;

  /// The energy that each component of E has given each species since step 0, in the whole box. The step adds
  /// to it unless it is empty.
  std::vector<Real3> work;
  Tracked tracked;                        ///< by request and species: the ids that were chosen
  std::map<std::int64_t, MeshSums> sums;  ///< by the step of their snapshot
};

struct State {
  State(Executor& exec, const Problem& problem, const Layout& layout, Precision precision, Storage storage,
        Quantities quantities = Quantities::all)
      : fields(exec, layout, row_of(precision).field),
        moments(exec, layout, problem.shape, precision, quantities),
        particles(exec, problem, layout, precision, storage) {
    if (problem.scheme.relativistic) {
      for (Field* field : {&fields.b_node, &fields.b_node_old})
        *field = Field(exec, layout, Location::node, row_of(precision).field, starting_e_plane + 3);
    }
    if (problem.holds_charge()) {
      for (Field* charge : {&fields.held_charge, &fields.coming_charge})
        *charge = Field(exec, layout, Location::cell, Scalar::f64, 1);
    }
    if (problem.damps_fields()) {
      for (Field* field : {&fields.e_initial, &fields.b_initial})
        *field = Field(exec, layout, Location::node, Scalar::f64, 3);
    }
    if (!problem.scheme.displaces()) return;
    fields.shift = Field(exec, layout, Location::node, row_of(precision).field, 3);
    for (Field* charge : {&gauss.earlier, &gauss.latest})
      *charge = Field(exec, layout, Location::cell, Scalar::f64, 1);
  }

  std::int64_t step = 0;
  Fields fields;
  Moments moments;      ///< from x(n + 1/2), v(n) and B(n)
  Particles particles;  ///< x(n + 1/2) and v(n)
  Ledger ledger;        ///< of the whole box since step 0, the same on every rank
  GaussMemory gauss;
  Watch watch;
};

}  // namespace semipic
