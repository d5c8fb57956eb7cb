// Writing a diagnostic: its interface and entry, the reading of its keys, and sums over ranks and species.
#pragma once

#include "lib/case/input.hpp"
#include "lib/diagnostics/diagnostic.hpp"
#include "lib/diagnostics/species_moments.hpp"
#include "lib/diagnostics/sums.hpp"
#include "lib/registry/registry.hpp"
