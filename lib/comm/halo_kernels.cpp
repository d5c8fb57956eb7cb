// Packs and combines halo values. Nothing is atomic, so sums are the same from run to run on every backend.
#include "lib/comm/halo_kernels.hpp"

#include "lib/exec/for_each.hpp"

namespace semipic {
namespace {

/// A GPU thread takes one component of an item; a CPU thread takes them all.
template <class Body>
struct EachComponent {
  Body body;
  SEMIPIC_HD void operator()(std::size_t i) const {
    const int components = body.values.components;
    if constexpr (this_side == Side::gpu) {
      body(i / components, static_cast<int>(i % components));
    } else {
      for (int component = 0; component < components; ++component) body(i, component);
    }
  }
};

template <class Body>
void for_each_component(Executor& exec, std::size_t items, const Body& body) {
  if (items == 0) return;
  for_each(exec, this_side == Side::gpu ? items * body.values.components : items, EachComponent<Body>{body});
}

template <class T>
struct Values {
  explicit Values(const HaloValues& values)
      : field(static_cast<T*>(values.field)),
        buffer(static_cast<T*>(values.buffer)),
        components(values.components),
        site_stride(values.site_stride),
        component_stride(values.component_stride) {
    for (int c = 0; c < HaloValues::most_parities; ++c)
      odd_in |= std::uint64_t{values.odd_in[c]} << (mirror_bits * c);
  }

  SEMIPIC_HD T& at_site(Site site, int component) const {
    return field[site * site_stride + component * component_stride];
  }
  SEMIPIC_HD T& in_buffer(std::size_t place, int component) const {
    return buffer[place * components + component];
  }

  SEMIPIC_HD T of(HaloTerm term, int component) const {
    const T value = term.buffered ? in_buffer(term.source, component) : at_site(term.source, component);
    constexpr int last = HaloValues::most_parities - 1;
    const unsigned flips = term.mirrors & (odd_in >> (mirror_bits * (component < last ? component : last)));
    constexpr std::uint64_t has_odd_bit_count = 0x6996966996696996;  // a table for 0 to 63
    return (has_odd_bit_count >> flips & 1) != 0 ? -value : value;
  }

  static constexpr int mirror_bits = 6;
  T* field;
  T* buffer;
  int components;
  std::size_t site_stride, component_stride;
  std::uint64_t odd_in = 0;  ///< packed, since an indexed array would leave a GPU's registers
};

template <class T>
struct Pack {
  Values<T> values;
  const Site* sites;
  SEMIPIC_HD void operator()(std::size_t place, int component) const {
    values.in_buffer(place, component) = values.at_site(sites[place], component);
  }
};

template <class T>
struct Combine {
  Values<T> values;
  const HaloTarget* targets;
  const HaloTerm* terms;
  bool accumulates;
  SEMIPIC_HD void operator()(std::size_t number, int component) const {
    const HaloTarget target = targets[number];
    T& value = values.at_site(target.site, component);
    if (!accumulates) {  // a copy has one term for each target
      value = values.of(terms[number], component);
      return;
    }
    T total = value;
    const std::uint32_t end = targets[number + 1].first_term;
    for (std::uint32_t term = target.first_term; term < end; ++term)
      total += values.of(terms[term], component);
    value = total;
  }
};

template <class T>
void pack_as(Executor& exec, const HaloLists& lists, const HaloValues& values) {
  for_each_component(exec, lists.packed.size(), Pack<T>{Values<T>(values), lists.packed.data()});
}

template <class T>
void combine_as(Executor& exec, const HaloLists& lists, const HaloValues& values) {
  for_each_component(
      exec, lists.targets.size() - 1,
      Combine<T>{Values<T>(values), lists.targets.data(), lists.terms.data(), lists.accumulates});
}

struct Kernels final : HaloKernels {
  void pack(Executor& exec, const HaloLists& lists, const HaloValues& values) const override {
    (values.scalar == Scalar::f32 ? pack_as<float> : pack_as<double>)(exec, lists, values);
  }
  void combine(Executor& exec, const HaloLists& lists, const HaloValues& values) const override {
    (values.scalar == Scalar::f32 ? combine_as<float> : combine_as<double>)(exec, lists, values);
  }
};

}  // namespace

SEMIPIC_EXPORT_KERNELS(HaloKernels, Kernels)

}  // namespace semipic
