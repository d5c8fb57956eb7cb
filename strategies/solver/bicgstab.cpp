// BiCGStab, preconditioned on the right. It keeps eight vectors however long it runs, and an iteration has
// two products and four reductions.
#include "strategies/solver/bicgstab.hpp"

#include <array>

#include "lib/maxwell/maxwell.hpp"
#include "strategies/preconditioner/preconditioners.hpp"
#include "strategies/solver/solvers.hpp"

namespace semipic {
namespace {

using namespace detail;
using State = BicgstabState;

int vector_count(const SolverChoice& choice) { return choice.preconditioner != "none" ? 8 : 6; }

class Bicgstab final : public Solver {
 public:
  Bicgstab(const Context& context, const SolverChoice& choice)
      : context_(context),
        choice_(choice),
        table_(kernels<BicgstabKernels>(context.exec())),
        sum_over_ranks_(sum_over_ranks_of(context)),
        state_(context.exec(), 1),
        seen_(context.exec(), 1, Space::pinned),
        partial_(context.exec(), 4 * BicgstabWork::most_parts),
        parts_done_(context.exec(), 1) {
    parts_done_.zero();
  }

  Progress improve(LinearOperator& a, const Request& request, Vector x) override {
    if (request.round == 0) switched_ = false;
    if (switched_) return gmres_->improve(a, request, x);
    Executor& exec = context_.exec();
    make_vectors(a.size(), a.scalar());
    int& expected =
        iterations_last_time_[std::min<std::size_t>(request.round, iterations_last_time_.size() - 1)];

    table_.begin(exec, work_, request.residual, request.residual_norm, request.reduction);
    State& state = *seen_.data();
    state = {};
    for (int queued = 1; queued <= request.max_iterations && state.end == State::running; ++queued) {
      queue_iteration(a);
      // A GPU is not asked until it has been given as many iterations as it needed at the last step.
      if (exec.on_gpu() && !request.observe && queued < std::min(expected, request.max_iterations)) continue;
      if (exec.on_gpu() || state_.data()->end != State::running || queued == request.max_iterations) {
        table_.look(exec, work_, request.residual_norm, queued == request.max_iterations, x, &state);
        exec.synchronize();
      } else {
        state = *state_.data();
      }
      if (request.observe) request.observe(queued, state.products, state.estimate);
    }
    expected = (state.products + 1) / 2;
    return {.iterations = expected,
            .reached = state.end == State::reached || state.end == State::reached_at_half,
            .products = state.products,
            .reductions = 2 * state.products,
            .broke_down = state.end == State::broke_down};
  }

  bool queue_whole(const SmallSystem& a, const WholeRequest& request, Vector x,
                   WholeProgress* progress) override {
    if (preconditioned() || sum_over_ranks_) return false;
    make_vectors(x.size, Scalar::f64);
    gpu_kernels<WholeBicgstab>().solve(context_.exec(), a, work_, request, x, progress);
    return true;
  }

  bool switch_method() override {
    if (!gmres_) gmres_ = gmres_entry().make(context_, choice_);
    return switched_ = true;
  }

 private:
  void make_vectors(std::size_t size, Scalar scalar) {
    if (values_.size() > 0 && values_.scalar() == scalar) return;
    // An odd number of cache lines, so that the vectors do not compete for the same sets.
    const std::size_t stride = (size / 64 + 1) * 64 + BicgstabVectors::padding;
    values_ = {};
    values_ = RealArray(context_.exec(), scalar, stride * vector_count(choice_));
    values_.bytes().zero();
    const Basis v{{values_.bytes().data(), scalar, size}, stride};
    const bool own = preconditioned();
    work_ = {{v[0], v[1], v[2], v[3], v[4], v[own ? 6 : 2], v[own ? 7 : 0], v[5]},
             state_.data(),
             partial_.data(),
             parts_done_.data()};
    version_ = 0;
  }

  bool preconditioned() const { return choice_.preconditioner != "none"; }

  /// A recording is made once the same launches have been queued twice, and so have all the memory they need.
  void queue_iteration(LinearOperator& a) {
    const std::uint64_t version = a.launch_version();
    if (version == 0 || sum_over_ranks_ || version != version_ || &a != recorded_for_) {
      version_ = version;
      recorded_for_ = &a;
      recording_ = nullptr;
      return iterate(a);
    }
    if (!recording_) recording_ = context_.exec().record([this, &a] { iterate(a); });
    recording_();
  }

  void iterate(LinearOperator& a) {
    const BicgstabVectors& v = work_.vectors;
    const int* ended = &work_.state->end;
    const auto run = [&](BicgstabPhase phase) { table_.run(context_.exec(), work_, phase, sum_over_ranks_); };
    if (preconditioned()) a.precondition(v.p, v.p_hat, ended);
    a.apply(v.p_hat, v.v, ended);
    run(BicgstabPhase::alpha);
    run(BicgstabPhase::half_step);
    if (!context_.exec().on_gpu() && *ended != State::running) return;
    if (preconditioned()) a.precondition(v.r, v.s_hat, ended);
    a.apply(v.s_hat, v.t, ended);
    run(BicgstabPhase::omega);
    run(BicgstabPhase::full_step);
  }

  const Context& context_;
  SolverChoice choice_;
  const BicgstabKernels& table_;
  SumOverRanks sum_over_ranks_;
  Array<State> state_, seen_;
  Array<double> partial_;
  Array<unsigned> parts_done_;
  RealArray values_;
  BicgstabWork work_{};
  std::array<int, 16>
      iterations_last_time_{};  ///< by round; it changes when the host looks, never the result

  std::function<void()> recording_;
  const LinearOperator* recorded_for_ = nullptr;
  std::uint64_t version_ = 0;

  std::unique_ptr<Solver> gmres_;
  bool switched_ = false;
};

}  // namespace

SolverEntry bicgstab_entry() {
  SolverEntry entry = gmres_entry();
  entry.name = "bicgstab";
  entry.summary = "BiCGStab on the device, under any of the preconditioners; it keeps eight vectors";
  entry.rating = [](const Variant& variant, const Workload& workload) {
    // GMRES needs fewer products, which outweighs its basis where they are this dear.
    const bool dear = !is_gpu(variant.backend) && best_preconditioner(variant, workload) == "tiles";
    return workload.restart_named || has_stiff_edge(workload.plasma) || dear ? 0 : 2;
  };
  entry.bytes = [](const Problem& /*problem*/, const Layout& layout, const Variant& variant,
                   const SolverChoice& choice) {
    return vector_count(choice) * vector_bytes(layout, variant.precision, choice);
  };
  entry.make = [](const Context& context, const SolverChoice& choice) {
    return std::make_unique<Bicgstab>(context, choice);
  };
  return entry;
}

}  // namespace semipic
