// The constant 27-point stencils, as products of three-point ones: the curl of the curl (TPIC Eq. 10, twice)
// and the smoothing filters (Eqs. 14 and 15).
#pragma once

#include "lib/maxwell/site.hpp"

namespace semipic {

/// Three neighbours along one axis. Taps nest, and the compiler drops the parts that nobody reads.
template <class V>
struct Taps {
  V centre;
  V sides;  ///< above + below
  V rise;   ///< above - below
};

template <class V>
SEMIPIC_HD Taps<V> operator+(const Taps<V>& a, const Taps<V>& b) {
  return {a.centre + b.centre, a.sides + b.sides, a.rise + b.rise};
}
template <class V>
SEMIPIC_HD Taps<V> operator-(const Taps<V>& a, const Taps<V>& b) {
  return {a.centre - b.centre, a.sides - b.sides, a.rise - b.rise};
}
template <class T, class V>
SEMIPIC_HD Taps<V> operator*(T scale, const Taps<V>& a) {
  return {scale * a.centre, scale * a.sides, scale * a.rise};
}

/// A product, unlike a sum, fuses with the addition that follows.
template <class V>
SEMIPIC_HD V twice(const V& value) {
  return 2 * value;
}
template <class V>
SEMIPIC_HD Taps<V> twice(const Taps<V>& t) {
  return {twice(t.centre), twice(t.sides), twice(t.rise)};
}

template <class V>
SEMIPIC_HD Taps<V> taps(const V& below, const V& centre, const V& above) {
  return {centre, above + below, above - below};
}

/// The stencils 1, 2, 1 and -1, 2, -1, along the outermost axis.
template <class V>
SEMIPIC_HD V binomial(const Taps<V>& t) {
  return twice(t.centre) + t.sides;
}
template <class V>
SEMIPIC_HD V second(const Taps<V>& t) {
  return twice(t.centre) - t.sides;
}

template <class Site, class T>
SEMIPIC_HD auto taps_x(const Site& site, const T* plane, int dy, int dz) {
  const T* row = plane + site.row(dy, dz);
  return taps(site.template at<-1>(row), site.template at<0>(row), site.template at<1>(row));
}

// Nested taps are not declared const, since GCC would then keep them in memory.
template <class Site, class T>
SEMIPIC_HD auto taps_yx(const Site& site, const T* plane, int dz) {
  auto centre = taps_x(site, plane, 0, dz);
  if (site.mesh.reach.y == 0) return taps(centre, centre, centre);
  return taps(taps_x(site, plane, -1, dz), centre, taps_x(site, plane, 1, dz));
}

/// The outermost axis is z, and the innermost x.
template <class Site, class T>
SEMIPIC_HD auto taps_zyx(const Site& site, const T* plane) {
  auto centre = taps_yx(site, plane, 0);
  if (site.mesh.reach.z == 0) return taps(centre, centre, centre);
  return taps(taps_yx(site, plane, -1), centre, taps_yx(site, plane, 1));
}

/// The part of h^2 C'C E that comes from one component of E, given that component's taps and k = h / (4 dx).
/// The two factors k are applied one after the other, as the two curls of a step apply them: a rounded k^2
/// would err in the same direction at every step, and the energy would drift.
template <int component, class V, class T>
SEMIPIC_HD Vec3<V> curl_curl_of(const Taps<Taps<Taps<V>>>& e, Vec3<T> k) {
  const V xx = k.x * (k.x * second(binomial(binomial(e))));
  const V yy = k.y * (k.y * binomial(second(binomial(e))));
  const V zz = k.z * (k.z * binomial(binomial(second(e))));
  const V xy = k.x * (k.y * binomial(e).rise.rise);
  const V xz = k.x * (k.z * binomial(e.rise).rise);
  const V yz = k.y * (k.z * binomial(e.rise.rise));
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

/// One pass of the 27-point filter.
struct BinomialFilter {
  template <class Site, class T>
  SEMIPIC_HD typename Site::Value operator()(const Site& site, const T* plane) const {
    return T{1} / 64 * binomial(binomial(binomial(taps_zyx(site, plane))));
  }
};

/// Of two opposite neighbours with the same x.
template <class Site, class T>
SEMIPIC_HD typename Site::Value pair_sum(const Site& site, const T* plane, int dy, int dz) {
  return site.template at<0>(plane + site.row(dy, dz)) + site.template at<0>(plane + site.row(-dy, -dz));
}

/// One pass of the 7-point filter. Opposite neighbours are added first, so that an odd quantity stays exactly
/// zero on a wall.
template <class T>
struct StarFilter {
  T centre, side;

  template <class Site>
  SEMIPIC_HD typename Site::Value operator()(const Site& site, const T* plane) const {
    const T* row = plane + site.row(0, 0);
    const auto along_x = site.template at<-1>(row) + site.template at<1>(row);
    const auto along_y = pair_sum(site, plane, 1, 0);
    const auto along_z = pair_sum(site, plane, 0, 1);
    return centre * site.template at<0>(row) + side * (along_x + along_y + along_z);
  }
};

/// Two passes of it at once, over 25 points.
/// It needs two layers of ghosts or none, and an x axis that is not flat.
template <class T>
struct DoubleStarFilter {
  T centre, side;

  template <class Site>
  SEMIPIC_HD typename Site::Value operator()(const Site& site, const T* plane) const {
    const int y = site.mesh.reach.y > 0 ? 1 : 0;
    const int z = site.mesh.reach.z > 0 ? 1 : 0;

    const T* row = plane + site.row(0, 0);
    const auto own = taps_x(site, plane, 0, 0);
    const auto beside = (taps_x(site, plane, -y, 0) + taps_x(site, plane, y, 0)) +
                        (taps_x(site, plane, 0, -z) + taps_x(site, plane, 0, z));
    const auto faces = own.sides + beside.centre;
    const auto edges = beside.sides + (pair_sum(site, plane, y, z) + pair_sum(site, plane, -y, z));
    const auto far_x = site.template at<-2>(row) + site.template at<2>(row);
    const auto far = far_x + pair_sum(site, plane, 2 * y, 0) + pair_sum(site, plane, 0, 2 * z);
    const auto faces_of_faces = T{6} * own.centre + T{2} * edges + far;
    return centre * (centre * own.centre + 2 * side * faces) + side * (side * faces_of_faces);
  }
};

template <template <class> class Filter, class T>
Filter<T> star_weights(const Smoothing& smoothing) {
  return {static_cast<T>(smoothing.alpha), static_cast<T>((1 - smoothing.alpha) / 6)};
}

/// Calls `body(filter)`, for one pass.
template <class T, class Body>
void with_filter(const Smoothing& smoothing, const Body& body) {
  if (smoothing.stencil == 27) return body(BinomialFilter{});
  body(star_weights<StarFilter, T>(smoothing));
}

/// A filter applied to the first `count` components of a field.
template <class T, class Filter, int count = 3>
struct Filtered {
  Filter filter;
  const T* field;

  template <class Site>
  SEMIPIC_HD typename Site::Values operator()(const Site& site) const {
    typename Site::Values result;
    SEMIPIC_UNROLL
    for (int c = 0; c < count; ++c) result[c] = filter(site, field + c * site.mesh.stored());
    return result;
  }
};

}  // namespace semipic
