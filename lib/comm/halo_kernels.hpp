// The two kernels of every halo exchange: pack listed values, and combine listed terms.
#pragma once

#include <cstdint>

#include "lib/exec/array.hpp"
#include "lib/exec/kernels.hpp"

namespace semipic {

/// A site is what has one value for each component: a point of a field, or a block of the mass matrix.
using Site = std::uint32_t;

struct HaloTerm {
  Site source;  ///< a site of the field, or a place in the buffer
  std::uint8_t mirrors;
  bool buffered;
};

/// Its terms end where those of the next target begin.
struct HaloTarget {
  Site site;
  std::uint32_t first_term;
};

struct HaloLists {
  Array<Site> packed;         ///< fills the front of the buffer
  Array<HaloTarget> targets;  ///< and one more, to end the last one's terms
  Array<HaloTerm> terms;
  bool accumulates = false;  ///< the terms are added to the target, and do not replace it
};

/// A field as the kernels see it. The buffer holds [place][component].
struct HaloValues {
  static constexpr int most_parities = 9;

  Scalar scalar;
  void* field;
  void* buffer;
  int components;
  std::size_t site_stride, component_stride;
  /// For each component, the mirrors that change its sign. Components past the last are like the last.
  std::uint8_t odd_in[most_parities];
};

struct HaloKernels : KernelTable {
  virtual void pack(Executor& exec, const HaloLists& lists, const HaloValues& values) const = 0;
  /// Each target adds its terms in their order. No unbuffered source may be a target.
  virtual void combine(Executor& exec, const HaloLists& lists, const HaloValues& values) const = 0;
};

}  // namespace semipic
