// `scheme.gauss = "displace"`: finds how far to move the electrons, to restore Gauss's law. See
// docs/method.md.
#pragma once

#include "lib/maxwell/mesh.hpp"
#include "lib/particles/centre_charge.hpp"

namespace semipic {

struct DisplacerKernels : KernelTable {
  /// At every stored point.
  virtual void mean(Executor& exec, const Field& one, const Field& other, Field& result) const = 0;
  /// Replaces the charge of each owned cell by div E - 4 pi (charge + held), or by 0 beside an open face.
  virtual void residual(Executor& exec, const Grid& grid, const Mesh& mesh, const Field& e, const Field& held,
                        Field& charge) const = 0;
  /// The sum over the stored points.
  virtual void total(Executor& exec, const Field& field, double* sum) const = 0;
  /// From the gradient of `residual`, at the owned nodes.
  virtual void make_shift(Executor& exec, const Problem& problem, const Mesh& mesh, const Field& residual,
                          const Field& electrons, Field& shift) const = 0;
};

/// Each call is collective, follows a sort, and leaves in Fields::shift what the next push will add.
class Displacer {
 public:
  explicit Displacer(const Context& context);

  /// With no earlier charge in the state, the first push displaces nothing.
  void start(State& state);
  void advance(State& state);

  /// With the state's own arrays for this scheme, for `semipic check`.
  static double bytes(const Layout& layout, Scalar field);

 private:
  void deposit(const Particles& particles, Field& centres);
  void complete(GaussMemory& memory);
  double background_of(State& state);
  void make_shift(State& state);

  const Context& context_;
  Mesh mesh_;
  const DisplacerKernels& kernels_;
  CellParts parts_;
  Field electrons_;
  Field work_, spare_;  ///< on the centres
};

}  // namespace semipic
