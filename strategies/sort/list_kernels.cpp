#include "strategies/sort/list_kernels.hpp"

#include "lib/data/for_each_particle.hpp"
#include "lib/exec/dispatch.hpp"

namespace semipic {
namespace {

struct AddBinStart {
  const Bin* key;
  const Slot* begin;
  Slot* ranks;
  SEMIPIC_HD void operator()(std::size_t i) const {
    ranks[i] = key[i] == no_bin ? no_bin : begin[key[i]] + ranks[i];
  }
};

struct MarkResident {
  const Bin* key;
  Slot* marks;
  SEMIPIC_HD void operator()(std::size_t i) const { marks[i] = key[i] == no_bin ? 0 : 1; }
};

struct DropLeaver {
  const Bin* key;
  Slot* destinations;
  SEMIPIC_HD void operator()(std::size_t i) const {
    if (key[i] == no_bin) destinations[i] = no_bin;
  }
};

/// A GPU thread moves several words, all loaded before the first is stored, to keep the memory busy.
template <class Word>
struct ScatterWords {
  static constexpr std::size_t per_thread = this_side == Side::gpu ? 4 : 1;
  static constexpr std::size_t stride = this_side == Side::gpu ? 256 : 1;

  Word* to;
  const Word* from;
  const Slot* destinations;
  std::size_t size;

  std::size_t threads() const { return (size + per_thread * stride - 1) / (per_thread * stride) * stride; }

  SEMIPIC_HD void operator()(std::size_t thread) const {
    const std::size_t first = thread / stride * (stride * per_thread) + thread % stride;
    Word words[per_thread];
    Slot places[per_thread];
    SEMIPIC_UNROLL
    for (std::size_t n = 0; n < per_thread; ++n) {
      const std::size_t i = first + n * stride;
      places[n] = i < size ? destinations[i] : no_bin;
      words[n] = i < size ? from[i] : 0;
    }
    SEMIPIC_UNROLL
    for (std::size_t n = 0; n < per_thread; ++n) {
      if (places[n] != no_bin) to[places[n]] = words[n];
    }
  }
};

struct SetKey {
  Bin* key;
  SEMIPIC_HD void operator()(Slot slot, Bin bin) const { key[slot] = bin; }
};

struct Kernels final : ListKernels {
  void add_bin_starts(const Particles& p, Slot* ranks) const override {
    for_each(p.exec(), std::size_t{p.size}, AddBinStart{p.key.data(), p.begin.data(), ranks});
  }
  void mark_residents(const Particles& p, Slot* marks) const override {
    for_each(p.exec(), std::size_t{p.size}, MarkResident{p.key.data(), marks});
  }
  void drop_leavers(const Particles& p, Slot* destinations) const override {
    for_each(p.exec(), std::size_t{p.size}, DropLeaver{p.key.data(), destinations});
  }
  void scatter(Executor& exec, void* to, const void* from, std::size_t width, const Slot* destinations,
               std::size_t size) const override {
    with_word(width, [&]<class Word>(Word) {
      const ScatterWords<Word> body{static_cast<Word*>(to), static_cast<const Word*>(from), destinations,
                                    size};
      for_each(exec, body.threads(), body);
    });
  }
  void fill_keys(Particles& p) const override {
    for_each_particle(p.exec(), p.grid(), Selection{p.begin.data(), p.count.data()}, SetKey{p.key.data()});
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(ListKernels, Kernels)

}  // namespace semipic
