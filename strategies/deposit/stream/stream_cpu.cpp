// `deposit=stream` on the CPU: the sort's moves, and then the moment form along the live axes alone. A cell's
// species lie end to end, and are summed as one. The arithmetic is FP64 on every level.
#include <array>
#include <optional>

#include "lib/exec/dispatch.hpp"
#include "lib/physics/mover.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/deposit/moment/bernstein.hpp"
#include "strategies/frames/cpu/cell_sums.hpp"
#include "strategies/frames/cpu/tiles.hpp"
#include "strategies/sort/packed/marks.hpp"

namespace semipic::cpu {
namespace {

/// SeparableForm along the first `dims` axes.
template <class Basis, int dims>
struct LiveForm {
  static constexpr int side = Basis::size;
  static constexpr int products = power_of(side, dims);
  static constexpr int factors = side + products / side;

  static constexpr FactorPair factors_of(int product) { return {product % side, side + product / side}; }

  template <class P>
  SEMIPIC_HD static void evaluate(const Vec3<P>& offset, std::array<P, factors>& values) {
    if constexpr (dims == 3) {
      SeparableForm<Basis>::evaluate(offset, values);
    } else {
      const std::array<P, side> x = Basis::at(offset.x), y = Basis::at(offset.y);
      SEMIPIC_UNROLL
      for (int i = 0; i < factors; ++i) values[i] = i < side ? x[i] : dims == 1 ? P{} + 1 : y[i - side];
    }
  }
};

/// A number for each slot of a batch, with room for a pack that starts at the last.
struct alignas(pack_alignment) BatchRow {
  double value[batch_particles + pack_alignment / sizeof(double)];
};

template <class Isa, Shape shape, int dims>
class CellStream {
 public:
  CellStream(const Context& context, const Particles& particles, const Field& b_node, Moments& moments)
      : particles_(particles),
        axes_(particles.grid(), context.layout()),
        b_node_(b_node),
        e_start_(starting_e<double>(b_node)),
        moments_(moments),
        inverse_volume_(1 / context.problem().grid.cell_volume()) {}

  void operator()(std::uint32_t number, Lookahead& ahead, double* energy) const {
    const Bin bin = number * axes_.species, last = bin + axes_.species - 1;
    const Slot begin = particles_.begin.data()[bin];
    const Slot end = particles_.begin.data()[last] + particles_.count.data()[last];
    if (begin == end) return;
    const CellNodes<shape> nodes(axes_, axes_.cell_at<dims>(number));
    const Local b(b_node_, nodes);
    const std::optional<Local> e_start =
        e_start_.empty() ? std::nullopt : std::optional<Local>(std::in_place, e_start_, nodes);
    MassSums mass;
    CurrentSums current;
    const Slot batches = (end - begin - 1) / batch_particles + 1;
    const Slot even = ((end - begin - 1) / batches / lanes + 1) * lanes;
    for (Slot first = begin; first < end; first += even) {
      const Slot count = std::min(end - first, even);
      add_batch(bin, first, count, b, e_start ? &*e_start : nullptr, mass, current, ahead, energy);
    }
    with_scalar(moments_.mass.scalar(), [&]<class F>(F) {
      const FieldView<F> blocks = moments_.mass.view<F>(), planes = moments_.current.view<F>();
      Isa::run([&] {
        flush_mass(mass.data(), nodes, blocks);
        flush_current(current.data(), nodes, planes);
      });
    });
  }

 private:
  static constexpr int lanes = Isa::lanes;
  static constexpr int current_planes = charge_plane + 1;
  using Reals = Pack<double, lanes>;
  using Local = Interpolant<Isa, double, shape, dims>;
  using MassForm = LiveForm<BernsteinBasis<shape>, dims>;
  using CurrentForm = LiveForm<WeightBasis<shape>, dims>;
  using MassSums = FormSums<Isa, Reals, MassForm, block_entries>;
  using CurrentSums = FormSums<Isa, Reals, CurrentForm, current_planes>;

  struct Terms {
    std::array<typename MassSums::PackTerms, batch_particles / lanes> mass;
    std::array<typename CurrentSums::PackTerms, batch_particles / lanes> current;
    BatchRow beta, energy, b[3], e_start[3];
  };

  /// Adds `count` slots of the cell whose first bin is `bin`, and each species' q v^2 to `energy`.
  void add_batch(Bin bin, Slot first, Slot count, const Local& b, const Local* e_start, MassSums& mass,
                 CurrentSums& current, Lookahead& ahead, double* energy) const {
    const auto for_each_species = [=, this](const auto& visit) {
      for (Slot species = 0, low = 0; low < count; ++species) {
        const Slot end = particles_.begin.data()[bin + species] + particles_.count.data()[bin + species];
        if (end > first + low) visit(species, low, std::min(end - first, count)), low = end - first;
      }
    };
    Terms terms;
    Isa::run([&] {
      for_each_species([&](Slot species, Slot low, Slot high) {
        const auto beta = broadcast<Isa, Reals>(particles_.betas()[species]);
        for (Slot i = low; i < high; i += lanes) store(terms.beta.value + i, beta);
      });
      store(terms.beta.value + count, Reals{});
    });
    with_level(particles_.precision(), [&]<class L>(L) {
      with_law<holds_relativity(L::precision)>(e_start != nullptr, [&]<class R>(R) {
        find_terms<R::value>(particles_.columns<L>(), first, count, b, e_start, terms);
      });
    });
    const int packs = static_cast<int>(count + lanes - 1) / lanes;
    mass.add(terms.mass.data(), packs, ahead);
    current.add(terms.current.data(), packs, ahead);
    Isa::run([&] {
      for_each_species([&](Slot species, Slot low, Slot high) {
        Reals sum{};
        for (; low + lanes < high; low += lanes) sum += load<lanes>(terms.energy.value + low);
        energy[species] += lane_sum(sum + read_as<Isa, double>(terms.energy.value + low, high - low));
      });
    });
  }

  SEMIPIC_HD static void store_vector(BatchRow (&rows)[3], Slot i, const Vec3<Reals>& vector) {
    store(rows[0].value + i, vector.x), store(rows[1].value + i, vector.y),
        store(rows[2].value + i, vector.z);
  }
  SEMIPIC_HD static Vec3<Reals> load_vector(const BatchRow (&rows)[3], Slot i) {
    return {load<lanes>(rows[0].value + i), load<lanes>(rows[1].value + i), load<lanes>(rows[2].value + i)};
  }

  /// The lanes that complete the last pack have no charge. Each pack is one long chain of operations, and the
  /// processor overlaps more of them if it is cut in two loops.
  template <bool relativistic, class X, class V>
  void find_terms(const Columns<X, V>& p, Slot first, Slot count, const Local& b, const Local* e_start,
                  Terms& terms) const {
    const Vec3<const X*> live = axes_.ordered<dims>(Vec3<const X*>{p.x + first, p.y + first, p.z + first});
    const Vec3<const V*> velocity{p.vx + first, p.vy + first, p.vz + first};
    const double* charges = p.charge + first;
    Isa::run([=, &b, &terms, inverse_volume = inverse_volume_] {
      const auto for_each_pack = [count](const auto& visit) {
        Slot i = 0;
        for (; i + lanes <= count; i += lanes) visit(i, lanes);
        if (i < count) visit(i, count - i);
      };
      for_each_pack([&](Slot i, Slot wanted) {
        Vec3<Reals> offset;
        SEMIPIC_UNROLL
        for (int axis = 0; axis < dims; ++axis) offset[axis] = read_as<Isa, double>(live[axis] + i, wanted);
        store_vector(terms.b, i, b.at(offset));
        if constexpr (relativistic) store_vector(terms.e_start, i, e_start->at(offset));
        MassForm::evaluate(offset, terms.mass[i / lanes].factors);
        CurrentForm::evaluate(offset, terms.current[i / lanes].factors);
      });
      for_each_pack([&](Slot i, Slot wanted) {
        Vec3<Reals> v;
        SEMIPIC_UNROLL
        for (int axis = 0; axis < 3; ++axis) v[axis] = read_as<Isa, double>(velocity[axis] + i, wanted);
        const Reals charge = read_as<Isa, double>(charges + i, wanted);
        const Reals density = inverse_volume * charge;
        const Vec3<Reals> field = load_vector(terms.b, i);
        Reals beta = load<lanes>(terms.beta.value + i);
        if constexpr (relativistic) {
          using Law = Relativity<Reals, Isa>;
          store(terms.energy.value + i, Law::energy(charge, v));
          const Reals light = Law::lightness(v, beta * load_vector(terms.e_start, i), beta * field);
          v = light * v, beta *= light;
        } else {
          store(terms.energy.value + i, Mover<double>::energy(charge, v));
        }
        const auto response = Mover<double>::respond(density, v, beta, field);
        const Vec3<Reals> flow = response.vector();
        auto& mass = terms.mass[i / lanes];
        auto& current = terms.current[i / lanes];
        SEMIPIC_UNROLL
        for (int entry = 0; entry < block_entries; ++entry)
          mass.coefficients[entry] = beta * response.tensor.entry[entry];
        current.coefficients = {flow.x, flow.y, flow.z, density};
      });
    });
  }

  /// Turns TSC moments into pairs of nodes, one axis at a time; for CIC they are the same.
  template <int axis = 0, class F>
  SEMIPIC_HD void flush_mass(const double* sums, const CellNodes<shape>& nodes,
                             const FieldView<F>& mass) const {
    constexpr int pairs = pairs_of(shape);
    if constexpr (shape == Shape::tsc && axis < dims) {
      const auto along =
          to_tsc_pairs<power_of(tsc_moments, dims - 1 - axis), power_of(pairs, axis) * block_entries>(sums);
      flush_mass<axis + 1>(along.data(), nodes, mass);
    } else {
      for (int yz = 0; yz < power_of(pairs, dims - 1); ++yz) {
        const NodePair y = pair_at(shape, yz % pairs), z = pair_at(shape, yz / pairs);
        SEMIPIC_UNROLL
        for (int i = 0; i < pairs; ++i, sums += block_entries) {
          const NodePair x = pair_at(shape, i);
          add_block<Isa, block_entries>(
              mass.block(dot(Int3{x.distance, y.distance, z.distance}, axes_.kind_stride),
                         nodes.index({x.low, y.low, z.low})),
              sums);
        }
      }
    }
  }

  template <class F>
  SEMIPIC_HD static void flush_current(const double* sums, const CellNodes<shape>& nodes,
                                       const FieldView<F>& current) {
    for (int node = 0; node < CurrentForm::products; ++node) {
      const int index = nodes.index(CellNodes<shape>::node_at(node));
      for (int plane = 0; plane < current_planes; ++plane) current(plane, index) += static_cast<F>(*sums++);
    }
  }

  const Particles& particles_;
  LiveAxes axes_;
  AnyVectorField b_node_, e_start_;
  Moments& moments_;
  double inverse_volume_;
};

class StreamCpu final : public MovingDeposit {
 public:
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    if (selection.skip != nullptr || particles.storage() != Storage::list)
      throw std::logic_error("deposit=stream takes the whole of a sorted list");
    if (particles.binned > 0) deposit(context, particles, b_node, moments);
  }

  void move_and_add(const Context& context, Particles& particles, const Moves& moves, const Field& b_node,
                    Moments& moments) override {
    if (moves.source != nullptr) packed::move_on_cpu(particles, moves);
    const std::vector<double> energy = deposit(context, particles, b_node, moments);
    particles.share_energy.reserve(energy.size());
    particles.share_energy.upload(energy);
    particles.shares_measured = energy.size() / particles.grid().species;
  }

 private:
  /// Returns the sums of q v^2, by tile and species.
  std::vector<double> deposit(const Context& context, const Particles& particles, const Field& b_node,
                              Moments& moments) const {
    std::function<void(std::uint32_t, Lookahead&, double*)> add_cell;
    with_simd(simd_, [&]<class Isa>(Isa) {
      with_shape(context.problem().shape, [&]<class S>(S) {
        with_dims(LiveAxes(particles.grid(), context.layout()), [&]<class D>(D) {
          add_cell = CellStream<Isa, S::value, D::value>(context, particles, b_node, moments);
        });
      });
    });
    const BinGrid& grid = particles.grid();
    const Tiles tiles(particles);
    const Lookahead lookahead(particles, particles.all());
    std::vector<double> energy(tiles.size() * grid.species);
    tiles.for_each_by_colour([&](const Tile& tile) {
      // Kahan's sums over the cells: a cold beam's equal terms would all round the same way.
      std::vector<double> total(grid.species), lost(grid.species);
      tile.for_each_cell(grid, lookahead, [&](Int3 cell, Lookahead& ahead) {
        add_cell(grid.number_of(cell), ahead, lost.data());
        for (int s = 0; s < grid.species; ++s) {
          const double larger = total[s] + lost[s];
          lost[s] -= larger - std::exchange(total[s], larger);
        }
      });
      std::ranges::copy(total, &energy[tile.number * grid.species]);
    });
    return energy;
  }

  Simd simd_ = chosen_simd();
};

}  // namespace
}  // namespace semipic::cpu

namespace semipic {

std::unique_ptr<MovingDeposit> make_stream_cpu() { return std::make_unique<cpu::StreamCpu>(); }

}  // namespace semipic
