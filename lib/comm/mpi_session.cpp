// Starts and ends MPI, and picks the one rank that reports a failure.
#include "lib/comm/mpi_session.hpp"

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "lib/comm/mpi_calls.hpp"
#include "lib/core/environment.hpp"

namespace semipic {
namespace {

using namespace std::chrono_literals;

constexpr auto wait_for_other_failures = 1500ms;
constexpr auto wait_for_claims = 300ms;
constexpr auto wait_to_be_aborted = 10s;

bool under_launcher() {
  constexpr std::array variables{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_SIZE", "PALS_RANKID"};
  const auto is_set = [](const char* name) { return !environment_value(name).empty(); };
  const std::string tasks = environment_value("SLURM_STEP_NUM_TASKS");
  return std::ranges::any_of(variables, is_set) || (!tasks.empty() && tasks != "1");
}

bool mpi_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

bool completes_within(MPI_Request& request, std::chrono::milliseconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  for (int done = 0; std::chrono::steady_clock::now() < deadline; std::this_thread::sleep_for(1ms)) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done != 0) return true;
  }
  return false;
}

bool all_ranks_failed(MPI_Comm failures) {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(failures, &barrier);
  return completes_within(barrier, wait_for_other_failures);
}

/// Each failed rank claims the report from those above it. The healthy ranks need not take part.
bool lower_rank_failed(const Communicator& world, MPI_Comm failures) {
  constexpr int tag = static_cast<int>(Tag::failure);
  MPI_Request claim = MPI_REQUEST_NULL;
  for (int rank = world.rank() + 1; rank < world.size(); ++rank) {
    MPI_Isend(nullptr, 0, MPI_BYTE, rank, tag, failures, &claim);
    MPI_Request_free(&claim);
  }
  MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, tag, failures, &claim);
  return completes_within(claim, wait_for_claims);
}

void print(std::string_view message) {
  std::fflush(stdout);
  std::fprintf(stderr, "%.*s\n", static_cast<int>(message.size()), message.data());
}

}  // namespace

void start_mpi() {
  if (mpi_running()) return;
  const bool lone = !under_launcher();
  // Open MPI would otherwise start a daemon beside a lone process.
  if (lone) setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  // MPI cannot start twice, and a lone process may make one run after another.
  if (lone) std::atexit([] { MPI_Finalize(); });
}

std::string mpi_library() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string whole = text.data();
  return whole.substr(0, whole.find_first_of(",\n"));
}

void check_launch(const Communicator& world) {
  for (const std::string name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string count = environment_value(name.c_str());
    if (count.empty()) continue;
    // Under Slurm, mpirun starts its own daemons as a step, whose tasks are not the ranks.
    if (count == std::to_string(world.size()) || (name.starts_with("SLURM") && world.size() > 1)) return;
    throw Unsupported("the launcher started " + count + " processes (" + name + "), but MPI counts " +
                      std::to_string(world.size()) +
                      " rank(s); use this MPI library's own mpirun, or srun with --mpi=pmix or --mpi=pmi2");
  }
}

MpiSession::MpiSession() {
  if (!under_launcher()) return;
  start_mpi();
  MPI_Comm_rank(MPI_COMM_WORLD, &world_.rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &world_.size_);

  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_rank(node, &world_.node_rank_);
  MPI_Comm_size(node, &world_.node_size_);
  world_.node_leader_ = world_.rank_;
  MPI_Bcast(&world_.node_leader_, 1, MPI_INT, 0, node);
  MPI_Comm_free(&node);

  MPI_Comm failures = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &failures);
  failures_ = MPI_Comm_c2f(failures);
}

MpiSession::~MpiSession() {
  if (!under_launcher()) return;
  // A rank that is done waits here, where a late failure elsewhere can still abort it cleanly.
  world_.barrier();
  MPI_Finalize();
}

int MpiSession::fail(ExitStatus status, std::string_view message) const {
  int code = static_cast<int>(status);
  if (world_.size() == 1) {
    print(message);
    return code;
  }
  const MPI_Comm failures = MPI_Comm_f2c(failures_);
  if (all_ranks_failed(failures)) {
    if (world_.rank() == 0) print(message);
    MPI_Bcast(&code, 1, MPI_INT, 0, failures);
    return code;
  }
  if (lower_rank_failed(world_, failures)) std::this_thread::sleep_for(wait_to_be_aborted);
  print(message);
  MPI_Abort(MPI_COMM_WORLD, code);
  return code;
}

}  // namespace semipic
