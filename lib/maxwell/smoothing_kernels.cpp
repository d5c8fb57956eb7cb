#include "lib/maxwell/smoothing_kernels.hpp"

#include "lib/exec/dispatch.hpp"
#include "lib/maxwell/for_each_site.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic {
namespace {

struct CopyUnpinned {
  Planes from, to;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) site.write(to, c, site.unless_pinned(c, site.read(from, c)));
  }
};

template <class T>
struct Smooth {
  Filter<T> filter;
  int planes;
  const T* from;
  Planes to;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    for (int c = 0; c < planes; ++c) site.write(to, c, filter(site, from + c * site.mesh.stored()));
  }
};

struct Implementation final : SmoothingKernels {
  void copy_unpinned(Executor& exec, const Sweep& sweep, Planes from, Planes to) const override {
    for_each_site<double>(exec, sweep, CopyUnpinned{from, to});
  }
  void smooth(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, int planes, Planes from,
              Planes to) const override {
    with_scalar(from.scalar, [&](auto real) {
      using T = decltype(real);
      for_each_site<T>(exec, sweep,
                       Smooth<T>{Filter<T>(smoothing), planes, static_cast<const T*>(from.data), to});
    });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(SmoothingKernels, Implementation)

}  // namespace semipic
