// Hands a command over to the analysis package.
#pragma once

#include <string>
#include <vector>

namespace semipic {

/// Replaces this process by `python -m semipic ARGUMENTS`, with SEMIPIC_BIN set to this program and
/// SEMIPIC_SHARE to the folder that holds cases/ and matrices/. Throws Unsupported if no Python can run it.
[[noreturn]] int run_python(std::vector<std::string> arguments);

}  // namespace semipic
