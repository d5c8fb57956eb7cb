// Every rank measures, and rank 0 writes.
#include "lib/run/diagnostic_tables.hpp"

#include "lib/run/rank_zero.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic {

DiagnosticTables::DiagnosticTables(const Path& run_folder, const std::vector<DiagnosticRequest>& requests,
                                   Engine& engine, std::optional<std::int64_t> resumed_step)
    : engine_(engine) {
  const Context& context = engine.context();
  const auto make = [&](const auto& what) { return make_diagnostic(context, what); };
  for (const DiagnosticRequest& request : requests)
    tables_.push_back({request, std::visit(make, request.what)});
  if (tables_.empty()) return;

  on_rank_zero(context.communicator(), [&] {
    const Path folder = diagnostics_folder(run_folder);
    create_folder(folder);
    for (Table& table : tables_) {
      std::vector<std::string> columns = table.diagnostic->columns();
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

}  // namespace semipic
