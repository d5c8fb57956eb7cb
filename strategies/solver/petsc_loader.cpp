#include "strategies/solver/petsc_loader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "lib/comm/mpi_session.hpp"
#include "lib/core/environment.hpp"

namespace semipic {
namespace {

std::filesystem::path module_path() {
  const std::string named = environment_value("SEMIPIC_PETSC_MODULE");
  if (!named.empty()) return named;
  return detail::installed("lib/semipic/semipic_petsc.so");
}

/// In a child process: writes the refusal, if there is one, to `pipe`.
[[noreturn]] void try_options_and_exit(const PetscModule& module, const std::string& options, int pipe) {
  dup2(STDERR_FILENO, STDOUT_FILENO);  // whatever PETSc prints stays out of a command's results
  std::string refusal;
  try {
    start_mpi();
    module.make({.options = options});
  } catch (const BadInput& error) {
    refusal = error.what();
  } catch (...) {  // any other trouble is the run's to report
    _exit(EXIT_FAILURE);
  }
  const bool written = write(pipe, refusal.data(), refusal.size()) >= 0;
  module.end_mpi();
  _exit(written ? EXIT_SUCCESS : EXIT_FAILURE);
}

std::string read_to_end(int pipe) {
  std::string text;
  std::array<char, 256> part{};
  for (ssize_t count = 0; (count = read(pipe, part.data(), part.size())) != 0;) {
    if (count > 0) text.append(part.data(), count);
    if (count < 0 && errno != EINTR) break;
  }
  return text;
}

}  // namespace

const PetscModule& load_petsc() {
  const std::filesystem::path path = module_path();
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
    throw Unsupported(
        "its plug-in " + path.string() +
        " was not built; install PETSc (libpetsc-real-dev) and build again, or use solver=gmres");
  }
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);  // stays open until the program ends
  void* entry = library == nullptr ? nullptr : dlsym(library, "semipic_petsc_module");
  if (entry == nullptr)
    throw Unsupported(std::string("PETSc does not load (") + dlerror() +
                      "); install it, or use solver=gmres");
  return *reinterpret_cast<decltype(&semipic_petsc_module)>(entry)();
}

void check_petsc_options(const std::string& options) {
  const PetscModule& module = load_petsc();
  if (options.empty() || module.mpi_started()) return;
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Failure("cannot open a pipe to check solver.petsc_options");
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) try_options_and_exit(module, options, ends[1]);
  close(ends[1]);
  const std::string refusal = read_to_end(ends[0]);
  close(ends[0]);
  if (child < 0) throw Failure("cannot start a process to check solver.petsc_options");
  waitpid(child, nullptr, 0);
  if (!refusal.empty()) throw BadInput(refusal);
}

}  // namespace semipic
