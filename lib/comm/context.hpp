// What every stage of one rank works with: the problem, the device, the box and the links to other ranks.
#pragma once

#include <memory>

#include "lib/comm/communicator.hpp"
#include "lib/comm/domain.hpp"
#include "lib/comm/halo.hpp"
#include "lib/comm/migration.hpp"
#include "lib/exec/timers.hpp"

namespace semipic {

class Context {
 public:
  Context(const Problem& problem, Backend backend, Precision precision, const ParallelChoice& parallel = {},
          const Communicator& communicator = {}, bool repeatable = false);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  const Problem& problem() const;
  Precision precision() const;
  /// Whether every order of particles and of additions must be fixed, on a GPU too.
  bool repeatable() const;
  const ParallelChoice& parallel() const;
  const Communicator& communicator() const;
  const Domain& domain() const;
  const Layout& layout() const;
  Executor& exec() const;
  Timers& timers() const;
  Halo& halo() const;
  Migration& migration() const;

  /// Sums `count` numbers in device memory over the ranks, in place and in the executor's order.
  void sum_on_device(double* values, int count) const;
  /// What this rank has sent since it was made.
  const Traffic& traffic() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace semipic
