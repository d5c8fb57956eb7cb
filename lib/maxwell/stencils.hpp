// The constant 27-point stencils, as products of three-point ones: the curl of the curl (TPIC Eq. 10, twice)
// and the smoothing filters (Eqs. 14 and 15).
#pragma once

#include "lib/maxwell/site.hpp"

namespace semipic {

/// The three-point stencils along one axis. They nest, and the compiler drops the products that nobody reads.
template <class V>
struct Taps {
  V sum;     ///< 1, 2, 1
  V second;  ///< -1, 2, -1
  V first;   ///< -1, 0, 1
};

template <class V>
SEMIPIC_HD Taps<V> operator+(const Taps<V>& a, const Taps<V>& b) {
  return {a.sum + b.sum, a.second + b.second, a.first + b.first};
}
template <class V>
SEMIPIC_HD Taps<V> operator-(const Taps<V>& a, const Taps<V>& b) {
  return {a.sum - b.sum, a.second - b.second, a.first - b.first};
}

template <class V>
SEMIPIC_HD Taps<V> taps(const V& below, const V& centre, const V& above) {
  const V twice = centre + centre;
  const V sides = below + above;
  return {twice + sides, twice - sides, above - below};
}

template <class Site, class T>
SEMIPIC_HD auto taps_x(const Site& site, const T* plane, int dy, int dz) {
  return taps(site.template at<-1>(plane, dy, dz), site.template at<0>(plane, dy, dz),
              site.template at<1>(plane, dy, dz));
}

template <class Site, class T>
SEMIPIC_HD auto taps_yx(const Site& site, const T* plane, int dz) {
  const auto centre = taps_x(site, plane, 0, dz);
  if (site.mesh.reach.y == 0) return taps(centre, centre, centre);
  return taps(taps_x(site, plane, -1, dz), centre, taps_x(site, plane, 1, dz));
}

/// Read as result.<along z>.<along y>.<along x>.
template <class Site, class T>
SEMIPIC_HD auto taps_zyx(const Site& site, const T* plane) {
  const auto centre = taps_yx(site, plane, 0);
  if (site.mesh.reach.z == 0) return taps(centre, centre, centre);
  return taps(taps_yx(site, plane, -1), centre, taps_yx(site, plane, 1));
}

/// The part of h^2 C'C E that comes from one component of E, given that component's taps and k = h / (4 dx).
/// The two factors k are applied one after the other, as the two curls of a step apply them: a rounded k^2
/// would err in the same direction at every step, and the energy would drift.
template <int component, class V, class T>
SEMIPIC_HD Vec3<V> curl_curl_of(const Taps<Taps<Taps<V>>>& e, Vec3<T> k) {
  const V xx = k.x * (k.x * e.sum.sum.second);
  const V yy = k.y * (k.y * e.sum.second.sum);
  const V zz = k.z * (k.z * e.second.sum.sum);
  const V xy = k.x * (k.y * e.sum.first.first);
  const V xz = k.x * (k.z * e.first.sum.first);
  const V yz = k.y * (k.z * e.first.first.sum);
  if constexpr (component == 0) return {yy + zz, xy, xz};
  if constexpr (component == 1) return {xy, xx + zz, yz};
  return {xz, yz, xx + yy};
}

template <class Site, class T>
SEMIPIC_HD auto curl_curl(const Site& site, const T* e, Vec3<T> k) {
  const std::size_t plane = site.mesh.stored();
  const auto from_x = curl_curl_of<0>(taps_zyx(site, e), k);
  const auto from_xy = from_x + curl_curl_of<1>(taps_zyx(site, e + plane), k);
  return from_xy + curl_curl_of<2>(taps_zyx(site, e + 2 * plane), k);
}

/// One pass of the filter.
template <class T>
struct Filter {
  bool binomial;
  T centre, side;  ///< weights of the 7-point filter

  explicit Filter(const Smoothing& smoothing)
      : binomial(smoothing.stencil == 27),
        centre(static_cast<T>(smoothing.alpha)),
        side(static_cast<T>((1 - smoothing.alpha) / 6)) {}

  /// Opposite neighbours are added first, so that an odd quantity stays exactly zero on a wall.
  template <class Site>
  SEMIPIC_HD typename Site::Value operator()(const Site& site, const T* plane) const {
    if (binomial) return T{1} / 64 * taps_zyx(site, plane).sum.sum.sum;
    const auto along_x = site.template at<-1>(plane, 0, 0) + site.template at<1>(plane, 0, 0);
    const auto along_y = site.template at<0>(plane, -1, 0) + site.template at<0>(plane, 1, 0);
    const auto along_z = site.template at<0>(plane, 0, -1) + site.template at<0>(plane, 0, 1);
    return centre * site.template at<0>(plane, 0, 0) + side * (along_x + along_y + along_z);
  }
};

}  // namespace semipic
