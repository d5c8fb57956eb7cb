#include "experiments/app/verify/deviation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/core/box.hpp"

namespace semipic::verify {

std::string Deviation::against(double actual, double expected) {
  return fmt::format(" is {}, expected {}", actual, expected);
}

std::string to_string(Int3 point) { return fmt::format("({}, {}, {})", point.x, point.y, point.z); }

double largest_magnitude(const HostField& field) {
  double largest = 0;
  for (const double value : field.values) largest = std::max(largest, std::abs(value));
  return largest;
}

Deviation field_deviation(const char* name, const HostField& actual, const HostField& expected,
                          const HostField& scale) {
  Deviation worst;
  for (int i = 0; i < expected.components; ++i) {
    const std::string entry = expected.components == 3 ? fmt::format("{}_{}", name, "xyz"[i]) : name;
    for_each_point(expected.extent, [&](Int3 point) {
      worst.note(actual(i, point), expected(i, point), scale(0, point),
                 [&] { return entry + " at " + to_string(point); });
    });
  }
  return worst;
}

Deviation field_deviation(const char* name, const HostField& actual, const HostField& expected,
                          double scale) {
  HostField uniform(expected.extent, 1);
  std::ranges::fill(uniform.values, scale);
  return field_deviation(name, actual, expected, uniform);
}

}  // namespace semipic::verify
