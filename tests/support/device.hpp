// The device that the tests tagged [device] run on. CTest runs them twice: on the CPU, and as NAME_gpu.
#pragma once

#include <cstdio>
#include <cstdlib>

#include "lib/core/environment.hpp"
#include "lib/exec/executor.hpp"

namespace semipic::test {

inline const Machine& this_machine() {
  static const Machine machine = probe_machine();
  return machine;
}

/// Without a GPU this ends the program, with the words by which CTest reports it as skipped.
inline Backend gpu_or_skip() {
  if (this_machine().gpus > 0) return this_machine().gpu_backend;
  std::printf("SKIPPED for want of a GPU: %s\n", this_machine().no_gpu_reason.c_str());
  std::exit(EXIT_FAILURE);
}

/// The CPU, unless SEMIPIC_TEST_BACKEND names anything else.
inline Backend tested_backend() {
  const std::string named = environment_value("SEMIPIC_TEST_BACKEND");
  return named.empty() || named == "cpu" ? Backend::cpu : gpu_or_skip();
}

}  // namespace semipic::test
