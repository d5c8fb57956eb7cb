// `deposit=lanes`. It is defined in lane_deposit_gpu.cpp, and so only where semipic has a GPU backend.
#pragma once

#include <semipic/strategy.hpp>

namespace semipic {

DepositEntry deposit_lanes();

}  // namespace semipic
