#include "lib/maxwell/chebyshev_kernels.hpp"

#include "lib/maxwell/for_each_site.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic {
namespace {

struct Begin {
  CheapOperator p;
  ChebyshevStep step;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      const auto next = step.gain * site.read(step.r, c) / p.bound(site.read(p.plasma, c));
      site.write(step.next, c, site.unless_pinned(c, next));
    }
  }
};

struct Step {
  CheapOperator p;
  ChebyshevStep step;

  /// Adds the columns of P - I that belong to one component of z.
  template <int c, class Site, class Sum>
  SEMIPIC_HD void add_columns(const Site& site, Sum& sum) const {
    const auto t = taps_zyx(site, static_cast<const float*>(step.z.data) + c * site.mesh.stored());
    sum = sum + curl_curl_of<c>(t, p.curl);
    const float w = p.shortest_wave;
    const auto low =
        (t.sum.sum.sum + w * t.sum.sum.second) + w * (t.sum.second.sum + w * t.sum.second.second);
    const auto high =
        (t.second.sum.sum + w * t.second.sum.second) + w * (t.second.second.sum + w * t.second.second.second);
    sum[c] += site.read(p.plasma, c) * ((low + w * high) / 64);
  }

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    Vec3<typename Site::Value> sum;
    add_columns<0>(site, sum);
    add_columns<1>(site, sum);
    add_columns<2>(site, sum);
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      const auto z = site.read(step.z, c);
      const auto change = step.previous.data == nullptr ? z : z - site.read(step.previous, c);
      const auto residual = (site.read(step.r, c) - z - sum[c]) / p.bound(site.read(p.plasma, c));
      site.write(step.next, c, site.unless_pinned(c, z + step.momentum * change + step.gain * residual));
    }
  }
};

struct Implementation final : ChebyshevKernels {
  void begin(Executor& exec, const Sweep& sweep, const CheapOperator& p,
             const ChebyshevStep& step) const override {
    for_each_site<float>(exec, sweep, Begin{p, step});
  }
  void step(Executor& exec, const Sweep& sweep, const CheapOperator& p,
            const ChebyshevStep& step) const override {
    for_each_site<float>(exec, sweep, Step{p, step});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(ChebyshevKernels, Implementation)

}  // namespace semipic
