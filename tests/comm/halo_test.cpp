// Halos against the method of images: a walled box is part of a periodic one that holds the image particles.
#include <cmath>
#include <functional>
#include <random>

#include "lib/exec/dispatch.hpp"
#include "tests/comm/ranks.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

using enum Boundary;

/// The sign that a component's image has in a wall across `axis`.
using Sign = std::function<int(int component, int axis, Boundary wall)>;

int charge_sign(int /*component*/, int /*axis*/, Boundary wall) { return wall == pec ? -1 : 1; }
/// An image has its charge's sign, and the normal velocity reversed.
int current_sign(int component, int axis, Boundary wall) {
  return charge_sign(component, axis, wall) * (component == axis ? -1 : 1);
}
int magnetic_sign(int component, int axis, Boundary wall) { return -current_sign(component, axis, wall); }
int mass_sign(int entry, int axis, Boundary wall) {
  return current_sign(entry / 3, axis, wall) * current_sign(entry % 3, axis, wall);
}

double shape_at(Shape shape, double distance) {
  const double r = std::abs(distance);
  if (shape == Shape::cic) return std::max(0.0, 1 - r);
  return r < 0.5 ? 0.75 - r * r : r < 1.5 ? (1.5 - r) * (1.5 - r) / 2 : 0;
}

double amount_of(int particle, int component) { return std::sin(1.0 + particle + 17 * component); }

/// In cells: one in each corner, where walls and ranks meet, and some anywhere.
std::vector<Real3> particles_in(Int3 cells) {
  std::mt19937 random(7);
  const auto fraction = [&] { return std::uniform_real_distribution<double>(0.01, 0.99)(random); };
  std::vector<Real3> particles(20);
  for (int i = 0; i < 20; ++i) {
    for (int axis = 0; axis < 3; ++axis) {
      particles[i][axis] =
          i < 8 ? (i >> axis & 1) * (cells[axis] - 1) + fraction() : cells[axis] * fraction();
    }
  }
  return particles;
}

template <class Visit>
void visit_box(Int3 first, Int3 end, const Visit& visit) {
  for (int z = first.z; z < end.z; ++z) {
    for (int y = first.y; y < end.y; ++y) {
      for (int x = first.x; x < end.x; ++x) visit(Int3{x, y, z});
    }
  }
}

/// A field in FP64 on the host, ghosts included.
struct Mirror {
  explicit Mirror(const Field& of) : field(of), values(of.bytes().size() / size_of(of.scalar())) {}

  double& at(int plane, Int3 point, int entry) {
    return FieldView<double>{values.data(), field.layout().size(), field.width()}.block(
        plane, field.layout().index(point))[entry];
  }
  void upload(Field& to) const {
    with_scalar(to.scalar(), [&]<class T>(T) {
      const std::vector<T> typed(values.begin(), values.end());
      to.bytes().upload(std::as_bytes(std::span(typed)));
    });
  }
  void download() {
    const std::vector<std::byte> bytes = field.bytes().download();
    with_scalar(field.scalar(), [&]<class T>(T) {
      std::copy_n(reinterpret_cast<const T*>(bytes.data()), values.size(), values.begin());
    });
  }

  const Field& field;
  std::vector<double> values;
};

/// What the particles and all their images give to a field, or to a mass matrix if `pairs`.
class Quantity {
 public:
  Quantity(const Problem& problem, const Field& field, Sign sign, bool pairs = false)
      : problem_(problem), field_(field), sign_(std::move(sign)), pairs_(pairs) {}

  /// Only this rank's particles, and no images.
  void deposit(Mirror& host) const {
    const Layout& box = field_.layout();
    for (int i = 0; i < static_cast<int>(particles_.size()); ++i) {
      Int3 first;
      Real3 position;
      bool owned = true;
      for (int axis = 0; axis < 3; ++axis) {
        int cell = static_cast<int>(particles_[i][axis] + cell_shift(problem_.shape));
        const int turn = problem_.grid.periodic(axis) && cell == problem_.grid.cells[axis] ? cell : 0;
        cell -= turn + box.first[axis];
        owned = owned && cell >= 0 && cell < box.nodes[axis];
        first[axis] = cell + first_node_of(problem_.shape);
        position[axis] = particles_[i][axis] - turn - box.first[axis];
      }
      if (owned) deposit_one(host, i, position, first);
    }
  }

  /// Calls `visit(value, expected)` for the points from `-below` to `above` past the owned ones; in a mass
  /// matrix, for the blocks that the operator reads.
  template <class Visit>
  void compare(Mirror& host, Int3 below, Int3 above, const Visit& visit) const {
    for (int plane = 0; plane < field_.planes(); ++plane) {
      const Int3 distance = distance_in(plane);
      Int3 first = Int3{} - below;
      for (int axis = 0; axis < 3; ++axis)
        first[axis] -= field_.layout().ghost[axis] > 0 ? distance[axis] : 0;
      for (int entry = 0; entry < field_.width(); ++entry) {
        const std::vector<double> expected =
            with_images(pairs_ ? entry : plane, distance, first, field_.owned() + above);
        std::size_t number = 0;
        visit_box(first, field_.owned() + above,
                  [&](Int3 p) { visit(host.at(plane, p, entry), expected[number++]); });
      }
    }
  }

 private:
  Int3 distance_in(int plane) const { return pairs_ ? distance_of(problem_.shape, plane) : Int3{}; }

  double weight(double from_particle, int distance) const {
    const double centre = field_.location() == Location::cell ? 0.5 : 0;
    const double second = pairs_ ? shape_at(problem_.shape, from_particle + distance) : 1;
    return shape_at(problem_.shape, from_particle + centre) * second;
  }

  void deposit_one(Mirror& host, int particle, Real3 position, Int3 first) const {
    const int n = support_of(problem_.shape);
    for (int plane = 0; plane < field_.planes(); ++plane) {
      const Int3 d = distance_in(plane);
      visit_box(first, first + Int3{n, n, n} - d, [&](Int3 p) {
        const double w =
            weight(p.x - position.x, d.x) * weight(p.y - position.y, d.y) * weight(p.z - position.z, d.z);
        for (int entry = 0; entry < field_.width(); ++entry) {
          host.at(plane, p, entry) += w * amount_of(particle, pairs_ ? entry : plane);
        }
      });
    }
  }

  /// The box, its image in the high wall, and the image of both in the low one repeat for ever.
  double along(int axis, double x, int node, int distance, int component) const {
    const int n = problem_.grid.cells[axis];
    const bool ring = problem_.grid.periodic(axis);
    const int low = sign_(component, axis, problem_.grid.boundaries[axis][0]);
    const int high = sign_(component, axis, problem_.grid.boundaries[axis][1]);
    const double images[4][2] = {
        {x, 1}, {2 * n - x, 1.0 * high}, {-x, 1.0 * low}, {x - 2 * n, 1.0 * low * high}};
    double total = 0;
    for (int image = 0; image < (ring ? 1 : 4); ++image) {
      for (int turn = -3; turn <= 3; ++turn) {
        const double from_image = node - images[image][0] - turn * (ring ? n : 4 * n);
        if (from_image > -2 && from_image < 2) total += images[image][1] * weight(from_image, distance);
      }
    }
    return total;
  }

  std::vector<double> with_images(int component, Int3 distance, Int3 first, Int3 end) const {
    std::vector<double> box(product(end - first));
    for (int i = 0; i < static_cast<int>(particles_.size()); ++i) {
      std::vector<double> factors[3];
      for (int axis = 0; axis < 3; ++axis) {
        for (int p = first[axis]; p < end[axis]; ++p) {
          factors[axis].push_back(
              along(axis, particles_[i][axis], field_.layout().first[axis] + p, distance[axis], component));
        }
      }
      double* value = box.data();
      for (const double z : factors[2]) {
        for (const double y : factors[1]) {
          if (y * z == 0) {
            value += factors[0].size();
            continue;
          }
          for (const double x : factors[0]) *value++ += amount_of(i, component) * x * y * z;
        }
      }
    }
    return box;
  }

  const Problem& problem_;
  const Field& field_;
  Sign sign_;
  bool pairs_;
  std::vector<Real3> particles_ = particles_in(problem_.grid.cells);
};

void check_against(const Quantity& quantity, const Field& field, Int3 layers) {
  Mirror host(field);
  host.download();
  int wrong = 0;
  const double tolerance = 200 * epsilon_of(field.scalar());
  quantity.compare(host, layers, layers, [&](double value, double expected) {
    wrong += std::abs(value - expected) < tolerance ? 0 : 1;
  });
  CHECK(wrong == 0);
}

void deposit(const Quantity& quantity, Field& field) {
  Mirror host(field);
  quantity.deposit(host);
  host.upload(field);
}

void check_copy(const Context& context, Location location, Scalar scalar, Parity parity, const Sign& sign) {
  Field field(context.exec(), context.layout(), location, scalar, 3);
  const Quantity quantity(context.problem(), field, sign);
  Mirror host(field);
  std::ranges::fill(host.values, NAN);
  quantity.compare(host, {}, {}, [](double& value, double expected) { value = expected; });
  host.upload(field);
  if (location == Location::node) {
    context.halo().begin_copy(field, parity);
    context.halo().finish_copy();
  } else {
    context.halo().copy(field, parity);
  }
  check_against(quantity, field, context.layout().ghost);
}

void check_sum(const Context& context) {
  Field field(context.exec(), context.layout(), Location::node, Scalar::f64, 11);
  const Quantity charges(context.problem(), field, charge_sign);
  deposit(charges, field);
  context.halo().sum(field, Parity::charge);
  check_against(charges, field, {});
}

void check_moments(const Context& context, Precision precision, Quantities quantities) {
  Moments moments(context.exec(), context.layout(), context.problem().shape, precision, quantities);
  const Quantity current(context.problem(), moments.current, current_sign);
  const Quantity mass(context.problem(), moments.mass, mass_sign, true);
  deposit(current, moments.current);
  deposit(mass, moments.mass);
  context.halo().sum_moments(moments);
  if (quantities == Quantities::all) check_against(current, moments.current, {});
  check_against(mass, moments.mass, {});
}

std::vector<Problem> awkward_boxes(Shape shape) {
  return {problem_of({5, 4, 7}, shape), problem_of({4, 7, 5}, shape, {{{pec, pmc}, {pmc, pmc}, {pec, pec}}}),
          problem_of({1, 17, 2}, shape, {{{pmc, pec}, {periodic, periodic}, {pec, pec}}}),
          problem_of({16, 1, 2}, shape, {{{pmc, pec}, {periodic, periodic}, {periodic, periodic}}})};
}

}  // namespace

TEST_CASE("halos equal the periodic box of image particles", "[ranks][device]") {
  for (const Route& route : routes()) {
    for (const Shape shape : {Shape::cic, Shape::tsc}) {
      for (const Problem& problem : awkward_boxes(shape)) {
        CAPTURE(route.backend, route.parallel.transport, route.parallel.self_exchange, shape,
                problem.grid.cells.x);
        const Context context(problem, route.backend, Precision::full, route.parallel, world());
        check_copy(context, Location::node, Scalar::f64, Parity::electric, current_sign);
        check_copy(context, Location::cell, Scalar::f32, Parity::magnetic, magnetic_sign);
        check_sum(context);
        check_moments(context, Precision::full, Quantities::all);
        check_moments(context, Precision::single, Quantities::scalar_mass);
      }
    }
  }
}

TEST_CASE("a box with six neighbours sends only the layers of moments that they need") {
  constexpr int n = 16;
  const Context context(problem_of({n, n, n}, Shape::cic), Backend::cpu, Precision::full,
                        {.self_exchange = true});
  Moments moments(context.exec(), context.layout(), Shape::cic, Precision::full);
  context.halo().sum_moments(moments);
  // Along an axis, 2 n pairs are the box's own, and two more come from its low neighbour; of nodes, n and
  // one.
  const auto cube = [](std::uint64_t side) { return side * side * side; };
  const std::uint64_t values = 9 * (cube(2 * n + 2) - cube(2 * n)) + 4 * (cube(n + 1) - cube(n));
  CHECK(context.traffic().halo_sums.bytes == values * sizeof(double));
  CHECK(context.traffic().halo_sums.messages == 2);
}

}  // namespace semipic::test
