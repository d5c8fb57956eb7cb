// `scheme.gauss = "displace"`: finds how far to move the electrons, to restore Gauss's law. See
// docs/method.md.
#pragma once

#include <array>

#include "lib/maxwell/sweeper.hpp"
#include "lib/particles/centre_charge.hpp"

namespace semipic {

struct DisplacerKernels : KernelTable {
  /// At every stored point.
  virtual void mean(Executor& exec, const Field& one, const Field& other, Field& result) const = 0;
  /// Replaces the charge of each owned cell by div E - 4 pi charge.
  virtual void residual(Executor& exec, const Grid& grid, const Mesh& mesh, const Field& e,
                        Field& charge) const = 0;
  /// The sum over the stored points.
  virtual void total(Executor& exec, const Field& field, double* sum) const = 0;
  /// At the owned nodes, with zeros where a wall pins E.
  virtual void gradient(Executor& exec, const Grid& grid, const Mesh& mesh, const Field& centres,
                        Field& slope) const = 0;
  /// From the smoothed gradient of the residual, at the owned nodes.
  virtual void make_shift(Executor& exec, const Grid& grid, const Mesh& mesh, Planes slope,
                          const Field& electrons, Field& shift) const = 0;
};

/// Each call is collective, follows a sort, and leaves in Fields::shift what the next push will add.
class Displacer {
 public:
  Displacer(const Context& context, Sweeper& sweeper);

  /// With no earlier charge in the state, the first push displaces nothing.
  void start(State& state);
  void advance(State& state);

  /// With the state's own arrays for this scheme, for `semipic check`.
  static double bytes(const Layout& layout, Scalar field);

 private:
  void deposit(const Particles& particles, Field& centres);
  void complete(GaussMemory& memory);
  double background_of(State& state);
  Field& smoothed_mean(const GaussMemory& memory);
  void make_shift(State& state);

  const Context& context_;
  Sweeper& sweeper_;
  const DisplacerKernels& kernels_;
  CellParts parts_;
  Field electrons_;
  std::array<Field, 2> centres_;
};

}  // namespace semipic
