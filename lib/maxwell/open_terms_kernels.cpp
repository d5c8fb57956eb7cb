// One thread for each node of a face or of the layer.
#include "lib/exec/dispatch.hpp"
#include "lib/exec/for_each.hpp"
#include "lib/maxwell/chebyshev.hpp"
#include "lib/maxwell/cube.hpp"
#include "lib/maxwell/image.hpp"
#include "lib/maxwell/open_terms.hpp"

namespace semipic {
namespace {

using namespace detail;

SEMIPIC_HD bool is_set(const int* skip) { return skip != nullptr && *skip != 0; }

/// The three points around a node along one axis, as parts of an index.
struct Triple {
  int part[3];
  Image image[3];
};

/// What the faces add to the operator's product with `e`.
template <class T>
struct FaceTerms {
  OpenView open;
  Planes e;

  SEMIPIC_HD Triple around(Int3 node, int axis) const {
    const Mesh& mesh = open.mesh;
    const Int3 box = e.with_ghosts ? mesh.extent : mesh.nodes;
    const int stride = axis == 0 ? 1 : axis == 1 ? box.x : box.x * box.y;
    const bool stored = e.with_ghosts && mesh.ghost[axis] > 0;
    Triple points;
    SEMIPIC_UNROLL
    for (int n = 0; n < 3; ++n) {
      const int i = node[axis] + n - 1;
      points.image[n] = stored ? Image{i + mesh.ghost[axis]} : mirrored(mesh, axis).image(i);
      points.part[n] = stride * points.image[n].node;
    }
    return points;
  }

  /// What E_j adds to row i.
  template <int i, int j>
  SEMIPIC_HD double coupling(unsigned faces, const Triple (&points)[3]) const {
    if (!OpenView::couples(faces, i, j)) return 0;
    constexpr int third = 3 - i - j;
    const T* values =
        static_cast<const T*>(e.data) + j * (e.with_ghosts ? open.mesh.stored() : open.mesh.owned());
    double sum = 0;
    SEMIPIC_UNROLL
    for (int n = 0; n < 9; ++n) {
      const int a = n / 3, b = n % 3;
      const double weight =
          OpenView::difference(faces, i, a - 1, true) * OpenView::difference(faces, j, b - 1, false);
      if (weight == 0) continue;
      const T* line = values + points[i].part[a] + points[j].part[b];
      const auto at = [&](int c) {
        return points[third].image[c].template sign<double>(j) * line[points[third].part[c]];
      };
      sum += weight * points[i].image[a].template sign<double>(j) *
             points[j].image[b].template sign<double>(j) * (2 * at(1) + (at(0) + at(2)));
    }
    return open.k[i] * (open.k[j] * sum);
  }

  /// The same sums for a node that lies on one face, across axis n, and has no wall beside it.
  template <int n>
  SEMIPIC_HD Real3 plain_couplings(const Point& point, int inward) const {
    constexpr int a = (n + 1) % 3, b = (n + 2) % 3;
    const Mesh& mesh = open.mesh;
    const Int3 box = e.with_ghosts ? mesh.extent : mesh.nodes, stride{1, box.x, box.x * box.y};
    const auto step = [&](int axis, int by) {
      const int next = point.node[axis] + by, count = mesh.nodes[axis];
      return stride[axis] * (mesh.ghost[axis] == 0 && (next < 0 || next == count) ? by - by * count : by);
    };
    const int along_a[2] = {step(a, -1), step(a, 1)}, along_b[2] = {step(b, -1), step(b, 1)};
    // Of two layers, the inner one plus `sign` times the face's: its rise along one axis, averaged along
    // another.
    const auto rise = [&](int component, T sign, const int(&along)[2], const int(&across)[2]) {
      const T* values = static_cast<const T*>(e.data) + component * product(box) + point.index(e.with_ghosts);
      const auto at = [&](int i) { return values[i + inward * stride[n]] + sign * values[i]; };
      const auto line = [&](int i) { return at(i + along[1]) - at(i + along[0]); };
      return 2.0 * inward * (2 * line(0) + (line(across[0]) + line(across[1])));
    };
    const Real3 k = open.k;
    Real3 sums;
    sums[n] = k[n] * (k[a] * rise(a, -1, along_a, along_b) + k[b] * rise(b, -1, along_b, along_a));
    sums[a] = k[a] * (k[n] * rise(n, 1, along_a, along_b));
    sums[b] = k[b] * (k[n] * rise(n, 1, along_b, along_a));
    return sums;
  }

  SEMIPIC_HD Real3 couplings(const Point& point, unsigned faces) const {
    const Mesh& mesh = open.mesh;
    const auto is_clear = [&](int axis) {
      const int i = point.node[axis];
      return e.with_ghosts || mesh.ghost[axis] == 0 || (i > 1 && i < mesh.nodes[axis] - 2);
    };
    const int inward = (faces & 0b010101) != 0 ? 1 : -1;
    if ((faces & ~0b11U) == 0 && mesh.nodes.x > 2 && is_clear(1) && is_clear(2))
      return plain_couplings<0>(point, inward);
    if ((faces & ~0b1100U) == 0 && mesh.nodes.y > 2 && is_clear(0) && is_clear(2))
      return plain_couplings<1>(point, inward);
    if ((faces & ~0b110000U) == 0 && mesh.nodes.z > 2 && is_clear(0) && is_clear(1))
      return plain_couplings<2>(point, inward);
    const Triple points[3] = {around(point.node, 0), around(point.node, 1), around(point.node, 2)};
    return {coupling<0, 1>(faces, points) + coupling<0, 2>(faces, points),
            coupling<1, 0>(faces, points) + coupling<1, 2>(faces, points),
            coupling<2, 0>(faces, points) + coupling<2, 1>(faces, points)};
  }

  SEMIPIC_HD Real3 operator()(const Point& point) const {
    const unsigned faces = open.faces_at(point.node);
    const Real3 curls = couplings(point, faces);
    return point.unless_pinned(curls + each_times(open.surface(faces), open.admittance * point.read(e)));
  }
};

template <class T>
struct AddOnFace {
  FaceTerms<T> terms;
  Planes y;
  const int* skip;

  SEMIPIC_HD void operator()(std::size_t number) const {
    if (is_set(skip)) return;
    const Point point = terms.open.on_face(number);
    point.write(y, point.read(y) + terms(point));
  }
};

struct AmendStep {
  FaceTerms<float> terms;  ///< of the step's z
  CheapOperator p;
  ChebyshevStep step;
  const int* skip;

  SEMIPIC_HD void operator()(std::size_t number) const {
    if (is_set(skip)) return;
    const OpenView& open = terms.open;
    const Point point = open.on_face(number);
    const auto read = [&](Planes planes) { return planes.data != nullptr ? point.read(planes) : Real3{}; };
    const Real3 z = read(step.z), coasting = z + double{step.momentum} * (z - read(step.previous));
    const Real3 missed = step.z.data != nullptr ? terms(point) : Real3{};
    const unsigned faces = open.faces_at(point.node);
    const Real3 mu = point.read(p.plasma), leaving = open.admittance * open.surface(faces);
    // Where open faces meet, C'C has modes of up to twice the largest eigenvalue that it has elsewhere.
    const double at_edge = (faces & (faces - 1)) != 0 ? p.curl_curl_norm : 0;
    Real3 next = point.read(step.next);
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      const double bound = p.bound(mu[c]);
      next[c] = coasting[c] +
                ((next[c] - coasting[c]) * bound - step.gain * missed[c]) / (bound + leaving[c] + at_edge);
    }
    point.write(step.next, next);
  }
};

struct AddInLayer {
  OpenView open;
  Planes e, y;
  const int* skip;

  SEMIPIC_HD void operator()(std::size_t number) const {
    if (is_set(skip)) return;
    const Point point = open.in_layer(number);
    point.write(y, point.read(y) + point.unless_pinned(open.damping[number] * point.read(e)));
  }
};

struct LumpLayer {
  OpenView open;
  float* plasma;

  SEMIPIC_HD void operator()(std::size_t number) const {
    for (int plane = 0; plane < 4; ++plane)
      plasma[plane * open.mesh.owned() + open.layer[number]] += static_cast<float>(open.damping[number]);
  }
};

struct LumpFace {
  OpenView open;
  float* magnitude;

  SEMIPIC_HD void operator()(std::size_t number) const {
    const Real3 surface = open.surface(open.faces_at(open.on_face(number).node));
    magnitude[open.faces[number]] +=
        static_cast<float>(open.admittance * fmax(surface.x, fmax(surface.y, surface.z)));
  }
};

/// The divisor is half of the row's own entry but for K, since its neighbours follow it in part.
struct Complete {
  OpenView open;
  unsigned faces;
  Planes plasma, r, z;
  const int* skip;

  SEMIPIC_HD void operator()(std::size_t number) const {
    if (is_set(skip)) return;
    const Point point = open.on_face(number);
    const Real3 surface = open.surface(open.faces_at(point.node) & faces);
    const Real3 mu = point.read(plasma), residual = point.read(r);
    Real3 result = point.read(z);
    SEMIPIC_UNROLL
    for (int c = 0; c < 3; ++c) {
      if (surface[c] != 0)
        result[c] = residual[c] / (1 + mu[c] / 2 + surface[c] * (open.admittance + surface[c] / 4));
    }
    point.write(z, point.unless_pinned(result));
  }
};

struct Kernels final : OpenKernels {
  void add(Executor& exec, const OpenView& open, Planes e, Planes y, const int* skip) const override {
    with_scalar(e.scalar, [&]<class T>(T) {
      for_each(exec, open.faces.size, AddOnFace<T>{{open, e}, y, skip});
    });
    for_each(exec, open.layer.size, AddInLayer{open, e, y, skip});
  }
  void lump(Executor& exec, const OpenView& open, Planes plasma) const override {
    auto* planes = static_cast<float*>(plasma.data);
    for_each(exec, open.layer.size, LumpLayer{open, planes});
    for_each(exec, open.faces.size, LumpFace{open, planes + 3 * open.mesh.owned()});
  }
  void amend(Executor& exec, const OpenView& open, const CheapOperator& p, const ChebyshevStep& step,
             const int* skip) const override {
    for_each(exec, open.faces.size, AmendStep{{open, step.z}, p, step, skip});
  }
  void complete(Executor& exec, const OpenView& open, unsigned faces, Planes plasma, Planes r, Planes z,
                const int* skip) const override {
    for_each(exec, open.faces.size, Complete{open, faces, plasma, r, z, skip});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(detail::OpenKernels, Kernels)

}  // namespace semipic
