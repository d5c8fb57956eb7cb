#include "lib/core/box.hpp"
#include "lib/data/profile_sampler.hpp"
#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

struct SampleNode {
  ProfileCode profile;
  Int3 first, extent;
  Real3 spacing;
  detail::NodeList nodes;
  double time;
  double* values;

  SEMIPIC_HD void operator()(std::size_t i) const {
    const Int3 node = first + point_at(nodes[i], extent);
    values[i] = profile({node.x * spacing.x, node.y * spacing.y, node.z * spacing.z}, time);
  }
};

struct Kernels final : detail::ProfileKernels {
  void sample(Executor& exec, ProfileCode profile, const Layout& layout, Real3 spacing,
              detail::NodeList nodes, double time, double* values) const override {
    for_each(exec, nodes.size, SampleNode{profile, layout.first, layout.nodes, spacing, nodes, time, values});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::ProfileKernels, Kernels)

}  // namespace semipic
