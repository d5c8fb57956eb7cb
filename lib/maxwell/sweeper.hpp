// Runs stencil kernels behind the halo exchange of their input, and the smoothing S, a chain of them.
#pragma once

#include <array>
#include <optional>

#include "lib/comm/context.hpp"
#include "lib/exec/kernels.hpp"
#include "lib/maxwell/marching.hpp"
#include "lib/maxwell/mesh.hpp"
#include "lib/maxwell/open_terms.hpp"

namespace semipic {

struct SmoothingKernels : KernelTable {
  /// Three components at the owned nodes, with zeros where a wall pins E.
  virtual void copy_unpinned(Executor& exec, const Sweep& sweep, Planes from, Planes to) const = 0;
  /// Smooths three planes, or a single one in FP64. It does one pass, or two as DoubleStarFilter.
  virtual void smooth(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, int planes, Planes from,
                      Planes to) const = 0;
};

/// The input of a stencil. It has a Field, whose ghosts can be filled, unless the mesh has no ghosts.
struct Operand {
  Planes planes;
  Field* field = nullptr;
  Parity parity = Parity::electric;
};

inline Operand operand_of(Field& field, Parity parity = Parity::electric) {
  return {planes_of(field), &field, parity};
}

bool can_march(const Layout& layout, Backend backend);

class Sweeper {
 public:
  explicit Sweeper(const Context& context);

  const Mesh& mesh() const { return mesh_; }
  /// No ghost comes in a message.
  bool alone() const { return alone_; }
  /// Whether the operator takes the kernels of marching.hpp.
  bool marches() const { return marches_; }
  /// Empty unless the box has an open face or a layer.
  const std::optional<detail::OpenTerms>& open_terms() const { return open_terms_; }
  /// Three scratch vector fields of this type, for one operation at a time.
  std::array<Field, 3>& scratch(Scalar scalar);

  /// Fills the ghosts of `input` and calls `run(sweep)` for all the nodes, in two parts if they can overlap.
  template <class Run>
  void behind_halo(const Operand& input, const int* skip, const Run& run) const {
    if (overlaps_) {
      context_.halo().begin_copy(*input.field, input.parity);
      run(Sweep{mesh_, Part::interior, skip});
      context_.halo().finish_copy();
    } else if (mesh_.has_ghosts()) {
      context_.halo().copy(*input.field, input.parity);
    }
    run(Sweep{mesh_, overlaps_ ? Part::shell : Part::all, skip});
  }

  /// Three components at the owned nodes.
  void copy(Planes from, Planes to) const;
  /// The same, with zeros where a wall pins E.
  void copy_unpinned(Planes from, Planes to, const int* skip = nullptr) const;
  /// Makes a vector like E an operand of the type of `spare`, which is used only if a copy is needed.
  Operand stage(Planes source, Field& spare, const int* skip = nullptr) const;
  /// Smooths back and forth between `a` and `b`, one of which may be the input. The result's ghosts are not
  /// filled; the input's are, by the first pass.
  Operand smooth(Operand input, int passes, Field& a, Field& b, const int* skip = nullptr,
                 const NodeBox& rows = {}) const;
  /// The same by the fastest kernels, which may fill no ghosts, and take a bare vector if the sweeper
  /// marches.
  Operand filter(Operand input, int passes, Field& a, Field& b) const;
  /// `filter` for a sweeper that marches. `input` counts as zero outside `given`, and the result is made only
  /// within `wanted`.
  Operand march(Operand input, int passes, Field& a, Field& b, const int* skip, NodeBox given,
                const NodeBox& wanted) const;

 private:
  const Context& context_;
  Mesh mesh_;
  bool alone_;
  bool overlaps_;
  bool marches_;
  int passes_at_once_;
  std::array<std::array<Field, 3>, 2> scratch_;  ///< by Scalar, made on first use
  std::optional<detail::OpenTerms> open_terms_;
};

}  // namespace semipic
