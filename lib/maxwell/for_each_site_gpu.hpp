// The loop of for_each_site.hpp on a GPU: a thread for each node.
#pragma once

#include "lib/exec/for_each.hpp"
#include "lib/maxwell/site.hpp"

namespace semipic {
inline namespace gpu_side {

template <class T, class Kernel>
struct AtSite {
  Sweep sweep;
  Kernel kernel;

  SEMIPIC_HD void operator()(Int3 node) const {
    if (sweep.skip != nullptr && *sweep.skip != 0) return;
    const NodeSite<OneLane<T>> site{sweep.mesh, node};
    if (site.belongs_to(sweep.part) && sweep.box.holds(node)) kernel(site);
  }
};

template <class T, class Kernel>
void for_each_site(Executor& exec, const Sweep& sweep, const Kernel& kernel) {
  for_each(exec, sweep.mesh.nodes, AtSite<T, Kernel>{sweep, kernel});
}

}  // namespace gpu_side
}  // namespace semipic
