// Chooses lattices, and makes shifted Halton points normal.
#include "lib/load/lattice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

namespace semipic {
namespace {

/// `parts` factors of `n`, from large to small, with the least possible first.
std::vector<int> even_factors(int n, std::size_t parts) {
  if (parts == 1) return {n};
  std::vector<int> best(parts, 1);
  best[0] = n;
  for (int least = 1; std::pow(least, parts) <= n; ++least) {
    if (n % least != 0) continue;
    std::vector<int> factors = even_factors(n / least, parts - 1);
    factors.push_back(least);
    std::sort(factors.rbegin(), factors.rend());
    best = std::min(best, factors);
  }
  return best;
}

int coprime_near(double fraction, int n) {
  int multiplier = static_cast<int>(std::lround(fraction * n));
  while (std::gcd(multiplier, n) != 1) ++multiplier;
  return multiplier;
}

double radical_inverse(int index, int base) {
  double value = 0;
  for (double digit = 1.0 / base; index > 0; index /= base, digit /= base) value += digit * (index % base);
  return value;
}

/// Halton bases that share no factor with the lattice's rows and planes, which would tie a velocity to a
/// place in the cell.
Int3 halton_bases(const Lattice& lattice) {
  constexpr std::array primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};
  const int period = std::max({lattice.stride.x, lattice.stride.y, lattice.stride.z});
  Int3 bases;
  int found = 0;
  for (const int prime : primes) {
    if (found < 3 && period % prime != 0) bases[found++] = prime;
  }
  return bases;
}

/// The inverse of the normal distribution function. Newton's method from 0 approaches it from one side.
double normal_quantile(double probability) {
  constexpr int most_iterations = 60;
  constexpr double farthest = 1e-12;
  const double tail = std::max(std::min(probability, 1 - probability), farthest);
  double x = 0;
  double step = 1;
  for (int iteration = 0; iteration < most_iterations && std::abs(step) > 1e-14; ++iteration) {
    step = (std::erfc(x / std::numbers::sqrt2) / 2 - tail) * std::sqrt(2 * std::numbers::pi) *
           std::exp(x * x / 2);
    x += step;
  }
  return probability < 0.5 ? -x : x;
}

void normalise(std::vector<Real3>& velocities, int axis) {
  const auto count = static_cast<double>(velocities.size());
  double sum = 0;
  for (const Real3& v : velocities) sum += v[axis];
  double squares = 0;
  for (Real3& v : velocities) {
    v[axis] -= sum / count;
    squares += v[axis] * v[axis];
  }
  for (Real3& v : velocities) v[axis] *= std::sqrt(count / squares);
}

}  // namespace

Lattice make_lattice(const Grid& grid, int sites) {
  constexpr int most_uneven = 3;
  // The golden ratio's inverse for two axes, and the powers of the plastic number's for three.
  constexpr std::array<Real3, 2> irrationals{{{0, 0.6180339887, 0}, {0, 0.7548776662, 0.5698402910}}};
  std::vector<int> axes;
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.cells[axis] > 1 || product(grid.cells) == 1) axes.push_back(axis);
  }
  const std::vector<int> factors = even_factors(std::max(sites, 1), axes.size());
  const bool even = factors.front() / static_cast<double>(factors.back()) <= most_uneven;
  Lattice lattice;
  for (int i = 0, stride = 1; i < static_cast<int>(axes.size()); stride *= factors[i++]) {
    lattice.count[axes[i]] = even ? factors[i] : sites;
    if (even) lattice.stride[axes[i]] = stride;
    if (!even && i > 0) lattice.multiplier[axes[i]] = coprime_near(irrationals[axes.size() - 2][i], sites);
  }
  return lattice;
}

std::vector<Real3> quiet_velocities(int count, const Lattice& lattice, const Real3& shift) {
  const Int3 bases = halton_bases(lattice);
  std::vector<Real3> velocities;
  for (int site = 0; 2 * site < count; ++site) {
    Real3 v;
    for (int axis = 0; axis < 3; ++axis) {
      v[axis] = normal_quantile(std::fmod(radical_inverse(site, bases[axis]) + shift[axis], 1.0));
    }
    if (2 * site + 1 == count) {
      velocities.push_back({v.x, 0, 0});  // the odd one out is its own twin
    } else {
      velocities.insert(velocities.end(), {v, {v.x, -v.y, -v.z}});
    }
  }
  for (int axis = 0; axis < 3; ++axis) normalise(velocities, axis);
  return velocities;
}

}  // namespace semipic
