// The life of MPI in a program, and how an error on any rank ends all of them.
#pragma once

#include <string>
#include <string_view>

#include "lib/comm/communicator.hpp"
#include "lib/core/error.hpp"

namespace semipic {

/// A program holds one, outside its `try`. It starts MPI only under a launcher such as mpirun or srun, so a
/// serial run needs none and starts at once.
class MpiSession {
 public:
  MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  const Communicator& world() const { return world_; }

  /// Call it on each rank that caught an error, be that one, some or all. The lowest of them prints its
  /// `message` as a line on stderr. If all ranks failed it returns the status for `main` to return; if not,
  /// it aborts them all with that status within two seconds.
  int fail(ExitStatus status, std::string_view message) const;

 private:
  Communicator world_;
  int failures_ = 0;  ///< MPI's integer handle of a communicator that only `fail` uses
};

/// Starts MPI unless it is running, for what needs it even on one rank. It then ends with the process.
void start_mpi();

/// The MPI library's name and version, in its own words. It does not start MPI.
std::string mpi_library();

/// Throws Unsupported if the launcher's processes have not joined one another, so that each would run alone.
void check_launch(const Communicator& world);

}  // namespace semipic
