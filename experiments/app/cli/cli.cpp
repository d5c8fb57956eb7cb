#include "experiments/app/cli/cli.hpp"

#include <csignal>
#include <cstdio>
#include <optional>

#include "experiments/app/cli/commands.hpp"
#include "lib/comm/mpi_session.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

struct Dispatch {
  const Registry& registry;
  const std::optional<MpiSession>& mpi;

  int operator()(const HelpText& help) const {
    std::fputs(help.text.c_str(), stdout);
    return 0;
  }
  int operator()(const RunOptions& options) const {
    check_launch(mpi->world());
    return run_command(options, registry, mpi->world());
  }
  int operator()(const CheckOptions& options) const { return check_command(options, registry, mpi->world()); }
  int operator()(const ListOptions& options) const { return list_command(options, registry); }
  int operator()(const VerifyOptions& options) const {
    check_launch(mpi->world());
    return verify_command(options, registry, mpi->world());
  }
  int operator()(const MatrixOptions& options) const { return matrix_command(options, registry); }
  int operator()(const WorkerOptions& options) const { return worker_command(options, registry); }
  int operator()(const CompareOptions& options) const { return compare_command(options); }
  int operator()(const CeilingsOptions& options) const { return ceilings_command(options); }
  int operator()(const ReportOptions& options) const { return report_command(options); }
  int operator()(const ReproduceOptions& options) const { return reproduce_command(options); }
};

/// The other commands start programs, which must not inherit a running MPI.
bool may_use_mpi(const Command& command) {
  return std::holds_alternative<RunOptions>(command) || std::holds_alternative<CheckOptions>(command) ||
         std::holds_alternative<VerifyOptions>(command) || std::holds_alternative<ListOptions>(command);
}

int report(std::optional<MpiSession>& mpi, ExitStatus status, const std::string& message) {
  if (!mpi) mpi.emplace();
  return mpi->fail(status, "semipic: " + message);
}

}  // namespace

int run_cli(int argc, char** argv, const Registry& registry) {
  // A file-size limit then fails the write that meets it, like a full disk, and the message names the file.
  std::signal(SIGXFSZ, SIG_IGN);
  std::optional<MpiSession> mpi;
  try {
    const Command command = parse_arguments(argc, argv);
    if (may_use_mpi(command)) mpi.emplace();
    return std::visit(Dispatch{registry, mpi}, command);
  } catch (const Error& error) {
    return report(mpi, error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(mpi, ExitStatus::failed, "out of host memory");
  } catch (const std::exception& error) {
    return report(mpi, ExitStatus::failed, error.what());
  }
}

}  // namespace semipic
