// For a `*_gpu.cpp` file: operations across a warp, matrix tiles, and the frame of a binned deposit.
#pragma once

#include "lib/data/support.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/exec/warp.hpp"
#include "lib/registry/registry.hpp"
#include "strategies/frames/gpu/cell_deposit.hpp"
#include "strategies/frames/gpu/flush.hpp"
#include "strategies/frames/gpu/mma_tile.hpp"
