#include "lib/run/time_loop.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "lib/core/error.hpp"

namespace semipic {
namespace {

/// However rarely the history is written, the guards look at the energy this often.
constexpr std::int64_t inspect_every = 100;
/// Timing the stages of a step costs a GPU some 50 us, so of steps this short only one in so many is timed. A
/// prime does not fall in with the output.
constexpr double short_step_seconds = 1e-3;
constexpr std::int64_t time_short_steps_every = 17;
/// A cautious guess, for leaving time for the last checkpoint before a time limit.
constexpr double disk_bytes_per_second = 2e8;

std::vector<double> energies_of(const Totals& totals) {
  std::vector<double> energies{totals.energy_total(), totals.energy_electric, totals.energy_magnetic};
  energies.insert(energies.end(), totals.energy_kinetic.begin(), totals.energy_kinetic.end());
  return energies;
}

}  // namespace

TimeLoop::TimeLoop(const Prepared& run, Engine& engine, Outputs& outputs, Summary& summary,
                   std::function<std::string()> record_text)
    : run_(run),
      engine_(engine),
      outputs_(outputs),
      summary_(summary),
      record_text_(std::move(record_text)),
      communicator_(engine.context().communicator()),
      speeds_(run),
      saved_step_(summary.resumed_step.value_or(-1)) {}

std::string TimeLoop::run(const StopRequest& stop) {
  if (!guard_) begin();
  std::string reason = step_until_stopped(stop);
  end();
  return reason;
}

void TimeLoop::begin() {
  const Totals start = engine_.totals();
  summary_.particles = start.particles;
  if (!summary_.resumed_step) summary_.initial_energy = start.energy_total();
  summary_.final_energies = energies_of(start);
  guard_.emplace(run_, start, summary_.initial_energy);
  update_summary();
  if (!summary_.resumed_step) {
    inspect(start);
    write_due();
  }
  momentum_.emplace(run_, engine_, summary_);
}

void TimeLoop::step() {
  advance();
  write_due();
}

void TimeLoop::end() {
  const Stopwatch clock;
  // A run that has any checkpoint ends with one, or the next resume would go back and discard what came
  // after.
  if (summary_.steps < run_.setup.steps || run_.setup.output.checkpoint_every > 0 || saved_step_ >= 0)
    write_checkpoint();
  outputs_.finish();
  summary_.output_seconds += clock.seconds();
  update_summary();
}

std::string TimeLoop::step_until_stopped(const StopRequest& stop) {
  ProgressLine progress(communicator_, summary_.steps, run_.setup.steps);
  const double reserve = checkpoint_seconds();
  double longest_step = 0;
  while (summary_.steps < run_.setup.steps) {
    // A time limit always allows one step, or a job that resubmits itself might never end.
    const double seconds_to_go_on =
        times_.empty() ? -std::numeric_limits<double>::infinity() : longest_step + reserve;
    if (std::string reason = stop.reason(communicator_, seconds_to_go_on); !reason.empty()) return reason;
    const Stopwatch clock;
    step();
    progress.show(summary_.steps, summary_.energy_error, report_.iterations);
    longest_step = std::max(longest_step, clock.seconds());
  }
  return {};
}

void TimeLoop::advance() {
  const std::int64_t step = summary_.steps + 1;
  const bool inspecting = is_due(step, run_.setup.output.history_every) || is_due(step, inspect_every) ||
                          step == run_.setup.steps;
  Timers& timers = engine_.context().timers();
  timers.collect();  // Set-up and output are no part of this step.
  const Traffic earlier_traffic = engine_.context().traffic();
  const bool timed = !is_short_ || step % time_short_steps_every == 0;
  timers.pause(!timed);

  const Stopwatch clock;
  report_ = engine_.step();
  outputs_.write_solve(step, report_);
  judge([&] { check_solve(step, report_, run_.plan.choice.solver); });
  const Totals totals = inspecting ? engine_.totals() : Totals{};
  const std::vector<TimedSpan> spans = timers.collect();
  const double seconds = clock.seconds();
  times_.add(seconds, {});
  if (timed) {
    stage_times_.add(0, stage_seconds(spans));
    solve_times_.add(0, detail::solve_parts(spans));
    is_short_ =
        engine_.context().exec().on_gpu() && !run_.setup.output.timeline && seconds < short_step_seconds;
  }
  traffic_.add_step(earlier_traffic, engine_.context().traffic());
  outputs_.add_to_timeline(step, spans);

  summary_.steps = step;
  summary_.add_solve(report_, run_.plan.choice.solver);
  guard_->allow_for(report_);
  const Console console(communicator_, &summary_.warnings);
  notes_.note(console, step, report_);
  if (inspecting) inspect(totals);
  speeds_.watch(engine_, step, console);
  momentum_->watch(step, console);
}

void TimeLoop::inspect(const Totals& totals) {
  const std::int64_t step = inspected_step_ = summary_.steps;
  judge([&] { check_finite(step, totals, run_.setup.problem); });
  summary_.final_energies = energies_of(totals);
  const double error = balance_error(totals, summary_.initial_energy);
  summary_.particles = totals.particles;
  if (keeps_ledger(run_.setup.problem, run_.plan)) summary_.ledger = totals.ledger;
  summary_.next_id = engine_.next_id();
  summary_.energy_error = std::max(summary_.energy_error, error);
  if (is_due(step, run_.setup.output.history_every)) outputs_.write_history(step, totals, report_);
  judge([&] { guard_->check(step, totals); });
}

// A guard fails on all ranks together, so they can still complete the files that they have begun.
void TimeLoop::judge(const std::function<void()>& check) {
  try {
    check();
  } catch (const Failure&) {
    outputs_.drain();
    throw;
  }
}

void TimeLoop::write_due() {
  const Stopwatch clock;
  outputs_.write_due(summary_.steps);
  if (summary_.steps > 0 && is_due(summary_.steps, run_.setup.output.checkpoint_every)) write_checkpoint();
  summary_.output_seconds += clock.seconds();
}

void TimeLoop::write_checkpoint() {
  if (saved_step_ == summary_.steps) return;
  // A state that the guards would refuse must not replace a good checkpoint.
  if (inspected_step_ != summary_.steps) inspect(engine_.totals());
  update_summary();
  outputs_.write_checkpoint(record_text_());
  saved_step_ = summary_.steps;
}

void TimeLoop::update_summary() {
  summary_.work = engine_.watch().work;
  summary_.tracked = engine_.watch().tracked;
  summary_.set_peak_memory(communicator_, engine_.peak_memory_bytes());
  if (times_.empty()) return;
  summary_.seconds_per_step = times_.median();
  summary_.step_times = times_.samples();
  summary_.stage_seconds = stage_times_.stage_medians();
  summary_.solve_seconds = solve_times_.stage_medians();
  summary_.traffic = traffic_.per_step(communicator_);
}

double TimeLoop::checkpoint_seconds() const {
  double carried = 0;
  for (const Array<std::byte>* array : engine_.carried_arrays())
    carried += static_cast<double>(array->size());
  return checkpoint_bytes(run_.setup.problem, static_cast<double>(summary_.particles),
                          carried * communicator_.size()) /
         disk_bytes_per_second;
}

}  // namespace semipic
