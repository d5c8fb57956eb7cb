// `preconditioner=jacobi`: divides each unknown by an estimate of its diagonal entry, on any backend.
#pragma once

#include <semipic/strategy.hpp>

namespace semipic {

/// jacobi_kernels.cpp implements this once, for the CPU and the GPU.
struct JacobiKernels : KernelTable {
  virtual void divide(Executor& exec, Vector r, const float* plasma, double weight, Vector z) const = 0;
};

class Jacobi final : public Preconditioner {
 public:
  Jacobi(Executor& exec, const FieldOperator& a, double weight) : exec_(exec), a_(a), weight_(weight) {}

  void tune(double /*mean_plasma*/) override {}
  void apply(Vector r, Vector z, const int* /*skip*/) override {
    kernels<JacobiKernels>(exec_).divide(exec_, r, a_.plasma(), weight_, z);
  }

 private:
  Executor& exec_;
  const FieldOperator& a_;
  double weight_;
};

inline PreconditionerEntry preconditioner_jacobi() {
  const SolverOption weight{.name = "weight", .fallback = 1, .least = 0, .most = 10};
  PreconditionerEntry entry{{"jacobi", "divides by 1 + weight (w_p theta dt)^2; a worked example"}};
  entry.options = {weight};
  entry.make = [weight](const Context& context, FieldOperator& a, const SolverChoice& choice) {
    return std::make_unique<Jacobi>(context.exec(), a, weight.value_in(choice));
  };
  return entry;
}

}  // namespace semipic
