// The native preconditioner: a few Chebyshev iterations on a cheap likeness of the operator. It reads no mass
// matrix and needs no global reduction.
#pragma once

#include "lib/exec/kernels.hpp"
#include "lib/maxwell/mesh.hpp"
#include "lib/maxwell/solver.hpp"
#include "lib/maxwell/sweeper.hpp"

namespace semipic {

/// P = I + h^2 C'C + mu W. Here mu is the local plasma term, and W the product of a three-point filter along
/// each axis that keeps a constant and multiplies the shortest wave by `shortest_wave`.
struct CheapOperator {
  Vec3<float> curl;  ///< h / (4 dx)
  float curl_curl_norm;
  float shortest_wave;
  Planes plasma;
  bool isotropic = false;  ///< a kernel may read the first component of mu for all three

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

class Chebyshev : public Preconditioner {
 public:
  /// `plasma` is FieldOperator::plasma. A `degree` of 0 is chosen anew for each solve.
  Chebyshev(const Context& context, Sweeper& sweeper, Planes plasma, int degree = 0,
            const PlasmaSketch& sketch = {});

  /// Chooses the interval and the degree.
  void tune(double mean_plasma) override;
  void apply(Vector r, Vector z, const int* skip) override;
  std::uint64_t launch_version() const override { return version_; }

 private:
  const Context& context_;
  Sweeper& sweeper_;
  CheapOperator cheap_;
  int degree_;
  PlasmaSketch sketch_;
  double lowest_ = 1;  ///< of the scaled spectrum, which ends at 1
  int steps_ = 1;
  double tuned_for_ = -1;
  std::uint64_t version_ = 0;
};

}  // namespace semipic
