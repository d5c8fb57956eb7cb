// A quantity that a step evaluates as it goes: a number, or a formula of position and perhaps of time.
#pragma once

#include <array>
#include <string>

#include "lib/core/formula_program.hpp"

namespace semipic {

/// What a kernel sees of a Profile.
struct ProfileCode {
  static constexpr int deepest = 48;

  const formula::Instruction* code = nullptr;
  int size = 0;

  SEMIPIC_HD double operator()(const Real3& position, double time = 0, const double* draws = nullptr) const {
    double stack[deepest];
    return formula::run(code, size, position, stack, 1, time, draws);
  }
};

struct Profile {
  double value = 0;  ///< if it is uniform
  std::string text;  ///< empty if it is uniform
  std::string path;  ///< its key, for messages
  Vec3<bool> uses;
  bool timed = false;
  std::vector<formula::Instruction> code{{formula::Op::number, 0, value}};

  bool uniform() const { return text.empty(); }
  bool zero() const { return uniform() && value == 0; }
  double operator()(const Real3& position, double time = 0) const {
    return uniform() ? value : ProfileCode{code.data(), static_cast<int>(code.size())}(position, time);
  }
};

struct Profiles : std::array<Profile, 3> {
  bool zero() const { return at(0).zero() && at(1).zero() && at(2).zero(); }
  Real3 operator()(const Real3& position, double time = 0) const {
    return {at(0)(position, time), at(1)(position, time), at(2)(position, time)};
  }
};

}  // namespace semipic
