// What open faces and an absorbing layer add to the field operator. Its other kernels take an open face for a
// mirror that reverses nothing, and these follow them on the few nodes that need more.
#pragma once

#include "lib/core/box.hpp"
#include "lib/data/profile_sampler.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/cube.hpp"

namespace semipic {
struct CheapOperator;
struct ChebyshevStep;
}  // namespace semipic

namespace semipic::detail {

struct OpenView {
  Mesh mesh;
  Real3 k;  ///< h / (4 dx)
  double admittance;
  NodeList faces, layer;
  const double* damping;  ///< h sigma, for each node of `layer`

  SEMIPIC_HD Point on_face(std::size_t number) const { return {mesh, point_at(faces[number], mesh.nodes)}; }
  SEMIPIC_HD Point in_layer(std::size_t number) const { return {mesh, point_at(layer[number], mesh.nodes)}; }
  SEMIPIC_HD unsigned faces_at(Int3 node) const { return mesh.open_faces_at(node, mesh.nodes); }

  /// 2 h / dx for each of `faces` that a component runs along. Times the admittance, this is h K.
  SEMIPIC_HD Real3 surface(unsigned on_faces) const {
    const Real3 across{(on_faces & 3) != 0 ? 8 * k.x : 0, (on_faces & 12) != 0 ? 8 * k.y : 0,
                       (on_faces & 48) != 0 ? 8 * k.z : 0};
    return {across.y + across.z, across.x + across.z, across.x + across.y};
  }

  /// The entries of C'C that couple E_i to E_j hold a first difference along i and another along j. An even
  /// mirror makes one across a face vanish. In truth the first is one-sided there, and the second sees B end.
  /// This is the weight of either on the node `step` away.
  SEMIPIC_HD static double difference(unsigned on_faces, int axis, int step, bool of_row) {
    const unsigned ends = on_faces >> 2 * axis & 3;
    if (ends == 0) return step;
    const int inward = ends == 1 ? 1 : -1;
    return step == inward ? 2 * inward : step != 0 ? 0 : of_row ? -2 * inward : 2 * inward;
  }
  SEMIPIC_HD static bool couples(unsigned on_faces, int i, int j) {
    return i != j && (on_faces & (3U << 2 * i | 3U << 2 * j)) != 0;
  }
};

class OpenTerms {
 public:
  /// Collective. Throws BadInput where the conductivity is negative or not finite.
  OpenTerms(const Context& context, const Mesh& mesh);

  const OpenView& view() const { return view_; }

  /// Adds them to y = A x. `e` is x with its ghosts filled, or x itself on a lone rank.
  void add(Planes e, Planes y, const int* skip) const;
  /// Adds them to FieldOperator::plasma: the layer as a plasma, and the faces to the magnitudes.
  void lump(Planes plasma) const;
  /// Follows a step of Chebyshev's, whose operator and bound have left the faces out.
  void amend(const CheapOperator& p, const ChebyshevStep& step, const int* skip) const;
  /// For a preconditioner that has taken some open `faces` for conducting walls: gives the components of z
  /// that run along them a value, from their own row alone.
  void complete(unsigned faces, Planes plasma, Planes r, Planes z, const int* skip) const;
  /// The mean of h sigma over each plane of owned nodes across an axis.
  std::vector<float> mean_damping(int axis) const;

 private:
  Executor& exec_;
  Array<int> faces_, layer_;
  Array<double> damping_;
  OpenView view_;
};

struct OpenKernels : KernelTable {
  virtual void add(Executor& exec, const OpenView& open, Planes e, Planes y, const int* skip) const = 0;
  virtual void lump(Executor& exec, const OpenView& open, Planes plasma) const = 0;
  virtual void amend(Executor& exec, const OpenView& open, const CheapOperator& p, const ChebyshevStep& step,
                     const int* skip) const = 0;
  virtual void complete(Executor& exec, const OpenView& open, unsigned faces, Planes plasma, Planes r,
                        Planes z, const int* skip) const = 0;
};

/// Collective: throws BadInput with the first of the ranks' complaints, if any has one.
void refuse_together(const Context& context, const std::string& complaint);

}  // namespace semipic::detail
