#include "lib/run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/core/error.hpp"
#include "lib/io/particle_pieces.hpp"
#include "lib/run/active_run.hpp"
#include "lib/run/estimate.hpp"
#include "lib/run/measure.hpp"
#include "lib/run/meters.hpp"
#include "lib/run/resume.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic {
namespace {

/// For allocations outside the executors, whose size is not known. The large ones are copies for files.
Failure out_of_host_memory(const Prepared& run) {
  constexpr double copies = 3;
  const Problem& problem = run.setup.problem;
  const double nodes =
      static_cast<double>(product(problem.grid.nodes())) / static_cast<double>(product(run.decomposition));
  const double largest_field = nodes * kinds_of(problem.shape) * block_entries * sizeof(double);
  const auto piece =
      static_cast<double>(std::min(run.survey.particles, particles_per_piece) * sizeof(ParticleRecord));
  const auto held = static_cast<double>(host_memory_use().peak_mapped);
  return Failure(fmt::format(
      "out of host memory: about {:.0f} bytes are needed on each rank, of which {:.0f} were granted",
      held + largest_field + copies * piece, held));
}

bool asks_for_work(const Case& setup) {
  return std::ranges::any_of(setup.diagnostics, [](const DiagnosticRequest& request) {
    const auto* bulk = std::get_if<BulkRequest>(&request.what);
    return bulk != nullptr && *bulk == BulkRequest::work;
  });
}

}  // namespace

namespace detail {

ActiveRun::ActiveRun(const Prepared& run, const RunRequest& request, const Machine& machine,
                     const Communicator& communicator)
    : run_(run), request_(request), machine_(machine), communicator_(communicator) {
  summary_.warnings = run_.survey.warnings;  // which `admit` has printed
  on_rank_zero(communicator_, [&] { folder_.emplace(request_.folder, request_.use); });
}

void ActiveRun::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::bad_alloc&) {
    const Failure failure = out_of_host_memory(run_);
    close_after(failure);
    throw failure;
  } catch (const std::exception& error) {
    close_after(error);
    throw;
  }
}

void ActiveRun::open() {
  std::optional<ResumePoint> point;
  if (request_.use == FolderUse::resume) {
    point = find_resume_point(request_.folder, request_.resume_step, run_.setup, communicator_,
                              &summary_.warnings);
  }
  engine_ = make_engine(run_.setup.problem, run_.plan, communicator_);
  if (asks_for_work(run_.setup)) engine_->watch().work.resize(run_.setup.species.size());
  if (point) {
    restore(point->checkpoint, point->summary);
  } else {
    load(engine_->context(), engine_->state());
    engine_->start();
  }
  outputs_.emplace(request_.folder, run_, *engine_, machine_);
  if (point) outputs_->check_resume(point->record, point->summary.steps, &summary_.warnings);
  take_over_folder(engine_->context(), point ? point->record : "");
  outputs_->open(summary_.resumed_step);
  loop_.emplace(run_, *engine_, *outputs_, summary_, [this] { return record_ ? record_text() : ""; });
  loop_->begin();
}

void ActiveRun::measure() {
  summary_.measure = request_.measure;
  Simulation simulation(run_.setup.problem, run_.plan, communicator_);
  const Path& frozen = request_.frozen_from;
  if (frozen.empty()) {
    load(simulation.context(), simulation.state());
  } else {
    if (const std::string damage = checkpoint_damage(frozen, communicator_); !damage.empty())
      throw BadInput("--frozen-from: " + damage);
    on_rank_zero(communicator_,
                 [&] { summary_to_resume(read_checkpoint_record(frozen), frozen.string(), run_.setup); });
    read_checkpoint(frozen, simulation.context(), simulation.state(), {});
  }
  simulation.start();
  take_over_folder(simulation.context());
  if (request_.stage_error && summary_.measure != "solve")
    summary_.stage_error = request_.stage_error(simulation, summary_.measure);
  SolveOutputs solves(request_.folder, run_, simulation.context(), {});
  const auto on_solve = [&](std::int64_t step, const SolveReport& report) {
    solves.write(step, report, &simulation.maxwell());
  };
  const StopRequest stop(request_.since_start, run_.setup.wall_limit_seconds);
  std::string stop_reason;
  const auto should_stop = [&] {
    stop_reason = stop.reason(communicator_, 0);
    return !stop_reason.empty();
  };
  measure_stage(simulation, run_.setup.steps, summary_, {!frozen.empty(), on_solve, should_stop});
  finish(stop_reason);
}

void ActiveRun::load(const Context& context, State& state) {
  for (const std::string& warning : load_case(run_.setup, context, state))
    Console(communicator_, &summary_.warnings).warn(warning);
}

void ActiveRun::restore(const Path& checkpoint, const Summary& earlier) {
  State& state = engine_->state();
  const bool exact = read_checkpoint(checkpoint, engine_->context(), state, carried_by(*engine_, run_));
  state.ledger = earlier.ledger.value_or(Ledger{});
  state.particles.next_id = earlier.next_id;
  state.watch.tracked = earlier.tracked;
  if (state.watch.work.size() == earlier.work.size()) {
    state.watch.work = earlier.work;
  } else if (earlier.work.empty() && earlier.steps > 0) {
    throw BadInput("diagnostics: `work` counts from step 0, so a resumed run cannot add it");
  }
  exact ? engine_->resume() : engine_->start();
  const Summary opening = std::exchange(summary_, earlier);
  for (const std::string& warning : opening.warnings) {
    if (std::ranges::count(earlier.warnings, warning) == 0) summary_.warnings.push_back(warning);
  }
  summary_.resumed_step = summary_.steps;
  Console(communicator_)
      .say(fmt::format("resuming at step {} from {}{}", summary_.steps, checkpoint.string(),
                       exact ? "" : ", which another strategy, decomposition or build wrote"));
}

// No rank that failed to load gets past the barrier, so the earlier results are safe until then.
void ActiveRun::take_over_folder(const Context& context, const std::string& earlier_record) {
  context.exec().synchronize();
  communicator_.barrier();
  summary_.setup_seconds = request_.since_start.seconds();
  on_rank_zero(communicator_, [&] {
    if (summary_.resumed_step) {
      folder_->remove_after(*summary_.resumed_step);
    } else {
      folder_->protect(run_.setup.initial_state, "initial_state");
      folder_->protect(request_.frozen_from, "--frozen-from");
      folder_->clear();
    }
    // A resume can then tell a run that has written no checkpoint yet from one that has lost its folder.
    if (summary_.measure == "run" && run_.setup.output.checkpoint_every > 0)
      create_folder(checkpoint_series(request_.folder).folder);
    record_.emplace(run_, context, machine_);
    if (summary_.resumed_step) record_->follow(earlier_record);
    write_record();
  });
}

void ActiveRun::finish(const std::string& stop_reason) {
  summary_.status = stop_reason.empty() ? "ok" : "stopped";
  summary_.reason = stop_reason;
  on_rank_zero(communicator_, [&] { write_record(); });
}

void ActiveRun::close_after(const std::exception& error) {
  loop_.reset();
  outputs_.reset();
  engine_.reset();
  if (!record_) return;
  summary_.status = "failed";
  summary_.reason = error.what();
  try {
    write_record();
  } catch (const std::exception& second) {
    Console(communicator_).warn(second.what());
  }
}

std::string ActiveRun::record_text() {
  summary_.wall_seconds = request_.since_start.seconds();
  return record_->text(summary_);
}

void ActiveRun::write_record() { write_atomically(record_path(request_.folder), record_text()); }

void admit(const Prepared& run, const Machine& machine, const Communicator& communicator) {
  if (const auto shortfall = memory_shortfall(run, estimate_memory(run), machine, communicator.node_size())) {
    throw Unsupported(*shortfall);
  }
  for (const std::string& warning : run.survey.warnings) Console(communicator).warn(warning);
}

}  // namespace detail

Summary run_case(const Prepared& run, const RunRequest& request, const Machine& machine,
                 const Communicator& communicator) {
  detail::ActiveRun active(run, request, machine, communicator);
  active.guarded([&] {
    if (request.measure != "run") return active.measure();
    const StopRequest stop(request.since_start, run.setup.wall_limit_seconds);
    active.open();
    active.finish(active.loop().run(stop));
  });
  return active.summary();
}

}  // namespace semipic
