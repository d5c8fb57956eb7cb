#include "experiments/cli/cli.hpp"

#include <cstdio>

#include "experiments/cli/arguments.hpp"
#include "lib/comm/mpi_session.hpp"
#include "lib/core/error.hpp"

namespace semipic {
namespace {

struct Dispatch {
  const Registry& registry;

  int operator()(const Message& message) const {
    std::fputs(message.text.c_str(), stdout);
    return 0;
  }

  // int operator()(const RunOptions& options) const { return run_command(options, registry); }

  // int operator()(const CheckOptions& options) const { return check_command(options, registry); }

  // int operator()(const ListOptions& options) const { return list_command(options, registry); }

  int operator()(const VerifyOptions& options) const {
    const MpiSession mpi;
    return verify_command(options, registry, mpi.world());
  }

  int operator()(const MatrixOptions& options) const { return matrix_command(options, registry); }

  int operator()(const WorkerOptions& options) const { return worker_command(options, registry); }

  int operator()(const CompareOptions& options) const { return compare_command(options, registry); }

  int operator()(const ReportOptions& options) const { return report_command(options, registry); }

  // int operator()(const ReproduceOptions& options) const { return reproduce_command(options, registry); }

  template <class Options>
  int operator()(const Options& /*options*/) const {
    throw Unsupported("this command is not built yet");
  }
};

}  // namespace

int run_cli(int argc, char** argv, const Registry& registry) {
  try {
    return std::visit(Dispatch{registry}, parse_arguments(argc, argv));
  } catch (const Error& error) {
    std::fprintf(stderr, "semipic: %s\n", error.what());
    return static_cast<int>(error.status());
  } catch (const std::exception& error) {
    std::fprintf(stderr, "semipic: %s\n", error.what());
    return static_cast<int>(ExitStatus::failed);
  }
}

}  // namespace semipic
