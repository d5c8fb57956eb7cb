// The strategies that ship with semipic.
#pragma once

#include "lib/registry/registry.hpp"

namespace semipic {

/// A program may add its own entries to the result before handing it on.
Registry catalog();

}  // namespace semipic
