// Writing a sort, a deposit, a solver or a preconditioner: the interfaces, their entries, and the physics of
// one particle.
#pragma once

#include "lib/data/support.hpp"
#include "lib/physics/mover.hpp"
#include "lib/registry/registry.hpp"
