#include "lib/run/record.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "lib/case/physics_changes.hpp"
#include "lib/comm/mpi_session.hpp"
#include "lib/core/error.hpp"
#include "lib/exec/simd.hpp"
#include "lib/run/build_info.hpp"
#include "lib/run/earlier_tables.hpp"
#include "lib/run/interval.hpp"

namespace semipic {
namespace {

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

Json libraries_json(Backend backend, const Machine& machine) {
  Json libraries{{"MPI", mpi_library()}};
  for (const Library& library : built_with()) libraries[library.name] = library.version;
  if (is_gpu(backend)) libraries["GPU driver"] = std::to_string(machine.gpu_driver);
  return libraries;
}

Json machine_json(const Prepared& run, const Context& context, const Machine& machine) {
  const Backend backend = run.plan.variant.backend;
  const Int3 split = run.decomposition;
  return {{"device", context.exec().device_name()},
          {"cpu", machine.cpu_name},
          {"compiler", compiler()},
          {"version", version()},
          {"revision", revision()},
          {"ranks", context.communicator().size()},
          {"decomposition", Json::array({split.x, split.y, split.z})},
          {"threads", backend == Backend::reference ? 1 : machine.threads},
          {"host", host_name()},
          {"date", fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))},
          {"build_type", build_type()},
          {"flags", build_flags()},
          {"simd", backend == Backend::cpu ? Json(cpu::simd_name(cpu::chosen_simd())) : Json()},
          {"libraries", libraries_json(backend, machine)}};
}

double ratio(std::uint64_t count, double divisor) {
  return divisor > 0 ? static_cast<double>(count) / divisor : 0;
}

constexpr std::array solve_counts{std::pair{"products", &Summary::products},
                                  std::pair{"reductions", &Summary::reductions},
                                  std::pair{"rounds", &Summary::rounds}};

Json summary_json(const Summary& summary) {
  Json json{{"status", summary.status}, {"reason", summary.reason},       {"measure", summary.measure},
            {"steps", summary.steps},   {"particles", summary.particles}, {"warnings", summary.warnings}};
  if (summary.resumed_step) json["resumed_step"] = *summary.resumed_step;
  if (summary.measure == "run") {
    json["initial_energy"] = summary.initial_energy;
    json["energy_error"] = summary.energy_error;
    json["final_energies"] = summary.final_energies;
  }
  if (const std::optional<Real3>& momentum = summary.initial_momentum) {
    json["initial_momentum"] = {momentum->x, momentum->y, momentum->z};
    json["momentum_tolerance"] = summary.momentum_tolerance;
  }
  if (summary.ledger) {
    for (int account = 0; account < Ledger::accounts; ++account) {
      json["ledger"][std::string(Ledger::names[account])] = summary.ledger->energy[account];
    }
    json["ledger"]["particles"] = summary.ledger->particles;
    json["ledger"]["peak"] = summary.ledger->peak;
    json["ledger"]["rounding"] = summary.ledger->rest;
  }
  for (const Real3& work : summary.work) json["work"].push_back({work.x, work.y, work.z});
  if (!summary.tracked.empty()) json["tracked"] = summary.tracked;
  if (summary.next_id > 0) json["next_id"] = summary.next_id;
  if (summary.measure == "run" || summary.measure == "solve") {
    json["iterations_total"] = summary.iterations;
    json["iterations_mean"] = ratio(summary.iterations, static_cast<double>(summary.steps));
    for (const auto& [name, count] : solve_counts) {
      json[fmt::format("{}_total", name)] = summary.*count;
      json[fmt::format("{}_mean", name)] = ratio(summary.*count, static_cast<double>(summary.steps));
    }
    json["solver_switches"] = summary.solver_switches;
    json["solver_widenings"] = summary.widenings;
    if (summary.energy_factor_error) json["energy_factor_error"] = *summary.energy_factor_error;
    if (!summary.solve_seconds.empty()) json["solve_seconds"] = summary.solve_seconds;
  }
  if (summary.stage_error) json["stage_error"] = *summary.stage_error;
  json["seconds_per_step"] = summary.seconds_per_step;
  if (const std::optional<Interval> interval = interval_of_steps(summary.step_times)) {
    json["seconds_per_step_low"] = interval->low;
    json["seconds_per_step_high"] = interval->high;
  }
  json["particle_steps_per_second"] = ratio(summary.particles, summary.seconds_per_step);
  json["stage_seconds"] = summary.stage_seconds;
  if (!summary.traffic.empty()) json["traffic"] = summary.traffic;
  json["setup_seconds"] = summary.setup_seconds;
  json["output_seconds"] = summary.output_seconds;
  json["wall_seconds"] = summary.wall_seconds;
  json["peak_memory_bytes"] = summary.peak_memory_bytes;
  json["peak_rank_memory_bytes"] = summary.peak_rank_memory_bytes;
  json["peak_host_bytes"] = summary.peak_host_bytes;
  return json;
}

Json step_times_json(const Summary& summary) {
  Json json = Json::object();
  for (const StepTime& sample : summary.step_times) {
    json["step"].push_back(summary.resumed_step.value_or(0) + sample.step);
    json["seconds"].push_back(sample.seconds);
  }
  return json;
}

Summary summary_from(const Json& json) {
  Summary summary;
  json.at("status").get_to(summary.status);
  json.at("steps").get_to(summary.steps);
  json.at("initial_energy").get_to(summary.initial_energy);
  json.at("energy_error").get_to(summary.energy_error);
  json.at("iterations_total").get_to(summary.iterations);
  json.at("seconds_per_step").get_to(summary.seconds_per_step);
  json.at("stage_seconds").get_to(summary.stage_seconds);
  if (json.contains("ledger")) {
    Ledger& ledger = summary.ledger.emplace();
    for (int account = 0; account < Ledger::accounts; ++account) {
      json["ledger"].at(std::string(Ledger::names[account])).get_to(ledger.energy[account]);
    }
    json["ledger"].at("particles").get_to(ledger.particles);
    ledger.peak = json["ledger"].value("peak", 0.0);
    ledger.rest = json["ledger"].value("rounding", ledger.rest);
  }
  for (const Json& work : json.value("work", Json::array()))
    summary.work.push_back({work.at(0), work.at(1), work.at(2)});
  summary.tracked = json.value("tracked", summary.tracked);
  for (const auto& [name, count] : solve_counts)
    summary.*count = json.value(fmt::format("{}_total", name), std::uint64_t{0});
  summary.solver_switches = json.value("solver_switches", std::uint64_t{0});
  summary.widenings = json.value("solver_widenings", std::uint64_t{0});
  if (json.contains("energy_factor_error"))
    summary.energy_factor_error = json["energy_factor_error"].get<double>();
  summary.next_id = json.value("next_id", std::uint64_t{0});
  summary.warnings = json.value("warnings", std::vector<std::string>{});
  if (json.contains("initial_momentum")) {
    const auto momentum = json["initial_momentum"].get<std::array<double, 3>>();
    summary.initial_momentum = {momentum[0], momentum[1], momentum[2]};
    json.at("momentum_tolerance").get_to(summary.momentum_tolerance);
  }
  return summary;
}

bool lists_many_particles(const Case& setup) {
  constexpr std::size_t many = 1000;
  return std::any_of(setup.species.begin(), setup.species.end(), [](const SpeciesSetup& species) {
    return species.listed && species.listed->size() > many;
  });
}

}  // namespace

void Summary::add_solve(const SolveReport& report, const SolverChoice& choice) {
  iterations += report.iterations;
  products += report.products;
  reductions += report.reductions;
  rounds += report.rounds;
  solver_switches += report.switched_solver ? 1 : 0;
  widenings += report.widened ? 1 : 0;
  if (choice.exact_energy)
    energy_factor_error = std::max(energy_factor_error.value_or(0), std::abs(report.energy_factor - 1));
}

void Summary::set_peak_memory(const Communicator& communicator, std::uint64_t bytes_on_this_rank) {
  peak_host_bytes = communicator.sum_of(host_memory_use().peak_resident);
  peak_memory_bytes = communicator.sum_of(bytes_on_this_rank);
  peak_rank_memory_bytes =
      static_cast<std::uint64_t>(communicator.max_of(static_cast<double>(bytes_on_this_rank)));
}

Record::Record(const Prepared& run, const Context& context, const Machine& machine)
    : document_(std::make_unique<Json>()), indent_(lists_many_particles(run.setup) ? -1 : 2) {
  *document_ = {{"summary", {}}, {"machine", machine_json(run, context, machine)}};
  (*document_)["input"] = resolved_json(run.setup);
}

Record::~Record() = default;

void Record::follow(const std::string& earlier) {
  Json left = detail::diagnostics_left_behind(Json::parse(earlier), (*document_)["input"]["diagnostics"]);
  if (!left.empty()) (*document_)[detail::earlier_diagnostics] = std::move(left);
}

std::string Record::text(const Summary& summary) {
  (*document_)["summary"] = summary_json(summary);
  // A checkpoint holds the record of a running run, and has no use for them.
  if (summary.status != "running") (*document_)["step_times"] = step_times_json(summary);
  return document_->dump(indent_, ' ', false, Json::error_handler_t::replace) + "\n";
}

Summary summary_to_resume(const std::string& record, const std::string& origin, const Case& setup) {
  Json document = parse_json(record, origin);
  std::vector<std::string> changes;
  Summary summary;
  try {
    summary = summary_from(document.at("summary"));
    changes = physics_changes(std::move(document.at("input")), resolved_json(setup));
  } catch (const Json::exception&) {
    throw BadInput(origin + " is not the record of a run that can be resumed");
  }
  if (changes.empty()) return summary;
  std::string message = "a resumed run cannot change the physics of " + origin + ":";
  for (const std::string& change : changes) message += " " + change + ";";
  throw BadInput(message + " undo that, or start a new run");
}

}  // namespace semipic
