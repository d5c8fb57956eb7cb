// The Cartesian decomposition: which rank owns which box of cells.
#pragma once

#include "lib/comm/split.hpp"
#include "lib/core/choice.hpp"
#include "lib/data/layout.hpp"

namespace semipic {

class Domain {
 public:
  /// Chooses the split, or checks `choice.ranks`. Throws Unsupported when the grid cannot be split so, or a
  /// box would overflow an index. It needs no communicator, so `semipic check` can ask about any rank count.
  Domain(const Problem& problem, const ParallelChoice& choice, int rank_count, int rank);

  Int3 ranks() const { return split_.ranks; }
  const Layout& layout() const { return layout_; }
  Layout layout_of(int rank) const;

  int rank() const { return rank_; }
  const Split& split() const { return split_; }
  const Grid& grid() const { return grid_; }
  Shape shape() const { return shape_; }
  bool self_exchange() const { return self_exchange_; }

 private:
  Grid grid_;
  Shape shape_;
  bool self_exchange_;
  int rank_;
  Split split_;
  Layout layout_;
};

}  // namespace semipic
