#include "lib/run/session.hpp"

#include <exception>

#include "lib/comm/machines.hpp"
#include "lib/core/error.hpp"
#include "lib/run/active_run.hpp"

namespace semipic {
namespace {

RunRequest request_of(const SessionOptions& options) {
  if (options.folder.empty())
    throw BadInput("SessionOptions::folder is empty; name a folder for the results");
  return {options.folder, options.use};
}

Prepared prepare_session(const Registry& registry, const SessionOptions& options, const Machine& machine,
                         const Communicator& communicator) {
  Prepared run = prepare(read_case(options.case_file, options.settings, registry.diagnostics), registry,
                         machine, communicator.size(), Quantities::all, options.use == FolderUse::resume);
  run.plan.stages = options.stages;
  detail::admit(run, machine, communicator);
  return run;
}

}  // namespace

struct Session::Parts {
  Parts(const Registry& registry, const SessionOptions& options, const Communicator& ranks)
      : request(request_of(options)),
        communicator(ranks),
        run(prepare_session(registry, options, machine, ranks)) {}

  detail::ActiveRun& open() {
    if (!active.is_open()) throw Failure("this session has failed: " + active.summary().reason);
    return active;
  }

  void work(const std::function<void(TimeLoop&)>& task) {
    TimeLoop& loop = open().loop();
    if (finished) throw Failure("this session has finished; open another with FolderUse::resume to go on");
    active.guarded([&] { task(loop); });
  }

  RunRequest request;
  Communicator communicator;
  Machine machine = common_machine(probe_machine(), communicator);
  Prepared run;
  detail::ActiveRun active{run, request, machine, communicator};
  bool finished = false;
  int exceptions_at_start = std::uncaught_exceptions();
};

Session::Session(const Registry& registry, const SessionOptions& options, const Communicator& communicator)
    : parts_(std::make_unique<Parts>(registry, options, communicator)) {
  parts_->active.guarded([&] { parts_->active.open(); });
}

Session::Session(Session&&) noexcept = default;

Session::~Session() {
  // Finishing is collective, and an exception may be on this rank alone.
  if (!parts_ || !parts_->active.is_open() || std::uncaught_exceptions() > parts_->exceptions_at_start)
    return;
  try {
    finish();
  } catch (const std::exception& error) {
    Console(parts_->communicator).warn(error.what());
  }
}

bool Session::step() {
  if (parts_->open().summary().steps >= setup().steps) return false;
  parts_->work(&TimeLoop::step);
  return true;
}

const Summary& Session::run() {
  const StopRequest stop(parts_->request.since_start, setup().wall_limit_seconds);
  parts_->work([&](TimeLoop& loop) { parts_->active.finish(loop.run(stop)); });
  parts_->finished = true;
  return parts_->active.summary();
}

Path Session::write_checkpoint() {
  parts_->work([&](TimeLoop& loop) {
    loop.write_checkpoint();
    parts_->active.outputs().drain();
  });
  return checkpoint_series(parts_->request.folder).path_of(steps_done());
}

const Summary& Session::finish() {
  if (parts_->finished) return parts_->active.summary();
  parts_->work([&](TimeLoop& loop) {
    loop.end();
    parts_->active.finish(steps_done() < setup().steps ? "the program" : "");
  });
  parts_->finished = true;
  return parts_->active.summary();
}

const Case& Session::setup() const { return parts_->run.setup; }
std::int64_t Session::steps_done() const { return parts_->active.summary().steps; }
double Session::time() const { return static_cast<double>(steps_done()) * setup().problem.dt; }
Totals Session::totals() { return parts_->open().engine().totals(); }

HostField Session::electric_field() { return state().fields.e.download(); }
HostField Session::magnetic_field() { return state().fields.b.download(); }
std::vector<ParticleRecord> Session::particles() { return state().particles.download(); }

Real3 Session::position_of(const ParticleRecord& particle) const {
  const Problem& problem = setup().problem;
  Real3 position;
  for (int axis = 0; axis < 3; ++axis) {
    const double cells = particle.cell[axis] + particle.offset[axis] - cell_shift(problem.shape);
    position[axis] = (cells < 0 ? cells + problem.grid.cells[axis] : cells) * problem.grid.spacing()[axis];
  }
  return position;
}

const State& Session::state() { return parts_->open().engine().state(); }
const Context& Session::context() { return parts_->open().engine().context(); }

}  // namespace semipic
