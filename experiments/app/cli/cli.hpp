// The whole command-line program, for `main` and for outside projects that add their own strategies.
#pragma once

#include "lib/registry/registry.hpp"

namespace semipic {

/// Runs the command that the arguments name, reports any error on stderr, and returns the exit status.
int run_cli(int argc, char** argv, const Registry& registry);

}  // namespace semipic
