// A reciprocal for work that needs no exact rounding, such as a preconditioner's.
#pragma once

#include "lib/core/portable.hpp"

namespace semipic::detail {

/// Of a float, or on a CPU of a vector of them.
template <class V>
SEMIPIC_HD V quick_reciprocal(V value) {
#ifdef __CUDA_ARCH__
  return __fdividef(1, value);
#else
  return 1 / value;
#endif
}

}  // namespace semipic::detail
