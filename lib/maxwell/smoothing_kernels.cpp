// The kernels of the Sweeper.
#include "lib/exec/dispatch.hpp"
#include "lib/maxwell/for_each_site.hpp"
#include "lib/maxwell/stencils.hpp"
#include "lib/maxwell/sweeper.hpp"

namespace semipic {
namespace {

struct CopyUnpinned {
  Planes from, to;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    site.write(to, site.unless_pinned(site.read(from)));
  }
};

template <class T, class Filter, int count>
struct Smooth {
  Filtered<T, Filter, count> filtered;
  Planes to;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    site.template write<count>(to, filtered(site));
  }
};

template <class T, int count>
void smooth_planes(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, Planes from, Planes to) {
  const auto run = [&](auto filter) {
    for_each_site<T>(exec, sweep,
                     Smooth<T, decltype(filter), count>{{filter, static_cast<const T*>(from.data)}, to});
  };
  if (smoothing.passes == 2) return run(star_weights<DoubleStarFilter, T>(smoothing));
  with_filter<T>(smoothing, run);
}

struct Kernels final : SmoothingKernels {
  void copy_unpinned(Executor& exec, const Sweep& sweep, Planes from, Planes to) const override {
    for_each_site<double>(exec, sweep, CopyUnpinned{from, to});
  }
  void smooth(Executor& exec, const Sweep& sweep, const Smoothing& smoothing, int planes, Planes from,
              Planes to) const override {
    if (planes == 1) return smooth_planes<double, 1>(exec, sweep, smoothing, from, to);
    with_scalar(from.scalar,
                [&](auto real) { smooth_planes<decltype(real), 3>(exec, sweep, smoothing, from, to); });
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(SmoothingKernels, Kernels)

}  // namespace semipic
