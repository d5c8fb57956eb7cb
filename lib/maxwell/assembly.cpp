// The field operator as a sparse matrix, for the preconditioners of solver libraries.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/core/box.hpp"
#include "lib/exec/dispatch.hpp"
#include "lib/maxwell/coefficients.hpp"
#include "lib/maxwell/image.hpp"
#include "lib/maxwell/operator.hpp"
#include "lib/maxwell/sweeper.hpp"

namespace semipic {
namespace {

/// The entry of h^2 C'C that couples E_j at a neighbour, `step` away, to E_i.
double curl_curl_entry(const Mesh& mesh, Real3 k, Int3 step, int i, int j) {
  Real3 sum, second, first;  // the three-point stencils of stencils.hpp
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(step[axis]) > 1) return 0;
    const bool flat = mesh.reach[axis] == 0;
    sum[axis] = flat ? 4 : 2 - std::abs(step[axis]);
    second[axis] = flat ? 0 : 2 - 3 * std::abs(step[axis]);
    first[axis] = step[axis];
  }
  if (i != j) return k[i] * k[j] * first[i] * first[j] * sum[3 - i - j];
  const int a = (i + 1) % 3;
  const int b = (i + 2) % 3;
  return sum[i] * (k[a] * k[a] * second[a] * sum[b] + k[b] * k[b] * second[b] * sum[a]);
}

std::int64_t first_unknown(const Communicator& communicator, const Mesh& mesh) {
  return static_cast<std::int64_t>(communicator.starts(3 * mesh.owned())[communicator.rank()]);
}

/// For each stored value of E, 1 + the number of the unknown that it copies; negative for an odd image, and 0
/// where it is pinned. The halo exchange works this out, by being handed the numbers as a field.
std::vector<double> signed_numbers(const Context& context, const Mesh& mesh, std::int64_t first) {
  Executor& exec = context.exec();
  std::vector<double> numbers(3 * mesh.owned());
  std::iota(numbers.begin(), numbers.end(), static_cast<double>(first + 1));
  const Array<double> owned(exec, numbers);
  Field field(exec, context.layout(), Location::node, Scalar::f64, 3);
  kernels<SmoothingKernels>(exec).copy_unpinned(exec, {mesh}, {owned.data()}, planes_of(field));
  context.halo().copy(field, Parity::electric);
  numbers.resize(3 * mesh.stored());
  exec.download(numbers.data(), field.bytes().data(), field.bytes().bytes());
  return numbers;
}

/// What an open face adds to it.
double face_entry(const detail::OpenView& open, Int3 node, Int3 step, int i, int j) {
  using detail::OpenView;
  const unsigned faces = open.faces_at(node);
  const int third = (3 - i - j) % 3;
  if (!OpenView::couples(faces, i, j) || std::max({std::abs(step.x), std::abs(step.y), std::abs(step.z)}) > 1)
    return 0;
  return open.k[i] * open.k[j] * OpenView::difference(faces, i, step[i], true) *
         OpenView::difference(faces, j, step[j], false) *
         (open.mesh.reach[third] == 0 ? 4 : 2 - std::abs(step[third]));
}

/// h sigma at each owned node; empty without a layer.
std::vector<double> dampings(const Context& context) {
  const Problem& problem = context.problem();
  std::vector<double> values;
  if (!problem.has_layer()) return values;
  for_each_point_by_row(context.layout().nodes, [&](Int3 node) {
    const Real3 position =
        detail::each_times(vec_cast<double>(context.layout().first + node), problem.grid.spacing());
    values.push_back(problem.theta * problem.dt * problem.outside.conductivity(position));
  });
  return values;
}

class Assembler {
 public:
  Assembler(const Context& context, const Mesh& mesh, const PackedMass& mass)
      : layout_(context.layout()),
        mesh_(mesh),
        mass_(mass),
        coefficients_(coefficients_of(context.problem())),
        open_{mesh, coefficients_.curl, context.problem().outside.admittance},
        damping_(dampings(context)),
        first_(first_unknown(context.communicator(), mesh)),
        numbers_(signed_numbers(context, mesh, first_)) {
    std::size_t rows = static_cast<std::size_t>(mass.extent.y) * mass.extent.z;
    if (mass.places != nullptr) {
      places_.resize(rows);
      context.exec().download(places_.data(), mass.places, rows * sizeof(int));
      mass_.places = places_.data();
      rows = std::ranges::max(places_) + 1;
    }
    with_scalar(mass.scalar, [&]<class M>(M) {
      const bool packed = mass.order != PackedMass::Order::as_deposited;
      std::vector<M> values(packed ? rows * mass.row_size() : layout_.size() * mass.kinds() * block_entries);
      context.exec().download(values.data(), mass.data, values.size() * sizeof(M));
      mass_values_.assign(values.begin(), values.end());
    });
  }

  SparseRows rows() {
    SparseRows matrix{{0}, {}, {}};
    for (int i = 0; i < 3; ++i) {
      for_each_point_by_row(mesh_.nodes, [&](Int3 node) { add_row(node, i, matrix); });
    }
    return matrix;
  }

 private:
  double number_at(Int3 node, int component) const {
    return numbers_[component * mesh_.stored() + layout_.index(node)];
  }

  void add_row(Int3 node, int i, SparseRows& matrix) {
    entries_.assign(1, {first_ + std::ssize(matrix.starts) - 1, 1.0});
    if (number_at(node, i) != 0) {
      entries_[0].second += open_.admittance * open_.surface(open_.faces_at(node))[i] +
                            (damping_.empty() ? 0 : damping_[(matrix.starts.size() - 1) % mesh_.owned()]);
      for (int j = 0; j < 3; ++j) add_couplings(node, i, j);
    }
    std::sort(entries_.begin(), entries_.end());
    for (std::size_t n = 0; n < entries_.size(); ++n) {
      if (n == 0 || entries_[n].first != entries_[n - 1].first) {
        matrix.columns.push_back(entries_[n].first);
        matrix.values.push_back(0);
      }
      matrix.values.back() += entries_[n].second;  // images and aliases of one unknown add up
    }
    matrix.starts.push_back(std::ssize(matrix.columns));
  }

  void add_couplings(Int3 node, int i, int j) {
    for_each_point(Int3{} - mesh_.reach, mesh_.reach + Int3{1, 1, 1}, [&](Int3 step) {
      const double number = number_at(node + step, j);
      if (number == 0) return;
      const double value = curl_curl_entry(mesh_, coefficients_.curl, step, i, j) +
                           face_entry(open_, node, step, i, j) +
                           coefficients_.plasma * mass_entry(node, step, 3 * i + j);
      entries_.emplace_back(std::llround(std::abs(number)) - 1, number > 0 ? value : -value);
    });
  }

  double mass_entry(Int3 node, Int3 step, int entry) const {
    const Int3 low = node + Int3{std::min(step.x, 0), std::min(step.y, 0), std::min(step.z, 0)};
    const Int3 distance{std::abs(step.x), std::abs(step.y), std::abs(step.z)};
    return mass_values_[mass_.block(low, distance)[entry]];
  }

  Layout layout_;
  Mesh mesh_;
  PackedMass mass_;
  Coefficients coefficients_;
  detail::OpenView open_;
  std::vector<double> damping_;
  std::int64_t first_;
  std::vector<double> numbers_;
  std::vector<int> places_;
  std::vector<double> mass_values_;
  std::vector<std::pair<std::int64_t, double>> entries_;  ///< of the row being built
};

}  // namespace

SparseRows assemble_operator(const Context& context, const Mesh& mesh, const PackedMass& mass) {
  return Assembler(context, mesh, mass).rows();
}

}  // namespace semipic
