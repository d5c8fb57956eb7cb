// Evaluates a Profile on a rank's nodes, where they live.
#pragma once

#include "lib/data/layout.hpp"
#include "lib/exec/array.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic::detail {

/// Owned nodes, by their numbers with x fastest.
struct NodeList {
  const int* numbers = nullptr;  ///< null for all of them
  std::size_t size = 0;

  SEMIPIC_HD int operator[](std::size_t i) const {
    return numbers != nullptr ? numbers[i] : static_cast<int>(i);
  }
};

/// What is wrong with a value that is not finite, or is negative.
std::string complaint(const Profile& profile, double value, Real3 position, double time);

class ProfileSampler {
 public:
  /// It refers to `profile`.
  ProfileSampler(Executor& exec, const Profile& profile, const Grid& grid, const Layout& layout);

  /// Writes a value for each node, unless the last call wrote the same ones there.
  void sample(NodeList nodes, double time, double* values);
  /// Waits for the latest samples. Empty if they are finite, and with `non_negative` not negative either.
  std::string trouble(bool non_negative = false) const;

 private:
  Executor* exec_;
  const Profile* profile_;
  Real3 spacing_;
  Layout layout_;
  Array<formula::Instruction> code_;
  NodeList nodes_;
  double time_ = 0;
  double* values_ = nullptr;
};

struct ProfileKernels : KernelTable {
  virtual void sample(Executor& exec, ProfileCode profile, const Layout& layout, Real3 spacing,
                      NodeList nodes, double time, double* values) const = 0;
};

}  // namespace semipic::detail
