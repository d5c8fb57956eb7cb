#include "lib/run/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>

#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"
#include "lib/diagnostics/species_moments.hpp"
#include "lib/run/build_info.hpp"
#include "lib/run/meters.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic {
namespace {

std::vector<std::string> history_columns(const Prepared& run, bool logs_factor) {
  const Problem& problem = run.setup.problem;
  std::vector<std::string> columns{"time", "energy_total", "energy_electric", "energy_magnetic"};
  for (const Species& species : problem.species) columns.push_back("energy_kinetic_" + species.name);
  columns.insert(columns.end(), {"particles", "gauss_residual", "iterations", "residual"});
  if (keeps_ledger(problem, run.plan)) {
    for (const std::string_view account : Ledger::names) columns.push_back(fmt::format("ledger_{}", account));
  }
  if (logs_factor) columns.emplace_back("energy_factor");
  return columns;
}

/// A resumed run may change `exact_energy`, but not the columns that it began with.
bool logs_energy_factor(const Path& folder, const Prepared& run, bool resumed) {
  std::string header;
  if (resumed && std::getline(std::ifstream(history_path(folder)), header))
    return header.ends_with(",energy_factor");
  return run.plan.choice.solver.exact_energy;
}

/// What rank 0 may hold for writing behind the next steps: a share of the memory that this node has to spare.
std::uint64_t write_budget(const Context& context, const Machine& machine) {
  constexpr std::uint64_t least = std::uint64_t{256} << 20;
  constexpr std::uint64_t most = std::uint64_t{8} << 30;
  const std::uint64_t used = host_memory_use().peak_resident * context.communicator().node_size();
  const std::uint64_t share = (machine.host_memory_bytes - std::min(used, machine.host_memory_bytes)) / 4;
  return context.parallel().overlap && share >= least ? std::min(share, most) : 0;
}

}  // namespace

DiagnosticTables::DiagnosticTables(const Path& run_folder, const std::vector<DiagnosticRequest>& requests,
                                   Engine& engine, std::optional<std::int64_t> resumed_step)
    : engine_(engine) {
  const Context& context = engine.context();
  for (const DiagnosticRequest& request : requests)
    tables_.push_back({request, make_diagnostic(context, request)});
  if (tables_.empty()) return;

  on_rank_zero(context.communicator(), [&] {
    const Path folder = diagnostics_folder(run_folder);
    create_folder(folder);
    for (Table& table : tables_) {
      std::vector<std::string> columns = table.diagnostic->columns();
      table.columns = columns.size();
      for (std::string& column : columns) {
        if (column.find_first_of(",\"\r\n") != std::string::npos) column = csv_quoted(column);
      }
      columns.insert(columns.begin(), "time");
      table.file = std::make_unique<CsvWriter>(folder / (table.request.name + ".csv"), columns, resumed_step);
    }
  });
}

void DiagnosticTables::write_due(std::int64_t step) {
  for (Table& table : tables_) {
    if (!table.request.due(step)) continue;
    std::vector<double> row = table.diagnostic->measure(engine_.state());
    if (!table.file) continue;
    if (row.size() != table.columns) {
      throw Failure(fmt::format("the diagnostic {} has {} columns, but measured {} values",
                                table.request.name, table.columns, row.size()));
    }
    row.insert(row.begin(), static_cast<double>(step) * engine_.context().problem().dt);
    table.file->add(step, row, table.request.digits);
    table.file->flush();
  }
}

void DiagnosticTables::sync() {
  for (Table& table : tables_) {
    if (table.file) table.file->sync();
  }
}

SnapshotContents snapshot_contents(const OutputSetup& output, std::int64_t step) {
  return {.fields = is_due(step, output.fields_every),
          .species_moments = output.moments,
          .particles = is_due(step, output.particles_every),
          .field_stride = output.field_stride,
          .particle_stride = static_cast<std::uint64_t>(output.particle_stride),
          .reference_density = output.reference_density,
          .software_version = version()};
}

CarriedArrays carried_by(Engine& engine, const Prepared& run) {
  const Choice& choice = run.plan.choice;
  const StrategyChoice& strategy = choice.strategy;
  const Int3 split = run.decomposition;
  return {fmt::format("semipic {} {}: {} {} {} {} {} {} on {}x{}x{}{}", version(), revision(),
                      strategy.backend, strategy.sort, strategy.deposit, strategy.precision, strategy.solver,
                      choice.solver.preconditioner, split.x, split.y, split.z,
                      choice.parallel.self_exchange ? " with self_exchange" : ""),
          engine.carried_arrays()};
}

Outputs::Outputs(const Path& folder, const Prepared& run, Engine& engine, const Machine& machine,
                 std::optional<std::int64_t> resumed_step)
    : folder_(folder),
      run_(run),
      engine_(engine),
      logs_factor_(logs_energy_factor(folder, run, resumed_step.has_value())),
      diagnostics_(folder, run.setup.diagnostics, engine, resumed_step),
      solves_(folder, run, engine.context(), resumed_step),
      queue_(write_budget(engine.context(), machine)) {
  on_rank_zero(engine.context().communicator(), [&] {
    history_.emplace(history_path(folder), history_columns(run, logs_factor_), resumed_step);
  });
  if (run.setup.output.timeline) timeline_.emplace(engine.context().communicator());
}

void Outputs::write_history(std::int64_t step, const Totals& totals, const SolveReport& report) {
  if (!history_) return;
  std::vector<double> row{static_cast<double>(step) * run_.setup.problem.dt, totals.energy_total(),
                          totals.energy_electric, totals.energy_magnetic};
  row.insert(row.end(), totals.energy_kinetic.begin(), totals.energy_kinetic.end());
  row.insert(row.end(), {static_cast<double>(totals.particles), totals.gauss_residual,
                         static_cast<double>(report.iterations), report.residual});
  if (keeps_ledger(run_.setup.problem, run_.plan)) {
    row.insert(row.end(), totals.ledger.energy.begin(), totals.ledger.energy.end());
  }
  if (logs_factor_) row.push_back(report.energy_factor);
  history_->add(step, row);
  history_->flush();
}

void Outputs::add_to_timeline(std::int64_t step, const std::vector<TimedSpan>& spans) {
  if (timeline_) timeline_->add(step, spans);
}

void Outputs::write_due(std::int64_t step) {
  queue_.throw_if_failed();
  diagnostics_.write_due(step);
  const SnapshotContents contents = snapshot_contents(run_.setup.output, step);
  if (contents.fields || contents.particles) {
    const Context& context = engine_.context();
    const State& state = engine_.state();
    const auto moments = [&](int species) { return species_moments(context, state, species); };
    write_snapshot(snapshot_series(folder_), contents, context, state, moments, queue_);
  }
}

void Outputs::write_checkpoint(std::string record) {
  const Context& context = engine_.context();
  const FileSeries series = checkpoint_series(folder_);
  if (history_) history_->sync();
  diagnostics_.sync();
  solves_.sync();
  semipic::write_checkpoint(series, context, engine_.state(), carried_by(engine_, run_), std::move(record),
                            queue_);
  if (context.communicator().rank() != 0) return;
  queue_.submit(0, [series, kept = run_.setup.output.checkpoints_kept] { series.keep_last(kept); });
}

void Outputs::finish() {
  if (timeline_) timeline_->write(timeline_path(folder_));
  drain();
}

void Outputs::drain() {
  on_rank_zero(engine_.context().communicator(), [&] {
    queue_.drain();
    history_->sync();
    diagnostics_.sync();
  });
}

}  // namespace semipic
