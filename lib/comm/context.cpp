// Builds one rank's parts, each after those that it uses.
#include "lib/comm/context.hpp"

#include "lib/comm/transport_choice.hpp"

namespace semipic {

struct Context::Parts {
  Problem problem;
  Backend backend;
  Precision precision;
  ParallelChoice parallel;
  Communicator communicator;
  bool repeatable;

  Domain domain{problem, parallel, communicator.size(), communicator.rank()};
  std::unique_ptr<Executor> exec = make_executor(backend, communicator.node_rank());
  Timers timers{*exec};
  Traffic traffic{};
  Transports transports = make_transports(parallel, *exec, communicator);
  Halo halo{*exec, domain, {*exec, transports.halos, parallel.overlap}, traffic};
  Migration migration{
      *exec,     domain, communicator, {*exec, transports.particles, parallel.overlap}, traffic.particles,
      repeatable};
};

Context::Context(const Problem& problem, Backend backend, Precision precision, const ParallelChoice& parallel,
                 const Communicator& communicator, bool repeatable)
    : parts_(new Parts{problem, backend, precision, resolve_transports(parallel, backend), communicator,
                       repeatable}) {}

Context::~Context() = default;

const Problem& Context::problem() const { return parts_->problem; }
Precision Context::precision() const { return parts_->precision; }
bool Context::repeatable() const { return parts_->repeatable; }
const ParallelChoice& Context::parallel() const { return parts_->parallel; }
const Communicator& Context::communicator() const { return parts_->communicator; }
const Domain& Context::domain() const { return parts_->domain; }
const Layout& Context::layout() const { return parts_->domain.layout(); }
Executor& Context::exec() const { return *parts_->exec; }
Timers& Context::timers() const { return parts_->timers; }
Halo& Context::halo() const { return parts_->halo; }
Migration& Context::migration() const { return parts_->migration; }
const Traffic& Context::traffic() const { return parts_->traffic; }

void Context::sum_on_device(double* values, int count) const {
  if (!parts_->transports.reductions || count == 0) return;
  parts_->transports.reductions->sum(exec(), values, count);
  parts_->traffic.reductions.bytes += count * sizeof(double);
  ++parts_->traffic.reductions.messages;
}

}  // namespace semipic
