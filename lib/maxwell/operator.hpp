// The operator of the implicit field system (TPIC Eq. 16), applied without assembling it. The rows of the
// components that a wall pins are the identity, and their columns are otherwise zero.
#pragma once

#include <memory>

#include "lib/maxwell/chebyshev.hpp"
#include "lib/maxwell/mesh.hpp"
#include "lib/maxwell/solver.hpp"

namespace semipic {

/// I + h^2 C'C + 4 pi h M, on the host. The smoothing, which would fill the matrix, is left out. Collective.
SparseRows assemble_operator(const Context& context, const Mesh& mesh, const PackedMass& mass);

class FieldOperator final : public LinearOperator {
 public:
  FieldOperator(const Context& context, Sweeper& sweeper);

  /// Takes a step's summed mass matrix.
  void set_mass(const Field& mass);
  /// Four planes over the owned nodes, which estimate 4 pi h M for long waves: its three diagonal entries,
  /// which are about (w_p h)^2, and the sum of the magnitudes of all nine.
  const float* plasma() const { return plasma_.data<float>(); }
  Planes plasma_planes() const { return planes_of(vector_of(plasma_)); }
  const PackedMass& mass() const { return mass_; }
  Sweeper& sweeper() const { return sweeper_; }

  /// What `precondition` applies until `precondition_with` is called. A solver may count on there being one.
  Chebyshev& preconditioner() { return chebyshev_; }
  void precondition_with(std::unique_ptr<Preconditioner> chosen) { chosen_ = std::move(chosen); }
  Preconditioner& active_preconditioner() { return chosen_ ? *chosen_ : chebyshev_; }

  std::size_t size() const override { return 3 * sweeper_.mesh().owned(); }
  Scalar scalar() const override { return row_of(context_.precision()).field; }
  void apply(Vector x, Vector y, const int* skip = nullptr) override;
  void precondition(Vector r, Vector z, const int* skip = nullptr) override {
    active_preconditioner().apply(r, z, skip);
  }
  SparseRows assemble() override;

 private:
  const Context& context_;
  Sweeper& sweeper_;
  PackedMass mass_;
  RealArray mass_values_;
  RealArray plasma_;
  Chebyshev chebyshev_;
  std::unique_ptr<Preconditioner> chosen_;
};

}  // namespace semipic
