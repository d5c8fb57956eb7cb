#include "experiments/app/campaign/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

#include "lib/core/environment.hpp"
#include "lib/core/error.hpp"

namespace semipic::matrix {
namespace {

std::vector<std::string> merged_environment(const Environment& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

bool is_executable_file(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
}

Failure cannot_start(const std::string& program, int error) {
  return Failure(fmt::format("cannot start {}: {}", program, std::strerror(error)));
}

}  // namespace

RawDescriptor::~RawDescriptor() {
  if (number_ >= 0) close(number_);
}

Process::Process(const Invocation& invocation, const RawDescriptor& input) {
  std::vector<std::string> arguments = invocation.arguments;
  std::vector<std::string> environment = merged_environment(invocation.environment);
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (input.number() >= 0) {
    posix_spawn_file_actions_adddup2(&files, input.number(), STDIN_FILENO);
  } else {
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  }
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, invocation.log.c_str(),
                                   O_WRONLY | O_CREAT | O_TRUNC, 0666);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);

  // The child must hear the signals that this process holds back.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const int error = posix_spawnp(&id_, argv[0], &files, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw cannot_start(arguments[0], error);
}

Process::~Process() {
  signal(SIGKILL);
  wait();
}

std::optional<Ending> Process::poll() {
  reap(WNOHANG);
  return ending_;
}

Ending Process::wait() {
  while (!ending_) reap(0);
  return *ending_;
}

void Process::signal(int number) const {
  if (!ending_) kill(id_, number);
}

void Process::reap(int options) {
  if (ending_) return;
  int state = 0;
  const pid_t found = waitpid(id_, &state, options);
  if (found == id_) {
    ending_ = WIFSIGNALED(state) ? Ending{.signal = WTERMSIG(state)} : Ending{.status = WEXITSTATUS(state)};
  } else if (found < 0 && errno != EINTR) {
    ending_ = Ending{.status = static_cast<int>(ExitStatus::failed)};
  }
}

void become(const std::vector<std::string>& arguments, const Environment& environment) {
  std::vector<std::string> words = arguments;
  std::vector<std::string> entries = merged_environment(environment);
  execvpe(words[0].c_str(), null_terminated(words).data(), null_terminated(entries).data());
  throw cannot_start(words[0], errno);
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool is_runnable(const std::string& program) {
  if (program.find('/') != std::string::npos) return is_executable_file(program);
  std::istringstream folders(environment_value("PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (is_executable_file(std::filesystem::path(folder) / program)) return true;
  }
  return false;
}

}  // namespace semipic::matrix
