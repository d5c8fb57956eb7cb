// One cell's share of the moments: the sums of beta q alpha W W', q alpha v W and q W over its particles, or
// of q W W' alone for the scalar mass matrix, and their one flush to the mesh. `Form` sums W W'.
#pragma once

#include <array>

#include "lib/data/fields.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/physics/mover.hpp"
#include "strategies/frames/cpu/form_sums.hpp"
#include "strategies/frames/cpu/interpolant.hpp"
#include "strategies/frames/cpu/pack_reader.hpp"

namespace semipic::cpu {

/// Smaller batches sum their lanes too often, and the terms of larger ones leave the L1 cache.
/// Measured on AMD Zen 4.
inline constexpr int batch_particles = 160;

template <class Isa, int width, class F, class Real>
SEMIPIC_HD void add_block(F* block, const Real* sums) {
  // Blocks lie along x as cells do, so these are what the next cells will add to.
  __builtin_prefetch(block + 2 * width);
  __builtin_prefetch(block + 3 * width - 1);
  constexpr int lanes = Isa::lanes;
  SEMIPIC_UNROLL
  for (int i = 0; i + lanes < width; i += lanes) {
    store(block + i, load<lanes>(block + i) + pack_cast<F>(load<lanes>(sums + i)));
  }
  static_assert(width % lanes == 1);
  block[width - 1] += static_cast<F>(sums[width - 1]);
}

/// `width` is that of a block of the mass matrix: 9, or 1 for the scalar one.
template <class Isa, class Real, class Form, int width>
class CellSums {
 public:
  static constexpr Shape shape = Form::shape;

  explicit CellSums(bool with_current) : with_current_(with_current) {}

  /// Reads up to a batch of particles, and at least one. `e_start` is null unless they are relativistic.
  template <class X, class V>
  [[gnu::noinline]] void add_batch(PackReader<Isa, Real, X, V>& particles,
                                   const Interpolant<Isa, Real, shape>& b_node, Lookahead& ahead,
                                   const Interpolant<Isa, Real, shape>* e_start = nullptr) {
    std::array<typename MassSums::PackTerms, most_packs> mass_terms;
    std::array<typename CurrentSums::PackTerms, most_packs> current_terms;
    int packs = 0;
    with_law<width != 1 && std::is_same_v<V, double>>(e_start != nullptr, [&]<class R>(R) {
      Isa::run([&] {
        for (; packs < most_packs && !particles.done(); ++packs) {
          Source<Reals> p = particles.next();
          // u / beta is also the velocity over beta of the classical particle that deposits alike.
          if constexpr (R::value) {
            p.beta *= Relativity<Reals, Isa>::lightness(
                p.beta * p.velocity_over_beta, p.beta * e_start->at(p.offset), p.beta * b_node.at(p.offset));
          }
          find_terms(p, b_node, mass_terms[packs], current_terms[packs]);
        }
      });
    });
    mass_.add(mass_terms.data(), packs, ahead);
    if (with_current_) current_.add(current_terms.data(), packs, ahead);
  }

  template <class F>
  void flush(const CellNodes<shape>& nodes, const FieldView<F>& mass, const FieldView<F>& current) const {
    Isa::run([=, this] {
      Form::template for_each_block<width>(mass_.data(), [&](Int3 low, Int3 distance, const Real* sums) {
        add_block<Isa, width>(mass.block(kind_of(shape, distance), nodes.index(low)), sums);
      });
      if (with_current_) flush_current(nodes, current);
    });
  }

 private:
  using Reals = Register<Isa, Real>;
  static constexpr int most_packs = batch_particles / lanes_of<Reals>;
  static constexpr int current_planes = charge_plane + 1;
  using MassSums = FormSums<Isa, Reals, Form, width>;
  using CurrentSums = FormSums<Isa, Reals, WeightForm<shape>, current_planes>;

  SEMIPIC_HD void find_terms(const Source<Reals>& p, const Interpolant<Isa, Real, shape>& b_node,
                             typename MassSums::PackTerms& mass,
                             typename CurrentSums::PackTerms& current) const {
    Form::evaluate(p.offset, mass.factors);
    if constexpr (width == 1) {
      mass.coefficients[0] = p.density;
    } else {
      const auto response =
          Mover<Real>::respond(p.beta * p.density, p.velocity_over_beta, p.beta, b_node.at(p.offset));
      SEMIPIC_UNROLL
      for (int entry = 0; entry < width; ++entry) mass.coefficients[entry] = response.tensor.entry[entry];
      if (!with_current_) return;
      const Vec3<Reals> flow = response.vector();
      current.coefficients = {flow.x, flow.y, flow.z, p.density};
      WeightForm<shape>::evaluate(p.offset, current.factors);
    }
  }

  template <class F>
  SEMIPIC_HD void flush_current(const CellNodes<shape>& nodes, const FieldView<F>& current) const {
    for (int node = 0; node < CellNodes<shape>::nodes; ++node) {
      const int index = nodes.index(CellNodes<shape>::node_at(node));
      for (int plane = 0; plane < current_planes; ++plane) {
        current(plane, index) += static_cast<F>(current_.data()[node * current_planes + plane]);
      }
    }
  }

  MassSums mass_;
  CurrentSums current_;
  bool with_current_;
};

}  // namespace semipic::cpu
