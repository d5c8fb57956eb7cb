// The kernels of the Chebyshev preconditioner, which compute in FP32.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/mesh.hpp"

namespace semipic {

/// P = I + h^2 C'C + mu W. Here mu is the local plasma term, and W the product of a three-point filter along
/// each axis that keeps a constant and multiplies the shortest wave by `shortest_wave`.
struct CheapOperator {
  Vec3<float> curl;  ///< h / (4 dx)
  float curl_curl_norm;
  float shortest_wave;
  Planes plasma;

  /// The largest eigenvalue that P would have if `mu` were uniform. Dividing each row by it leaves a spectrum
  /// below 1, however much the density varies.
  template <class Value>
  SEMIPIC_HD Value bound(Value mu) const {
    const Value at_shortest_wave = curl_curl_norm + shortest_wave * mu;
    return 1 + (mu > at_shortest_wave ? mu : at_shortest_wave);
  }
};

/// next = z + momentum (z - previous) + gain (r - P z) / bound. A `previous` without data is zero.
struct ChebyshevStep {
  float momentum, gain;
  Planes r, previous, z, next;
};

struct ChebyshevKernels : KernelTable {
  /// The step from z = 0.
  virtual void begin(Executor& exec, const Sweep& sweep, const CheapOperator& p,
                     const ChebyshevStep& step) const = 0;
  virtual void step(Executor& exec, const Sweep& sweep, const CheapOperator& p,
                    const ChebyshevStep& step) const = 0;
};

}  // namespace semipic
