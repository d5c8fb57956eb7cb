// The sources of the field equation that lie outside the plasma: the fields beyond open faces, an antenna,
// and the initial E that a layer draws the field back to. It also books the energy that they give and take.
#pragma once

#include "lib/core/ledger.hpp"
#include "lib/maxwell/open_terms.hpp"

namespace semipic::detail {

/// One step's sources, at n + theta. Three planes follow each other in each array.
struct DriveView {
  OpenView open;
  double plasma;  ///< 4 pi h
  Planes e_initial, b_initial;
  const double *e_outside, *b_outside;  ///< by node of `open.faces`; null for the initial fields
  double* antenna;                      ///< by owned node; null if there is none
};

/// Three profiles, sampled together.
class VectorSampler {
 public:
  VectorSampler() = default;
  VectorSampler(const Context& context, const Profiles& profiles, NodeList nodes);

  /// Null if it has no profiles.
  double* at(double time);
  std::string trouble() const;

 private:
  std::vector<ProfileSampler> samplers_;
  NodeList nodes_;
  Array<double> values_;
};

class Drive {
 public:
  Drive(const Context& context, const Mesh& mesh, const OpenTerms* open);

  /// Adds the sources of the step from `step` to the right-hand side.
  void add_to(Planes rhs, const Fields& fields, std::int64_t step);
  /// Collective. Throws BadInput if one of them was not finite.
  void check() const;
  /// After the solve: this rank's share of the accounts `poynting`, `antenna` and `layer`.
  Ledger booked(const Fields& fields);
  /// After the solve: adds the charge that the antenna and the layer have moved to Fields::held_charge.
  void move_charge(Fields& fields, Field& scratch) const;

 private:
  const Context& context_;
  DriveView view_;
  VectorSampler e_outside_, b_outside_, antenna_;
  Array<double> sums_;
};

struct DriveKernels : KernelTable {
  enum Sum { through_faces, in_layer, by_antenna, sums };

  virtual void add(Executor& exec, const DriveView& drive, const Field& b, Planes rhs) const = 0;
  /// Each is the product of E(n + theta) with what the term adds to E in the time h, by volume in cells.
  virtual void sum_work(Executor& exec, const DriveView& drive, Planes e_theta, double* sums) const = 0;
  /// Writes 4 pi h times the current of the antenna and the layer to the owned nodes.
  virtual void current(Executor& exec, const DriveView& drive, Planes e_theta, Planes current) const = 0;
  /// Takes the divergence of `current` from `charge`, for k = 1 / (4 dx) times any factor.
  virtual void drain(Executor& exec, const Mesh& mesh, Real3 k, const Field& current,
                     Field& charge) const = 0;
};

}  // namespace semipic::detail
