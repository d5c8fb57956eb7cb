// The kernels' own lane-index functions, run through software models of the two matrix instructions.
#include <array>
#include <random>
#include <set>
#include <vector>

#include "strategies/frames/gpu/tile_lanes.hpp"
#include "tests/emulator/matrix_models.hpp"
#include "tests/support/catch.hpp"

namespace {

using Registers = std::vector<double>;               // one value in each lane
using Results = std::vector<std::array<double, 2>>;  // up to two in each lane

auto by_lane(const Registers& registers) {
  return [&](int lane) { return registers.at(lane); };
}

Results mfma_4x4x4(const Registers& a, const Registers& b) {
  Results d(64);
  for (int lane = 0; lane < 64; ++lane)
    d[lane][0] = semipic::emulator::mfma_4x4x4(by_lane(a), by_lane(b), lane);
  return d;
}

Results mma_8x8x4(const Registers& a, const Registers& b) {
  Results d(32);
  for (int lane = 0; lane < 32; ++lane) {
    for (const int r : {0, 1}) d[lane][r] = semipic::emulator::mma_8x8x4(by_lane(a), by_lane(b), lane, r);
  }
  return d;
}

/// How many of the 64 entries of a product of random whole numbers come out right, each in a lane of its own.
template <class Lanes>
std::size_t right_entries(Results (*instruction)(const Registers&, const Registers&), int lanes) {
  std::mt19937 generator(7);
  std::array<std::array<double, 4>, 8> a{};
  std::array<std::array<double, 4>, 8> b_transposed{};
  for (auto* matrix : {&a, &b_transposed}) {
    for (auto& row : *matrix) {
      for (double& entry : row) entry = static_cast<double>(generator() % 100000);
    }
  }
  Registers a_registers;
  Registers b_registers;
  for (int lane = 0; lane < lanes; ++lane) {
    a_registers.push_back(a.at(Lanes::a_row(lane)).at(Lanes::depth(lane)));
    b_registers.push_back(b_transposed.at(Lanes::b_column(lane)).at(Lanes::depth(lane)));
  }
  const Results d = instruction(a_registers, b_registers);

  std::set<int> right;
  for (int lane = 0; lane < lanes; ++lane) {
    for (int result = 0; result < Lanes::results; ++result) {
      const int i = Lanes::d_row(lane);
      const int j = Lanes::d_column(lane, result);
      double expected = 0;
      for (int k = 0; k < 4; ++k) expected += a.at(i)[k] * b_transposed.at(j)[k];
      if (d[lane][result] == expected) right.insert(8 * i + j);
    }
  }
  return right.size();
}

/// The trap of taking a block for 16 neighbouring lanes.
struct AdjacentBlocks : semipic::AmdLanes {
  static int a_row(int lane) { return 4 * (lane / 32) + lane % 4; }
};

}  // namespace

TEST_CASE("the AMD lanes turn one MFMA instruction into an 8x8x4 product") {
  CHECK(right_entries<semipic::AmdLanes>(mfma_4x4x4, 64) == 64);
  CHECK(right_entries<AdjacentBlocks>(mfma_4x4x4, 64) < 64);
}

TEST_CASE("the NVIDIA lanes match the 8x8x4 instruction") {
  CHECK(right_entries<semipic::NvidiaLanes>(mma_8x8x4, 32) == 64);
}
