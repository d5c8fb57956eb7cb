// The errors that end a command, each with its exit status. Host code throws; `run_cli` alone reports.
#pragma once

#include <stdexcept>
#include <string>

namespace semipic {

enum class ExitStatus { done = 0, failed = 1, bad_input = 2, unsupported = 3, stopped = 4 };

class Error : public std::runtime_error {
 public:
  Error(ExitStatus status, const std::string& message) : std::runtime_error(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

/// No convergence, a NaN, a failed write, no memory left.
struct Failure : Error {
  explicit Failure(const std::string& message) : Error(ExitStatus::failed, message) {}
};

/// The message names the key or file.
struct BadInput : Error {
  explicit BadInput(const std::string& message) : Error(ExitStatus::bad_input, message) {}
};

/// Valid, but it cannot run here. The message gives the reason and a way out.
struct Unsupported : Error {
  explicit Unsupported(const std::string& message) : Error(ExitStatus::unsupported, message) {}
};

}  // namespace semipic
