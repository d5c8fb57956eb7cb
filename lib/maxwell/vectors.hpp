// The vectors of the field solve: flat arrays of one rank's unknowns, in the executor's memory.
#pragma once

#include <cstddef>

#include "lib/comm/context.hpp"

namespace semipic {

/// A view. Every unknown belongs to one rank: there are no ghosts and no duplicates.
struct Vector {
  void* data = nullptr;
  Scalar scalar = Scalar::f64;
  std::size_t size = 0;

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }
};

inline Vector vector_of(const RealArray& array) {
  return {array.bytes().data(), array.scalar(), array.size()};
}

/// y = a x + b y, for any two types. With b = 0 the old y is not read.
void combine(const Context& context, double a, Vector x, double b, Vector y);

/// Over all ranks, in FP64. The host waits for it.
double dot(const Context& context, Vector x, Vector y);

}  // namespace semipic
