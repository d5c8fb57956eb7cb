// The mass matrix as the operator keeps it: packed, with a narrower copy to iterate on, and without the rows
// of nodes that no particle touches.
#pragma once

#include <vector>

#include "lib/maxwell/sweeper.hpp"

namespace semipic::detail {

enum class InnerPrecision { full, single, half };

/// What a choice's `inner_precision` names; for `auto`, the level's own.
InnerPrecision inner_precision_of(const SolverChoice& choice, Precision precision);

class StoredMass {
 public:
  StoredMass(const Context& context, const Sweeper& sweeper, const SolverChoice& choice);

  /// Takes a step's summed mass matrix.
  void set(const Field& mass);

  /// In the level's type.
  const PackedMass& full() const { return full_; }
  /// The one that vectors of this type are multiplied by.
  const PackedMass& for_vectors(Scalar scalar) const {
    return scalar == Scalar::f32 && narrow_.data != nullptr ? narrow_ : full_;
  }
  /// M is zero outside it. It leaves out nothing on several ranks, and only whole rows unless the sweeper
  /// marches.
  const NodeBox& box() const { return box_; }
  /// It changes when the arrays move or the box does.
  std::uint64_t version() const { return version_; }

  static std::uint64_t bytes(const Mesh& mesh, Precision precision, const SolverChoice& choice, bool marches);

 private:
  void find_plasma(const Field& mass);
  void make_room(std::size_t rows, bool sparse);

  const Context& context_;
  const Sweeper& sweeper_;
  std::size_t full_entry_bytes_, narrow_entry_bytes_;  ///< 0 where there is no copy
  PackedMass full_, narrow_;
  Array<std::byte> full_values_, narrow_values_;
  std::size_t room_ = 0;  ///< in rows
  Array<int> marks_, places_;
  NodeBox box_;
  int steps_to_search_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace semipic::detail
