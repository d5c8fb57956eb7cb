// Models of the two vendors' FP64 matrix instructions. `a(lane)` and `b(lane)` are the lanes' operands, and
// each function returns what the instruction adds to one result of one lane.
#pragma once

namespace semipic::emulator {

/// v_mfma_f64_4x4x4f64: in block n, A[i][k] is in lane 16 k + 4 n + i, B[k][j] in lane 16 k + 4 n + j, and
/// D[i][j] in lane 16 i + 4 n + j.
template <class A, class B>
double mfma_4x4x4(const A& a, const B& b, int lane) {
  const int i = lane / 16;
  const int block = lane / 4 % 4;
  const int j = lane % 4;
  double sum = 0;
  for (int k = 0; k < 4; ++k) sum += a(16 * k + 4 * block + i) * b(16 * k + 4 * block + j);
  return sum;
}

/// mma.m8n8k4: A[i][k] is in lane 4 i + k, B[k][j] in lane 4 j + k, and D[i][j] is result j % 2 of lane
/// 4 i + j / 2.
template <class A, class B>
double mma_8x8x4(const A& a, const B& b, int lane, int result) {
  const int i = lane / 4;
  const int j = 2 * (lane % 4) + result;
  double sum = 0;
  for (int k = 0; k < 4; ++k) sum += a(4 * i + k) * b(4 * j + k);
  return sum;
}

}  // namespace semipic::emulator
