// A child process that carries out one command after another, so that short runs share the second that it
// takes to start a GPU.
#pragma once

#include <functional>

#include "experiments/app/campaign/process.hpp"

namespace semipic::matrix {

class Worker {
 public:
  /// `invocation` starts a program that calls `serve_commands`.
  explicit Worker(const Invocation& invocation);

  /// One command at a time: `poll` must have answered the last.
  void submit(const std::vector<std::string>& arguments, const std::filesystem::path& log);
  /// How the command ended, or how the worker did if it died. Empty while the command runs.
  std::optional<Ending> poll();
  void signal(int number) const { process_->signal(number); }

 private:
  RawDescriptor socket_;
  std::optional<Process> process_;
};

/// The worker's side: runs each submitted command, its output going to its log, until the parent hangs up.
void serve_commands(const std::function<int(int argc, char** argv)>& run);

}  // namespace semipic::matrix
