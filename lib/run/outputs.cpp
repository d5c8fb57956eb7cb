#include "lib/run/outputs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "lib/case/spelling.hpp"
#include "lib/core/error.hpp"
#include "lib/run/build_info.hpp"
#include "lib/run/earlier_tables.hpp"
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
    return header.find("energy_factor", header.rfind(',')) != std::string::npos;
  return run.plan.choice.solver.exact_energy;
}

/// What a writer may hold for writing behind the next steps: no more than one rank's share of a checkpoint,
/// nor than a part of the memory that this node has to spare.
std::uint64_t write_budget(const Prepared& run, const Context& context, const Machine& machine) {
  constexpr std::uint64_t least = std::uint64_t{64} << 20;
  constexpr std::uint64_t most = std::uint64_t{8} << 30;
  const Communicator& ranks = context.communicator();
  const std::uint64_t used = host_memory_use().peak_resident * ranks.node_size();
  const int writers_here = std::clamp(run.setup.output.writers.value_or(1), 1, ranks.node_size());
  const std::uint64_t spare =
      (machine.host_memory_bytes - std::min(used, machine.host_memory_bytes)) / 4 / writers_here;
  const auto share = static_cast<std::uint64_t>(
                         checkpoint_bytes(run.setup.problem, static_cast<double>(run.survey.particles), 0)) /
                     ranks.size();
  return context.parallel().overlap && spare >= least ? std::min(spare, std::clamp(share, least, most)) : 0;
}

}  // namespace

DiagnosticTables::DiagnosticTables(const Path& run_folder, const std::vector<DiagnosticRequest>& requests,
                                   Engine& engine, std::optional<std::int64_t> resumed_step)
    : DiagnosticTables(requests, engine) {
  open(run_folder, resumed_step);
}

DiagnosticTables::DiagnosticTables(const std::vector<DiagnosticRequest>& requests, Engine& engine)
    : engine_(engine) {
  for (const DiagnosticRequest& request : requests) {
    tables_.push_back({request, make_diagnostic(engine.context(), request)});
    tables_.back().diagnostic->start(engine.state());
  }
}

std::vector<std::string> DiagnosticTables::columns(std::size_t request) const {
  std::vector<std::string> columns = tables_[request].diagnostic->columns();
  for (std::string& column : columns) {
    if (column.find_first_of(",\"\r\n") != std::string::npos) column = csv_quoted(column);
  }
  columns.insert(columns.begin(), "time");
  return columns;
}

void DiagnosticTables::open(const Path& run_folder, std::optional<std::int64_t> resumed_step) {
  if (tables_.empty()) return;
  on_rank_zero(engine_.context().communicator(), [&] {
    create_folder(diagnostics_folder(run_folder));
    for (std::size_t request = 0; request < tables_.size(); ++request) {
      Table& table = tables_[request];
      const std::vector<std::string> names = columns(request);
      table.columns = names.size() - 1;
      table.file =
          std::make_unique<CsvWriter>(diagnostic_path(run_folder, table.request.name), names, resumed_step);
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
    : Outputs(folder, run, engine, machine) {
  open(resumed_step);
}

Outputs::Outputs(const Path& folder, const Prepared& run, Engine& engine, const Machine& machine)
    : folder_(folder),
      run_(run),
      engine_(engine),
      diagnostics_(run.setup.diagnostics, engine),
      queue_(write_budget(run, engine.context(), machine)),
      writers_(engine.context().communicator(), queue_, run.setup.output.writers.value_or(0)) {}

Outputs::~Outputs() { queue_.close(); }

void Outputs::check_resume(const std::string& record, std::int64_t step, std::vector<std::string>* warnings) {
  const Communicator& communicator = engine_.context().communicator();
  on_rank_zero(communicator, [&] {
    const detail::EarlierTables earlier(folder_, record, step, Console(communicator, warnings));
    earlier.check_history(history_columns(run_, logs_energy_factor(folder_, run_, true)));
    const Json items = resolved_json(run_.setup).at("diagnostics");
    for (std::size_t i = 0; i < items.size(); ++i)
      earlier.check_diagnostic(items[i], diagnostics_.columns(i));
    if (run_.setup.output.convergence)
      rows_to_keep(detail::convergence_path(folder_), detail::convergence_columns, step);
    if (run_.setup.output.timeline) Timeline::check_earlier(timeline_path(folder_));
  });
}

void Outputs::open(std::optional<std::int64_t> resumed_step) {
  const Context& context = engine_.context();
  logs_factor_ = logs_energy_factor(folder_, run_, resumed_step.has_value());
  diagnostics_.open(folder_, resumed_step);
  solves_.emplace(folder_, run_, context, resumed_step);
  on_rank_zero(context.communicator(), [&] {
    history_.emplace(history_path(folder_), history_columns(run_, logs_factor_), resumed_step);
  });
  if (run_.setup.output.timeline)
    timeline_.emplace(context.communicator()).stream_to(timeline_path(folder_), resumed_step);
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
  diagnostics_.write_due(step);
  detail::serve_snapshots(folder_, run_.setup, engine_, step, writers_);
  writers_.advance();
}

void Outputs::write_checkpoint(std::string record) {
  const Context& context = engine_.context();
  const FileSeries series = checkpoint_series(folder_);
  if (history_) history_->sync();
  diagnostics_.sync();
  solves_->sync();
  auto then = [series, kept = run_.setup.output.checkpoints_kept, path = record_path(folder_), record] {
    series.keep_last(kept);
    write_atomically(path, record);
  };
  semipic::write_checkpoint(series, context, engine_.state(), carried_by(engine_, run_), std::move(record),
                            writers_, std::move(then));
  writers_.advance();
}

void Outputs::finish() {
  if (timeline_) timeline_->write(timeline_path(folder_));
  drain();
}

void Outputs::drain() {
  writers_.drain();
  on_rank_zero(engine_.context().communicator(), [&] {
    history_->sync();
    diagnostics_.sync();
  });
}

}  // namespace semipic
