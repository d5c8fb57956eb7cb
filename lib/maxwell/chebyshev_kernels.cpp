// The kernels of the Chebyshev preconditioner, which compute in FP32.
#include "lib/maxwell/chebyshev.hpp"
#include "lib/maxwell/for_each_site.hpp"
#include "lib/maxwell/stencils.hpp"

namespace semipic {
namespace {

template <class V>
SEMIPIC_HD V filtered(const Taps<V>& t, float side) {
  return t.centre + side * t.sides;
}

template <class Values>
SEMIPIC_HD Values over_bound(const CheapOperator& p, const Values& values, const Values& mu) {
  return {values.x / p.bound(mu.x), values.y / p.bound(mu.y), values.z / p.bound(mu.z)};
}

struct Begin {
  CheapOperator p;
  ChebyshevStep step;

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    site.write(step.next,
               site.unless_pinned(step.gain * over_bound(p, site.read(step.r), site.read(p.plasma))));
  }
};

struct Step {
  CheapOperator p;
  ChebyshevStep step;
  float scale, side;  ///< W is `scale` times the stencil side, 1, side along each axis

  /// The part of (P - I) z that comes from one component of z.
  template <int c, class Site>
  SEMIPIC_HD typename Site::Values part(const Site& site, typename Site::Value mu) const {
    auto z = taps_zyx(site, static_cast<const float*>(step.z.data) + c * site.mesh.stored());
    auto result = curl_curl_of<c>(z, p.curl);
    result[c] += scale * mu * filtered(filtered(filtered(z, side), side), side);
    return result;
  }

  template <class Site>
  SEMIPIC_HD void operator()(const Site& site) const {
    const auto mu = site.read(p.plasma);
    const auto from_x = part<0>(site, mu.x);
    const auto from_xy = from_x + part<1>(site, mu.y);
    const auto from_xyz = from_xy + part<2>(site, mu.z);
    const auto z = site.read(step.z);
    const auto residual = site.read(step.r) - z - from_xyz;
    const auto change = step.previous.data == nullptr ? z : z - site.read(step.previous);
    site.write(step.next,
               site.unless_pinned(z + step.momentum * change + step.gain * over_bound(p, residual, mu)));
  }
};

struct Kernels final : ChebyshevKernels {
  void begin(Executor& exec, const Sweep& sweep, const CheapOperator& p,
             const ChebyshevStep& step) const override {
    for_each_site<float>(exec, sweep, Begin{p, step});
  }
  void step(Executor& exec, const Sweep& sweep, const CheapOperator& p,
            const ChebyshevStep& step) const override {
    const float centre = (1 + p.shortest_wave) / 2;
    for_each_site<float>(exec, sweep, Step{p, step, centre * centre * centre, (1 - centre) / (2 * centre)});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(ChebyshevKernels, Kernels)

}  // namespace semipic
