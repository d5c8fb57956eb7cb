// The operator of the implicit field system (TPIC Eq. 16), applied without assembling it. The rows of the
// components that a wall pins are the identity, and their columns are otherwise zero.
#pragma once

#include <memory>

#include "lib/maxwell/chebyshev.hpp"
#include "lib/maxwell/mesh.hpp"
#include "lib/maxwell/small_system.hpp"
#include "lib/maxwell/solver.hpp"
#include "lib/maxwell/stored_mass.hpp"

namespace semipic {

/// I + h K + h sigma + h^2 C'C + 4 pi h M, on the host. The smoothing, which would fill the matrix, is left
/// out. Collective.
SparseRows assemble_operator(const Context& context, const Mesh& mesh, const PackedMass& mass);

class FieldOperator final : public LinearOperator {
 public:
  FieldOperator(const Context& context, Sweeper& sweeper, const SolverChoice& choice = {});

  /// Takes a step's summed mass matrix, which it may go on reading unless SolverChoice::keeps_system is set.
  void set_mass(const Field& mass);
  /// Its two halves. Only `plasma` and the preconditioners need the second.
  void store_mass(const Field& mass) { mass_.set(mass); }
  void lump_mass();
  /// Four planes over the owned nodes, which estimate 4 pi h M for long waves: its three diagonal entries,
  /// which are about (w_p h)^2, and the sum of the magnitudes of all nine.
  const float* plasma() const { return plasma_.data<float>(); }
  Planes plasma_planes() const { return planes_of(vector_of(plasma_)); }
  const PackedMass& mass() const { return mass_.full(); }
  Sweeper& sweeper() const { return sweeper_; }

  /// What `precondition` applies until `precondition_with` is called. A solver may count on there being one.
  Chebyshev& preconditioner() { return chebyshev_; }
  void precondition_with(std::unique_ptr<Preconditioner> chosen) { chosen_ = std::move(chosen); }
  Preconditioner& active_preconditioner() { return chosen_ ? *chosen_ : chebyshev_; }

  detail::InnerPrecision inner_precision() const { return widened_ ? detail::InnerPrecision::full : inner_; }
  /// While set, `scalar` is FP64 whatever the choice was.
  void widen(bool widened) { widened_ = widened; }
  const PlasmaSketch& sketch() const { return sketch_; }
  /// If the mesh is small, on one GPU, and iterated on in FP64.
  std::optional<detail::SmallSystem> small_system();
  /// The calls of `apply` so far.
  std::int64_t applications() const { return applications_; }

  std::size_t size() const override { return 3 * sweeper_.mesh().owned(); }
  Scalar scalar() const override {
    return inner_precision() == detail::InnerPrecision::full ? Scalar::f64 : Scalar::f32;
  }
  void apply(Vector x, Vector y, const int* skip = nullptr) override;
  void precondition(Vector r, Vector z, const int* skip = nullptr) override {
    active_preconditioner().apply(r, z, skip);
  }
  SparseRows assemble() override;
  std::uint64_t launch_version() const override;

 private:
  void apply_by_sweeps(const Operand& e, Vector x, Vector y, const int* skip);
  void apply_marching(Vector x, Vector y, const int* skip);

  const Context& context_;
  Sweeper& sweeper_;
  detail::InnerPrecision inner_;
  bool widened_ = false;
  std::int64_t applications_ = 0;
  detail::StoredMass mass_;
  RealArray plasma_;
  Chebyshev chebyshev_;
  std::unique_ptr<Preconditioner> chosen_;
  bool preconditioned_;
  PlasmaSketch sketch_;
};

}  // namespace semipic
