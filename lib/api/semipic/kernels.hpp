// For a `*_kernels.cpp` file, which is compiled for the CPU and for the GPU: loops over indices, mesh points
// and particles, and the choice of types by precision and shape.
#pragma once

#include "lib/data/for_each_particle.hpp"
#include "lib/data/support.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/physics/mover.hpp"
#include "lib/registry/registry.hpp"
