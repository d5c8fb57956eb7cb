// The parts' sums on the CPU, and what they cost in memory.
#include "lib/particles/centre_sums.hpp"

#include <cmath>

namespace semipic {

double CellParts::bytes(const Layout& layout, Shape shape, double occupied_cells, double particles) {
  constexpr double spare = 1.25;
  const int dims =
      std::max(int{layout.extent.x > 1} + int{layout.extent.y > 1} + int{layout.extent.z > 1}, 1);
  const double sums = std::pow(support_of(shape) + 1, dims) + std::pow(support_of(shape), dims);
  const double parts =
      occupied_cells * std::ceil(particles / std::max(occupied_cells, 1.0) / most_particles(particles));
  return spare * (static_cast<double>(product(layout.particle_cells(shape))) * sizeof(Slot) +
                  parts * (sums * sizeof(double) + sizeof(Slot)));
}

void detail::sum_parts_on_cpu(const Problem& problem, const Particles& particles, const Layout& layout,
                              const PartsView& parts) {
  constexpr Slot least_parallel_particles = 8192;
  with_charge_source(problem, particles, layout, [&]<class S, class D>(S, D, const auto& source) {
#pragma omp parallel for schedule(static) if (particles.size > least_parallel_particles)
    for (Slot part = 0; part < parts.count; ++part) {
      CentreSums<S::value, D::value> sums;
      for_each_share(source, parts, part, [&](Slot first, Slot end, bool electron) {
        for (Slot i = first; i < end; ++i)
          sums.add(source.charge[i], source.template offset_of<D::value>(i), electron);
      });
      sums.for_each(
          [&](int number, double sum) { parts.sums[number * std::size_t{parts.count} + part] = sum; });
    }
  });
}

}  // namespace semipic
