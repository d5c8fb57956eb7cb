#include "lib/run/run.hpp"

#include <fmt/core.h>

#include "lib/core/error.hpp"
#include "lib/io/initial_state.hpp"
#include "lib/io/particle_pieces.hpp"
#include "lib/load/load.hpp"
#include "lib/run/measure.hpp"
#include "lib/run/meters.hpp"
#include "lib/run/resume.hpp"
#include "lib/run/run_folder.hpp"
#include "lib/run/time_loop.hpp"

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

class Run {
 public:
  Run(const Prepared& run, const RunRequest& request, const Machine& machine,
      const Communicator& communicator)
      : run_(run), request_(request), machine_(machine), communicator_(communicator) {
    on_rank_zero(communicator_, [&] { folder_.emplace(request_.folder, request_.use); });
  }

  Summary execute() {
    try {
      request_.measure == "run" ? simulate() : measure();
    } catch (const std::bad_alloc&) {
      const Failure failure = out_of_host_memory(run_);
      record_failure(failure);
      throw failure;
    } catch (const std::exception& error) {
      record_failure(error);
      throw;
    }
    return summary_;
  }

 private:
  void simulate() {
    const StopRequest stop(request_.since_start, run_.setup.wall_limit_seconds);
    std::optional<ResumePoint> point;
    if (request_.use == FolderUse::resume) {
      point = find_resume_point(request_.folder, request_.resume_step, run_.setup, communicator_);
    }
    const std::unique_ptr<Engine> engine = make_engine(run_.setup.problem, run_.plan, communicator_);
    if (point) {
      restore(*engine, *point);
    } else {
      load(engine->context(), engine->state());
      engine->start();
    }
    take_over_folder(engine->context());

    Outputs outputs(request_.folder, run_, *engine, machine_, summary_.resumed_step);
    TimeLoop loop(run_, *engine, outputs, summary_, [this] { return record_ ? record_text() : ""; });
    finish(loop.run(stop));
  }

  void measure() {
    summary_.measure = request_.measure;
    Simulation simulation(run_.setup.problem, run_.plan, communicator_);
    load(simulation.context(), simulation.state());
    simulation.start();
    take_over_folder(simulation.context());
    measure_stage(simulation, run_.setup.steps, summary_);
    finish({});
  }

  void load(const Context& context, State& state) const {
    const Case& setup = run_.setup;
    if (setup.initial_state.empty()) return load_state(setup, context, state);
    load_initial_state(setup.initial_state, setup.output.reference_density, context, state);
  }

  void restore(Engine& engine, const ResumePoint& point) {
    const bool exact =
        read_checkpoint(point.checkpoint, engine.context(), engine.state(), carried_by(engine, run_));
    engine.state().ledger = point.summary.ledger.value_or(Ledger{});
    engine.state().particles.next_id = point.summary.next_id;
    exact ? engine.resume() : engine.start();
    summary_ = point.summary;
    summary_.resumed_step = summary_.steps;
    Console(communicator_)
        .say(fmt::format("resuming at step {} from {}{}", summary_.steps, point.checkpoint.string(),
                         exact ? "" : ", which another strategy, decomposition or build wrote"));
  }

  /// Collective, so no rank that failed to load gets past it, and the earlier results are safe until here.
  void take_over_folder(const Context& context) {
    context.exec().synchronize();
    communicator_.barrier();
    summary_.setup_seconds = request_.since_start.seconds();
    on_rank_zero(communicator_, [&] {
      summary_.resumed_step ? folder_->remove_after(*summary_.resumed_step) : folder_->clear();
      record_.emplace(run_, context, machine_);
      write_record();
    });
  }

  void finish(const std::string& stop_reason) {
    summary_.status = stop_reason.empty() ? "ok" : "stopped";
    summary_.reason = stop_reason;
    on_rank_zero(communicator_, [&] { write_record(); });
  }

  void record_failure(const std::exception& error) {
    if (!record_) return;
    summary_.status = "failed";
    summary_.reason = error.what();
    try {
      write_record();
    } catch (const std::exception& second) {
      Console(communicator_).warn(second.what());
    }
  }

  std::string record_text() {
    summary_.wall_seconds = request_.since_start.seconds();
    return record_->text(summary_);
  }
  void write_record() { write_atomically(record_path(request_.folder), record_text()); }

  const Prepared& run_;
  const RunRequest& request_;
  const Machine& machine_;
  const Communicator& communicator_;
  Summary summary_;
  // On rank 0.
  std::optional<RunFolder> folder_;
  std::optional<Record> record_;
};

}  // namespace

Summary run_case(const Prepared& run, const RunRequest& request, const Machine& machine,
                 const Communicator& communicator) {
  return Run(run, request, machine, communicator).execute();
}

}  // namespace semipic
