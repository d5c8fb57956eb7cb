// The small matrix product at the heart of the CPU deposits: over a cell's particles, the sum of each
// function of a form times each of `width` coefficients. Lanes are particles, and a block of the sums stays
// in registers.
//
// A form is a set of functions of a particle's offset, each the product of two of a few factors:
//
//   Form::factors, Form::evaluate(offset, factors)   how many factors there are, and their values
//   Form::products, Form::factors_of(product)        how many functions, and the two factors of each
//
// A form of the mass matrix also turns the sums of its functions over a cell into those of W W':
//
//   Form::for_each_block<width>(sums, add)           calls add(low node, distance, `width` sums)
#pragma once

#include <algorithm>
#include <array>

#include "lib/core/vec3.hpp"
#include "lib/physics/shape.hpp"
#include "strategies/frames/cpu/instruction_set.hpp"
#include "strategies/frames/cpu/lookahead.hpp"

namespace semipic::cpu {

struct FactorPair {
  int left, right;
};

/// Every f_i(x) f_j(y) f_k(z), with i fastest, of the functions f that `Basis` has along one axis.
template <class Basis>
struct SeparableForm {
  static constexpr int side = Basis::size;
  static constexpr int factors = side * side + side;
  static constexpr int products = side * side * side;

  static constexpr FactorPair factors_of(int product) { return {product % side, side + product / side}; }

  template <class P>
  SEMIPIC_HD static void evaluate(const Vec3<P>& offset, std::array<P, factors>& values) {
    const std::array<P, side> x = Basis::at(offset.x);
    const std::array<P, side> y = Basis::at(offset.y);
    const std::array<P, side> z = Basis::at(offset.z);
    SEMIPIC_UNROLL
    for (int i = 0; i < side; ++i) values[i] = x[i];
    SEMIPIC_UNROLL
    for (int jk = 0; jk < side * side; ++jk) values[side + jk] = y[jk % side] * z[jk / side];
  }
};

template <Shape shape>
struct WeightBasis {
  static constexpr int size = support_of(shape);

  template <class P>
  SEMIPIC_HD static std::array<P, size> at(const P& s) {
    std::array<P, size> weights;
    SEMIPIC_UNROLL
    for (int node = 0; node < size; ++node) weights[node] = weight<shape>(node, s);
    return weights;
  }
};

/// The weights W on the nodes of the support.
template <Shape shape>
using WeightForm = SeparableForm<WeightBasis<shape>>;

/// What one pack of particles contributes.
template <class P, class Form, int width>
struct alignas(sizeof(P)) Terms {
  std::array<P, width> coefficients;
  std::array<P, Form::factors> factors;
};

template <class Isa, class P, class Form, int width>
class FormSums {
 public:
  using Real = LaneOf<P>;
  using PackTerms = Terms<P, Form, width>;

  /// The arithmetic hides the fetching of as many particles.
  void add(const PackTerms* terms, int packs, Lookahead& ahead) {
    Isa::run([=, this, &ahead] {
      for (int block = 0; block < blocks; ++block) {
        ahead.advance(packs * lanes_of<P> / blocks);
        keep(block * rows, lane_sums(block_sums(block * rows, terms, packs)));
      }
    });
    started_ = true;
  }

  /// [product][coefficient], after at least one `add`.
  const Real* data() const { return sums_.data(); }

 private:
  static constexpr int divide_up(int a, int b) { return (a + b - 1) / b; }

  /// Each row of a block takes two address registers.
  static constexpr int most_rows = std::min(Isa::accumulators / width, 6);
  static constexpr int blocks = divide_up(Form::products, most_rows);
  static constexpr int rows = divide_up(Form::products, blocks);
  static constexpr int padded_size = blocks * rows * width + lanes_of<P>;

  /// The last block is filled up with repeats, whose sums are not used.
  static constexpr auto factor_pairs = [] {
    std::array<FactorPair, blocks * rows> pairs{};
    for (int row = 0; row < blocks * rows; ++row)
      pairs[row] = Form::factors_of(std::min(row, Form::products - 1));
    return pairs;
  }();

  SEMIPIC_HD static std::array<P, rows * width> block_sums(int first_row, const PackTerms* terms, int packs) {
    std::array<P, rows * width> partial;
    SEMIPIC_UNROLL
    for (int i = 0; i < rows * width; ++i) partial[i] = P{};
    for (const PackTerms* pack = terms; pack != terms + packs; ++pack) {
      std::array<P, rows> products;
      SEMIPIC_UNROLL
      for (int row = 0; row < rows; ++row) {
        const FactorPair pair = factor_pairs[first_row + row];
        products[row] = pack->factors[pair.left] * pack->factors[pair.right];
      }
      SEMIPIC_UNROLL
      for (int column = 0; column < width; ++column) {
        P coefficient = pack->coefficients[column];
        Isa::hold(coefficient);
        SEMIPIC_UNROLL
        for (int row = 0; row < rows; ++row) partial[row * width + column] += products[row] * coefficient;
      }
    }
    return partial;
  }

  /// The last pack reaches into the next block's sums, with zeros.
  template <std::size_t count>
  SEMIPIC_HD void keep(int first_row, const std::array<P, count>& totals) {
    SEMIPIC_UNROLL
    for (std::size_t i = 0; i < count; ++i) {
      Real* to = &sums_[first_row * width + i * lanes_of<P>];
      store(to, started_ ? load<lanes_of<P>>(to) + totals[i] : totals[i]);
    }
  }

  alignas(pack_alignment) std::array<Real, padded_size> sums_;
  bool started_ = false;
};

}  // namespace semipic::cpu
