// The GPU's stresses. Their operands come from memory, so the compiler can neither merge nor drop a chain.
#include "experiments/app/ceilings/ceilings.hpp"
#include "lib/exec/for_each.hpp"
#include "strategies/frames/gpu/mma_tile.hpp"

namespace semipic {
namespace {

constexpr std::size_t threads = std::size_t{1} << 22;  // whole warps, as a matrix instruction needs
constexpr int rounds = 1024;
constexpr int chains = 8;

struct Copy {
  const Two<double>* from;
  Two<double>* to;
  SEMIPIC_DEVICE void operator()(std::size_t i) const { to[i] = from[i]; }
};

struct MultiplyAndAdd {
  const double* from;
  double* to;
  SEMIPIC_DEVICE void operator()(std::size_t i) const {
    const double factor = from[i];
    double sums[chains];
#pragma unroll
    for (int k = 0; k < chains; ++k) sums[k] = from[i + k];
#pragma unroll 16
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (int k = 0; k < chains; ++k) sums[k] = fma(sums[k], factor, factor);
    }
    double total = 0;
#pragma unroll
    for (int k = 0; k < chains; ++k) total += sums[k];
    to[i] = total;
  }
};

struct MultiplyTiles {
  const double* from;
  double* to;
  SEMIPIC_DEVICE void operator()(std::size_t i) const {
    const Two<double> operand{from[i], from[i + 1]};
    Tile<double> tiles[chains];
#pragma unroll
    for (int k = 0; k < chains; ++k) tiles[k].entry[0] = from[i + k];
#pragma unroll 4
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (int k = 0; k < chains; k += 2) multiply_16x8(tiles[k], tiles[k + 1], operand, operand, operand);
    }
    double total = 0;
#pragma unroll
    for (int k = 0; k < chains; ++k) total += tiles[k].entry[0] + tiles[k].entry[Lanes::results - 1];
    to[i] = total;
  }
};

}  // namespace

std::vector<Stress> gpu_stresses(Executor& exec, const double* from, double* to, std::size_t count) {
  const Copy copy{reinterpret_cast<const Two<double>*>(from), reinterpret_cast<Two<double>*>(to)};
  const double updates = 1.0 * threads * rounds * chains;
  const double tile_operations = 2.0 * tile_side * tile_side * batch_size;
  return {
      {"bytes_per_second", 2.0 * sizeof(double) * count, [=, &exec] { for_each(exec, count / 2, copy); }},
      {"vector_flops", 2 * updates,
       [=, &exec] {
         for_each(exec, threads, MultiplyAndAdd{from, to});
       }},
      {"matrix_flops", tile_operations * updates / warp::size,
       [=, &exec] {
         for_each(exec, threads, MultiplyTiles{from, to});
       }},
  };
}

}  // namespace semipic
