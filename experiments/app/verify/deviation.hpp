// The worst of many compared entries.
#pragma once

#include <cmath>
#include <limits>
#include <string>

#include "lib/core/host_state.hpp"

namespace semipic::verify {

struct Deviation {
  double error = 0;  ///< infinite for a NaN, and for what is wrong rather than inexact
  std::string where;

  /// Keeps |actual - expected| / scale if it is the largest so far. `name()` names the entry.
  template <class Name>
  void note(double actual, double expected, double scale, const Name& name) {
    if (actual == expected) return;
    const double relative = std::abs(actual - expected) / scale;
    if (relative <= error || std::isinf(error)) return;
    error = std::isnan(relative) ? std::numeric_limits<double>::infinity() : relative;
    where = name() + against(actual, expected);
  }

  static Deviation fault(std::string what) {
    return {std::numeric_limits<double>::infinity(), std::move(what)};
  }

 private:
  static std::string against(double actual, double expected);
};

/// Such as "(3, 0, 1)".
std::string to_string(Int3 point);

double largest_magnitude(const HostField& field);

/// Over the components of `expected`, each relative to the one component of `scale` at its point.
Deviation field_deviation(const char* name, const HostField& actual, const HostField& expected,
                          const HostField& scale);
Deviation field_deviation(const char* name, const HostField& actual, const HostField& expected, double scale);

}  // namespace semipic::verify
