// Which lane holds which entry of the FP64 product D(8x8) += A(8x4) B(4x8). Plain functions, so that host
// tests can check them against a model of the instruction.
#pragma once

#include "lib/core/portable.hpp"

namespace semipic {

/// NVIDIA's mma.m8n8k4, on 32 lanes.
struct NvidiaLanes {
  static constexpr int results = 2;  ///< entries of D in each lane
  SEMIPIC_HD static int a_row(int lane) { return lane / 4; }
  SEMIPIC_HD static int b_column(int lane) { return lane / 4; }
  SEMIPIC_HD static int depth(int lane) { return lane % 4; }  ///< A's column and B's row
  SEMIPIC_HD static int d_row(int lane) { return lane / 4; }
  SEMIPIC_HD static int d_column(int lane, int result) { return 2 * (lane % 4) + result; }
};

/// AMD's v_mfma_f64_4x4x4f64, on 64 lanes. Its four blocks are the quadrants of D (TPIC Fig. 5).
struct AmdLanes {
  static constexpr int results = 1;
  SEMIPIC_HD static int quadrant(int lane) { return lane / 4 % 4; }
  SEMIPIC_HD static int a_row(int lane) { return 4 * (quadrant(lane) / 2) + lane % 4; }
  SEMIPIC_HD static int b_column(int lane) { return 4 * (quadrant(lane) % 2) + lane % 4; }
  SEMIPIC_HD static int depth(int lane) { return lane / 16; }
  SEMIPIC_HD static int d_row(int lane) { return 4 * (quadrant(lane) / 2) + lane / 16; }
  SEMIPIC_HD static int d_column(int lane, int /*result*/) { return b_column(lane); }
};

}  // namespace semipic
