// Where a GPU's `deposit=stream` adds its sums: the mesh's own arrays or, in a repeatable run, integers,
// whose total does not depend on the order of the additions.
#pragma once

#include <cstdint>

#include "lib/exec/for_each.hpp"
#include "lib/particles/interfaces.hpp"

namespace semipic::stream {

struct MeshSinks {
  enum class Type { f64, f32, integer };

  Type type = Type::f64;
  void *mass = nullptr, *current = nullptr;
  std::size_t points = 0;
  double mass_scale = 0, current_scale = 0, charge_scale = 0;  ///< the integer units in 1

  /// Calls `body` with a number of the type.
  template <class Body>
  SEMIPIC_DEVICE void with_type(const Body& body) const {
    if (type == Type::f64) return body(double{});
    if (type == Type::f32) return body(float{});
    body(std::int64_t{});
  }
};

template <class T>
SEMIPIC_DEVICE void add_to(T* sum, double value, double scale) {
  if constexpr (std::is_integral_v<T>) {
    atomic_add(sum, static_cast<T>(llrint(value * scale)));
  } else {
    atomic_add(sum, static_cast<T>(value));
  }
}

/// The integers of a repeatable run. They are zero between deposits.
class IntegerSums {
 public:
  /// Sets each scale so that no node's sum can overflow. The particles may still wait for their `moves`.
  MeshSinks open(const Context& context, const Particles& particles, const Moves& moves,
                 const Moments& moments);
  /// Adds the integers to the moments.
  void close(Executor& exec, const MeshSinks& sinks, Moments& moments);

 private:
  Array<std::int64_t> mass_, current_;
  Array<std::uint32_t> largest_;
};

}  // namespace semipic::stream
