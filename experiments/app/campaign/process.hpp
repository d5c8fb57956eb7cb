// Starts other programs. Arguments go to them as they are: no shell ever sees one.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace semipic::matrix {

/// Owns a descriptor that may be a socket, or be meant for a child.
class RawDescriptor {
 public:
  explicit RawDescriptor(int number = -1) : number_(number) {}
  RawDescriptor(RawDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  RawDescriptor& operator=(RawDescriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~RawDescriptor();

  int number() const { return number_; }

 private:
  int number_;
};

using Environment = std::map<std::string, std::string>;

struct Invocation {
  std::vector<std::string> arguments;       ///< the first is the program, which is looked for in PATH
  Environment environment;                  ///< on top of this process's own
  std::filesystem::path log = "/dev/null";  ///< takes its output and its errors
};

struct Ending {
  int status = 0;
  int signal = 0;  ///< the signal that killed it, or 0

  bool succeeded() const { return status == 0 && signal == 0; }
};

/// A child process, which is killed if it outlives this object.
class Process {
 public:
  /// Without an `input` it reads nothing. Throws Failure if it cannot be started.
  explicit Process(const Invocation& invocation, const RawDescriptor& input = RawDescriptor());
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Empty while it runs.
  std::optional<Ending> poll();
  Ending wait();
  void signal(int number) const;

 private:
  void reap(int options);

  pid_t id_ = 0;
  std::optional<Ending> ending_;
};

/// Replaces this process by the program, which keeps its input and output.
[[noreturn]] void become(const std::vector<std::string>& arguments, const Environment& environment);

/// The argv of the strings, which must outlive it.
std::vector<char*> null_terminated(std::vector<std::string>& strings);
bool is_runnable(const std::string& program);

}  // namespace semipic::matrix
