// BiCGStab for a small system: one block runs every round, with the same phases as the launches of a large
// one.
#include "lib/exec/dispatch.hpp"
#include "lib/maxwell/small_system_gpu.hpp"
#include "strategies/solver/bicgstab_phases.hpp"

namespace semipic {
namespace {

using namespace detail;
using namespace bicgstab;

constexpr int most_rounds = 3;
/// The squares of a smaller right-hand side need the magnification that Refinement gives them.
constexpr double least_norm = 1e-100;

template <class Body>
SEMIPIC_DEVICE void share_out(std::size_t count, const Body& body) {
  for (int i = static_cast<int>(threadIdx.x); i < static_cast<int>(count); i += loop_threads) body(i);
}

template <template <class> class Phase>
SEMIPIC_DEVICE void run_phase(const BicgstabWork& work) {
  constexpr int terms = Phase<double>::terms;
  const Phase<double> phase{packs_of<double>(work)};
  Pack<double> sums[terms] = {};
  share_out((work.vectors.r.size + 1) / 2, [&](int i) { phase(i, sums); });
  double own[terms];
  SEMIPIC_UNROLL
  for (int term = 0; term < terms; ++term) own[term] = sums[term].lane[0] + sums[term].lane[1];
  const double total = sum_in_block(own);
  if (threadIdx.x < terms) work.state->sums[threadIdx.x] = total;
  warp::sync();
  if (threadIdx.x == 0) phase.close(*work.state);
  __syncthreads();
}

/// Makes t the true residual, from A x in t, and returns its norm.
SEMIPIC_DEVICE double take_residual(const BicgstabWork& work, const double* rhs) {
  __shared__ double norm;
  auto* t = static_cast<double*>(work.vectors.t.data);
  double square[1] = {};
  share_out(work.vectors.t.size, [&](int i) {
    t[i] = rhs[i] - t[i];
    square[0] += t[i] * t[i];
  });
  const double total = sum_in_block(square);
  if (threadIdx.x == 0) norm = sqrt(total);
  __syncthreads();
  return norm;
}

/// If they fit. A value that is written to global memory is read back through L2.
SEMIPIC_DEVICE void keep_in_shared_memory(BicgstabVectors& v) {
  constexpr int packs = 384;
  __shared__ Pack<double> room[6][packs];
  if (v.r.size > 2 * packs) return;
  if (threadIdx.x < 6) room[threadIdx.x][(v.r.size - 1) / 2] = {};
  v.r.data = v.s_hat.data = room[0];
  v.p.data = v.p_hat.data = room[1];
  v.shadow.data = room[2];
  v.v.data = room[3];
  v.t.data = room[4];
  v.correction.data = room[5];
}

template <class M>
__global__ void __launch_bounds__(loop_threads, 1)
    solve_in_block(SmallSystem a, BicgstabWork work, WholeRequest request, double* x, WholeProgress* result) {
  __shared__ State state;
  work.state = &state;
  keep_in_shared_memory(work.vectors);
  const BlockOperator<loop_threads, M> in_block(a);
  const BicgstabVectors& v = work.vectors;
  const auto values = [](Vector vector) { return static_cast<double*>(vector.data); };
  share_out(v.t.size, [&](int i) { x[i] = values(v.t)[i] = 0; });
  const double rhs_norm = take_residual(work, values(request.rhs));
  double norm = rhs_norm;
  WholeProgress progress{{.products = 0, .reductions = 1}, 0, 1};

  bool going = norm > least_norm;
  while (going) {
    share_out(v.r.size,
              Begin<double>{work, values(v.t), 1 / norm, fmin(request.aim / progress.residual, 0.25)});
    __syncthreads();
    // The last product is that of the true residual. All go through one copy of the operator's code.
    for (bool last = false; !last;) {
      const bool second_half = state.products % 2 == 1;
      const int iterations = progress.iterations + state.products / 2;
      last = state.end != State::running || iterations >= request.max_iterations;
      if (last) {
        share_out(v.r.size, Correct<double>{&state, values(v.correction), values(v.p), norm, true, x});
        __syncthreads();
      }
      in_block.apply(last ? x : values(second_half ? v.r : v.p), values(last || second_half ? v.t : v.v));
      if (last) continue;
      second_half ? run_phase<FindOmega>(work) : run_phase<FindAlpha>(work);
      if (state.end == State::running) second_half ? run_phase<FullStep>(work) : run_phase<HalfStep>(work);
    }
    const bool reached = state.end == State::reached || state.end == State::reached_at_half;
    progress.iterations += (state.products + 1) / 2;
    progress.products += state.products + 1;
    progress.reductions += 2 * state.products + 1;
    norm = take_residual(work, values(request.rhs));
    progress.residual = norm / rhs_norm;
    progress.reached = reached && progress.residual <= request.tolerance;
    going = ++progress.rounds < most_rounds && reached && !progress.reached;
  }
  if (threadIdx.x == 0) *result = progress;
}

struct Kernels final : WholeBicgstab {
  void solve(Executor& exec, const SmallSystem& a, const BicgstabWork& work, const WholeRequest& request,
             Vector x, WholeProgress* progress) const override {
    gpu::launch(exec, a.mass.scalar == Scalar::f32 ? solve_in_block<float> : solve_in_block<double>, 1,
                loop_threads, a, work, request, x.as<double>(), progress);
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::WholeBicgstab, Kernels)

}  // namespace semipic
