// `deposit=serial`: one thread walks the bins and adds each particle's share directly. CIC, FP64, CPU.
#pragma once

#include <semipic/strategy.hpp>

namespace semipic {

class SerialDeposit final : public Deposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    const BinGrid& grid = particles.grid();
    const auto columns = particles.columns<double, double>();
    const double volume = context.problem().grid.cell_volume();
    for (Bin bin = 0; bin < grid.bin_count(); ++bin) {
      const double beta = particles.betas()[bin % grid.species];
      for (Slot slot = selection.first_of(bin); slot < selection.end_of(bin); ++slot) {
        const Weights weights(context.layout(), grid.cell_at(bin / grid.species), columns.offset(slot));
        const double density = columns.charge[slot] / volume;
        const auto response = Mover<double>::respond(density, columns.velocity(slot), beta,
                                                     weights.gather(b_node.view<double>()));
        add_current(weights, response.vector(), density, moments.current.view<double>());
        add_mass(weights, response.tensor, beta, moments.mass.view<double>());
      }
    }
  }

 private:
  static constexpr Shape shape = Shape::cic;
  using Weights = Support<shape, double>;

  static void add_current(const Weights& weights, const Real3& flow, double density,
                          const FieldView<double>& current) {
    weights.for_each_node([&](int node, double share) {
      for (int axis = 0; axis < 3; ++axis) current(axis, node) += share * flow[axis];
      current(charge_plane, node) += share * density;
    });
  }

  static void add_mass(const Weights& weights, const Tensor<double>& response, double beta,
                       const FieldView<double>& mass) {
    constexpr int pairs = pairs_of(shape);
    for (int combination = 0; combination < pairs * pairs * pairs; ++combination) {
      double share = beta;
      int node = 0;
      Int3 distance;
      for (int axis = 0, rest = combination; axis < 3; ++axis, rest /= pairs) {
        const NodePair pair = pair_at(shape, rest % pairs);
        share *= weights.w[pair.low][axis] * weights.w[pair.low + pair.distance][axis];
        node += weights.part[pair.low][axis];
        distance[axis] = pair.distance;
      }
      double* block = mass.block(kind_of(shape, distance), node);
      for (int entry = 0; entry < block_entries; ++entry) block[entry] += share * response.entry[entry];
    }
  }
};

inline DepositEntry deposit_serial() {
  DepositEntry entry{{"serial", "one thread adds each particle's share; a worked example"}};
  entry.unsupported = [](const Variant& variant) -> std::string {
    const bool supported = variant.backend == Backend::cpu && variant.precision == Precision::full &&
                           variant.shape == Shape::cic && variant.quantities == Quantities::all;
    return supported ? "" : "it does only whole CIC steps in double precision on the CPU; use deposit=sorted";
  };
  entry.make = [](const Context& /*context*/) { return std::make_unique<SerialDeposit>(); };
  return entry;
}

}  // namespace semipic
