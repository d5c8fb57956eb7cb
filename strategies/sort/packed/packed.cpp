// `sort=packed`: bins with no slack, in a sliding list. The push marks the particles that change bin, a plan
// that costs little more than they do gives every slot its source, and one pass moves all the particles.
#include <algorithm>
#include <utility>

#include "lib/data/record_order.hpp"
#include "lib/exec/counting.hpp"
#include "strategies/sort/list_kernels.hpp"
#include "strategies/sort/packed/plan_kernels.hpp"
#include "strategies/sort/sorts.hpp"

namespace semipic::packed {
namespace {

/// Loses the values if it must grow, and frees them first.
template <class T>
void provide(Executor& exec, Array<T>& array, std::size_t least, std::size_t ample) {
  if (array.size() >= least) return;
  array = {};
  array = Array<T>(exec, ample);
}

class PackedSort final : public SlidingSort {
 public:
  explicit PackedSort(const Context& context)
      : exec_(context.exec()),
        kernels_(kernels<PlanKernels>(exec_)),
        counting_(kernels<Counting>(exec_)),
        order_(exec_),
        strays_found_(exec_, 1) {}

  void push(const Context& context, Particles& particles, const Fields& fields) override {
    if (particles.binned < particles.size) sort_tail(context, particles);
    particles.outbox_size = 0;
    pushed_ = true;
    if (particles.size == 0) return;
    provide_marks(particles);
    const Marks marks{moving_.data(), astray_.data()};
    if (!exec_.on_gpu()) {
      push_on_cpu(context, particles, fields, marks);
    } else if constexpr (gpu_built) {
      push_on_gpu(context, particles, fields, marks);
      const Slot waiting = context.problem().scheme.relativistic ? 0 : particles.size;
      landing_ = {cells_per_speed(context.problem()), waiting,
                  LiveAxes(particles.grid(), context.layout()).axis.x};
    }
    relocate(context, particles);
  }

  Moves plan(const Context& context, Particles& particles) override {
    particles.add(context.migration().finish());
    if (std::exchange(pushed_, false)) return plan_moves(context, particles, particles.outbox_size);
    particles.binned = 0;
    return plan_moves(context, particles, 0);
  }

  void reorder(const Context& context, Particles& particles) override {
    make(particles, plan(context, particles));
  }

  PendingMoves pending_moves() override { return {landing_, moving_.data()}; }

 private:
  void make(Particles& particles, const Moves& moves) const {
    if (moves.source != nullptr) kernels_.move(particles, moves);
  }

  /// The push needs every particle in its bin. A resumed run comes here with none, and ends in the same
  /// order.
  void sort_tail(const Context& context, Particles& particles) {
    provide_marks(particles);
    moving_.zero();
    make(particles, plan_moves(context, particles, 0));
  }

  void relocate(const Context& context, Particles& particles) {
    const auto pass = [&](OutboxView outbox, bool /*first_pass*/) {
      kernels_.relocate(particles, astray_.data(), landing_, outbox);
    };
    // Where no particle can leave, the host need not wait for their count.
    if (context.communicator().size() == 1 && particles.grid().box.exits == 0) return pass({}, true);
    fill_outbox(particles, pass);
    if (context.repeatable() || !exec_.on_gpu()) order_.by_id(particles.outbox.data(), particles.outbox_size);
  }

  void provide_marks(const Particles& particles) {
    const std::size_t words = particles.capacity() / word_bits + 2;
    provide(exec_, astray_, words, words);
    provide(exec_, before_, words, words);
    if (moving_.size() >= words) return;
    Array<Word> larger(exec_, words);
    exec_.copy(larger.data(), moving_.data(), moving_.bytes());
    moving_.swap(larger);
  }

  /// `gone` slots have the key `no_bin`.
  Moves plan_moves(const Context& context, Particles& particles, Slot gone) {
    const Landing landing = std::exchange(landing_, {});
    particles.shares_measured = 0;
    if (particles.size == 0) return {};
    particles.keep_slots_free();
    provide_marks(particles);
    provide(exec_, source_, particles.size, particles.capacity());
    const Slot movers = rank_movers(context, particles);
    place_bins(particles);
    // Short waves leave more of the lead for particles that go far, and cost a GPU more launches.
    constexpr int steps_to_stay_short = 64;
    const Slot short_wave = (particles.lead() / 8 / wave_unit + 1) * wave_unit;
    Slot wave = short_steps_ > 0 ? short_wave : particles.wave();
    short_steps_ = std::max(short_steps_ - 1, 0);
    Slot strays = find_sources(particles, wave);
    if (strays > room_for_strays(particles) && particles.binned > 0) {
      if (wave > short_wave) strays = find_sources(particles, wave = short_wave);
      short_steps_ = steps_to_stay_short;
    }

    const Slot old_size = particles.size;
    const auto lead = static_cast<std::ptrdiff_t>(particles.lead());
    const bool below = particles.lead_is_below();
    const bool rescued = strays <= room_for_strays(particles);
    particles.binned = particles.size -= gone;
    if (!rescued) {
      permute(particles, landing);
      return Moves{.old_size = particles.size, .movers = movers};
    }
    kernels_.rescue(particles, landing, strays_.data(), strays, old_size + (below ? 0 : particles.lead()),
                    source_.data());
    particles.slide();
    const Slot head_start = head_start_within(wave, particles);
    return Moves{source_.data(), below ? lead : -lead, old_size, wave - head_start, landing, movers,
                 head_start};
  }

  /// As many slots as a GPU works on at once, so that it stays full from one wave to the next. They are taken
  /// off the wave, since the strays were found for the sum of the two.
  Slot head_start_within(Slot wave, const Particles& particles) const {
    constexpr Slot units_per_processor = 16;
    if (!exec_.on_gpu() || wave >= particles.size) return 0;
    const Slot resident = units_per_processor * wave_unit * exec_.processors();
    return wave > 4 * resident ? resident : 0;
  }

  Movers movers() const { return {moving_.data(), before_.data()}; }
  static Slot room_for_strays(const Particles& particles) { return particles.capacity() - particles.size; }

  /// Counts the arrivals of each bin, and ranks them. Returns the number of movers.
  Slot rank_movers(const Context& context, const Particles& particles) {
    const std::size_t words = (std::size_t{particles.size} + word_bits - 1) / word_bits;
    const Bin bins = particles.grid().bin_count();
    Bin* keys = source_.data();
    kernels_.count_movers(particles, movers());
    counting_.exclusive_scan(exec_, before_.data(), words + 1, before_.data());
    kernels_.list_keys(particles, movers(), keys);
    provide(exec_, arriving_, bins, bins);
    arriving_.zero();

    const std::size_t count = before_.download(words, 1).front();
    if (ranks_.size() > 4 * count + particles.lead()) ranks_ = {};
    provide(exec_, ranks_, count + 1,
            std::min<std::size_t>(count + count / 4 + particles.lead() / 8, particles.size) + 1);
    if (!exec_.on_gpu() || !context.repeatable()) {
      counting_.rank_scattered(exec_, keys, count, bins, arriving_.data(), ranks_.data());
    } else if constexpr (gpu_built) {
      provide(exec_, sorting_, particles.lead(), 2 * std::size_t{particles.lead()});
      rank_in_order(exec_, keys, static_cast<Slot>(count), bins, arriving_.data(), ranks_.data(), sorting_);
    }
    return static_cast<Slot>(count);
  }

  Arrivals arrivals() const { return {arriving_.data(), arriving_before_.data()}; }

  void place_bins(Particles& particles) {
    const Bin bins = particles.grid().bin_count();
    provide(exec_, arriving_before_, bins, bins);
    counting_.exclusive_scan(exec_, arriving_.data(), bins, arriving_before_.data());
    kernels_.place_bins(particles, movers(), arrivals());
  }

  /// Returns the number of strays.
  Slot find_sources(const Particles& particles, Slot wave) {
    const Slot room = room_for_strays(particles);
    provide(exec_, strays_, room, room + room / 8);
    strays_found_.zero();
    const Strays strays{particles.lead() - wave, !particles.lead_is_below(), room, strays_found_.data(),
                        strays_.data()};
    kernels_.find_sources(particles, movers(), ranks_.data(), arrivals(), strays, source_.data());
    return strays_found_.download().front();
  }

  /// Any order, one attribute at a time. The keys and the ranks each hold half of one on its way.
  void permute(Particles& particles, const Landing& landing) {
    kernels_.land(particles, landing);
    const std::size_t size = particles.size, half = size / 2;
    provide(exec_, ranks_, size + 1, size + 1);
    particles.for_each_attribute([&](auto& array, std::size_t width) {
      auto* values = reinterpret_cast<std::byte*>(array.data());
      kernels_.gather(exec_, particles.key.data(), values, width, source_.data(), half);
      kernels_.gather(exec_, ranks_.data(), values, width, source_.data() + half, size - half);
      exec_.copy(values, particles.key.data(), half * width);
      exec_.copy(values + half * width, ranks_.data(), (size - half) * width);
    });
    kernels<ListKernels>(exec_).fill_keys(particles);
  }

  Executor& exec_;
  const PlanKernels& kernels_;
  const Counting& counting_;
  RecordOrder order_;
  bool pushed_ = false;
  int short_steps_ = 0;
  Landing landing_;
  Array<Word> moving_, astray_;
  Array<Slot> before_;                      ///< by word
  Array<Slot> ranks_;                       ///< by mover
  Array<Slot> arriving_, arriving_before_;  ///< by bin
  Array<Slot> source_;                      ///< holds the movers' keys first
  Array<Slot> strays_, strays_found_, sorting_;
};

}  // namespace
}  // namespace semipic::packed

namespace semipic {

std::unique_ptr<Sort> make_packed_sort(const Context& context) {
  return std::make_unique<packed::PackedSort>(context);
}

}  // namespace semipic
