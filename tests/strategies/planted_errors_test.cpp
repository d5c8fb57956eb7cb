// `verify` finds a strategy through the registry alone, and names the stage and entry where it is wrong.
#include "experiments/app/verify/verify.hpp"
#include "strategies/deposit/deposits.hpp"
#include "strategies/sort/sorts.hpp"
#include "tests/support/plans.hpp"

namespace semipic::test {
namespace {

using Tamper = void (*)(const Particles& particles, const Field& b_node, Moments& moments);

/// The atomic deposit, between two calls that may change what it reads and writes.
struct TamperedDeposit : Deposit {
  TamperedDeposit(Tamper first, Tamper last) : before(first), after(last) {}
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    before(particles, b_node, moments);
    make_atomic()->add(context, particles, selection, b_node, moments);
    after(particles, b_node, moments);
  }
  Tamper before, after;
};

/// The full sort, and then a call that may change the particles.
struct TamperedSort : Sort {
  explicit TamperedSort(void (*last)(Particles&, int)) : after(last) {}
  void reorder(const Context& context, Particles& particles) override {
    sort->reorder(context, particles);
    after(particles, step++);
  }
  std::unique_ptr<Sort> sort = make_full_sort();
  void (*after)(Particles&, int step);
  int step = 0;
};

void leave_alone(const Particles& /*particles*/, const Field& /*b_node*/, Moments& /*moments*/) {}

/// The failed stages of the registry's entry "planted", as `verify` prints them.
std::string failures(const Registry& registry, const std::string& sort, const std::string& deposit,
                     const std::string& scenario = "mixed", bool quick = false) {
  std::vector scenarios = verify::awkward_scenarios(Shape::cic, 1);
  std::erase_if(scenarios, [&](const verify::Scenario& one) { return one.name != scenario; });
  const verify::SweepRequest request{{{"cpu", sort, deposit, "double", "gmres"}, {.preconditioner = "none"}},
                                     quick};
  std::string text;
  for (const auto& finding :
       run_sweep(plan_sweep(request, scenarios, registry, this_machine()), scenarios, 2)) {
    for (const verify::Check& check : finding.checks) {
      if (!check.passed()) text += "[" + check.stage + "] " + check.deviation.where + "\n";
    }
  }
  return text;
}

Registry with_deposit(Tamper before, Tamper after) {
  Registry registry = catalog();
  DepositEntry entry{{"planted", "a test"}};
  entry.make = [=](const Context& /*context*/) { return std::make_unique<TamperedDeposit>(before, after); };
  registry.deposits.push_back(entry);
  return registry;
}

std::string deposit_failures(Tamper before, Tamper after) {
  return failures(with_deposit(before, after), "full", "planted");
}

std::string sort_failures(void (*after)(Particles&, int step)) {
  Registry registry = catalog();
  SortEntry entry{{"planted", "a test"}};
  entry.make = [=](const Context& /*context*/) { return std::make_unique<TamperedSort>(after); };
  registry.sorts.push_back(entry);
  return failures(registry, "planted", "sorted");
}

TEST_CASE("an outside strategy joins the sweep at every level and shape, and passes if it is right") {
  std::vector scenarios{verify::awkward_scenarios(Shape::cic, 1).front(),
                        verify::awkward_scenarios(Shape::tsc, 1).front()};
  const verify::Sweep sweep =
      plan_sweep(verify::SweepRequest{}, scenarios, with_deposit(leave_alone, leave_alone), this_machine());
  for (const PrecisionRow& row : precision_rows) {
    for (const Shape shape : {Shape::cic, Shape::tsc}) {
      CHECK(std::ranges::any_of(sweep.pairings, [&](const verify::Pairing& pairing) {
        const Variant& variant = pairing.plan.variant;
        return pairing.plan.deposit.name == "planted" && variant.precision == row.precision &&
               variant.shape == shape && variant.quantities == Quantities::all;
      }));
    }
  }
  CHECK(deposit_failures(leave_alone, leave_alone).empty());
  CHECK(sort_failures([](Particles&, int) {}).empty());
}

TEST_CASE("verify catches mirrored weights of a single particle") {
  // The second call finds the same particle, and restores it.
  const Tamper mirror = [](const Particles& particles, const Field&, Moments&) {
    double* x = particles.offset[0].data<double>();
    double* chosen =
        std::find_if(x, x + particles.size, [](double s) { return std::abs(std::abs(s - 0.5) - 0.2) < 0.1; });
    *chosen = 1 - *chosen;
  };
  const std::string found = deposit_failures(mirror, mirror);
  CHECK_THAT(found, contains("[charge]") && contains("[current]") && contains("[mass]") &&
                        contains("[scalar mass]"));
}

TEST_CASE("verify catches a transposed alpha") {
  const Tamper reverse_b = [](const Particles&, const Field& b_node, Moments&) {
    const FieldView<double> b = b_node.view<double>();
    std::transform(b.data, b.data + 3 * b.points, b.data, std::negate());
  };
  const std::string found = deposit_failures(reverse_b, reverse_b);
  CHECK_THAT(found, contains("[mass]") && contains("[current]") && contains("[operator]"));
  CHECK_THAT(found, !contains("[charge]"));
}

TEST_CASE("verify names one entry of the mass matrix that is off by 1e-12") {
  const std::string found =
      deposit_failures(leave_alone, [](const Particles&, const Field&, Moments& moments) {
        if (moments.quantities == Quantities::scalar_mass) return;
        const int node = moments.mass.layout().index({4, 2, 1});
        moments.mass.view<double>().block(kind_of(Shape::cic, {0, 0, 0}), node)[5] += 1e-12;
      });
  CHECK_THAT(found, contains("[mass] step 0: M_yz between (4, 2, 1) and (4, 2, 1)"));
}

using Reselect = void (*)(const Particles& particles, Selection& selection, std::vector<Slot>& scratch);

/// The atomic deposit, of other particles than it was asked for.
struct ReselectingDeposit : Deposit {
  explicit ReselectingDeposit(Reselect change) : reselect(change) {}
  void add(const Context& context, const Particles& particles, const Selection& selection,
           const Field& b_node, Moments& moments) override {
    Selection other = selection;
    std::vector<Slot> scratch;
    reselect(particles, other, scratch);
    make_atomic()->add(context, particles, other, b_node, moments);
  }
  Reselect reselect;
};

Registry with_deposit(Reselect reselect, Order needs = Order::binned) {
  Registry registry = with_deposit(leave_alone, leave_alone);
  registry.deposits.back().needs = needs;
  registry.deposits.back().make = [=](const Context& /*context*/) {
    return std::make_unique<ReselectingDeposit>(reselect);
  };
  return registry;
}

TEST_CASE("verify catches a deposit that clears the moments, under a sort that never calls it twice") {
  const Tamper clear_current = [](const Particles&, const Field&, Moments& moments) {
    moments.current.zero();
  };
  const Tamper clear_mass = [](const Particles&, const Field&, Moments& moments) { moments.mass.zero(); };
  for (const Tamper clear : {clear_current, clear_mass}) {
    CHECK_THAT(failures(with_deposit(clear, leave_alone), "full", "planted", "mixed", true),
               contains("[second add] step 0: after two calls") && !contains("[selection]"));
  }
}

TEST_CASE("verify catches a deposit that takes more particles than were selected") {
  const Reselect ignore_skip = [](const Particles&, Selection& selection, auto&) {
    selection.skip = nullptr;
  };
  CHECK_THAT(failures(with_deposit(ignore_skip), "full", "planted", "mixed", true),
             contains("[selection] step 0: after Deposit::add with Selection::skip"));
  const Reselect from_slot_0 = [](const Particles&, Selection& selection, auto&) {
    selection.tail_begin = 0;
  };
  CHECK_THAT(failures(with_deposit(from_slot_0, Order::unordered), "none", "planted", "mixed", true),
             contains("[selection] step 0: after Deposit::add for a tail"));
}

template <Bin first_lost>
void lose_bins(const Particles& particles, Selection& selection, std::vector<Slot>& counts) {
  counts.assign(particles.grid().bin_count(), 0);
  std::copy_n(selection.count, std::min(first_lost, particles.grid().bin_count()), counts.begin());
  selection.count = counts.data();
}

TEST_CASE("even a quick sweep of every strategy catches a deposit that drops the high bins") {
  for (const Reselect lose : {lose_bins<1024>, lose_bins<65536>}) {
    CHECK(failures(with_deposit(lose), "full", "planted", "mixed", true).empty());
    CHECK_THAT(failures(with_deposit(lose), "full", "planted", "wide", true), contains("[mass] step 0"));
  }
  const std::vector scenarios = verify::awkward_scenarios(Shape::cic, 1);
  const verify::SweepRequest request{{{"cpu", "", "", "double", "gmres"}, {.preconditioner = "none"}}, true};
  CHECK(std::ranges::any_of(
      plan_sweep(request, scenarios, with_deposit(lose_bins<1024>), this_machine()).pairings,
      [&](const verify::Pairing& one) {
        return one.plan.deposit.name == "planted" && scenarios[one.scenario].name == "wide";
      }));
}

TEST_CASE("verify holds a deposit to its claim that it repeats") {
  const Tamper jitter = [](const Particles&, const Field&, Moments& moments) {
    static int calls = 0;
    moments.current.view<double>()(0, moments.current.layout().index({1, 2, 0})) *=
        1 + 0x1p-52 * (++calls % 7);
  };
  Registry registry = with_deposit(leave_alone, jitter);
  CHECK(failures(registry, "full", "planted").empty());
  registry.deposits.back().repeats = Repeats::on_cpu;
  CHECK_THAT(failures(registry, "full", "planted"), contains("[repeat] step 2"));
}

TEST_CASE("verify catches a NaN") {
  CHECK_THAT(
      deposit_failures(leave_alone,
                       [](const Particles&, const Field&, Moments& moments) {
                         moments.current.view<double>()(0, moments.current.layout().index({1, 2, 0})) = NAN;
                       }),
      contains("[current] step 0: J_x at (1, 2, 0) is nan"));
}

TEST_CASE("verify catches faulty sorts and pushes") {
  CHECK_THAT(sort_failures([](Particles& particles, int step) {
               if (step != 2) return;
               --particles.count.data()[particles.key.data()[particles.size - 1]];
               particles.binned = --particles.size;
             }),
             contains("[sort] step 2: particle") && contains("is lost"));
  CHECK_THAT(
      sort_failures([](Particles& particles, int) { particles.id.data()[0] = particles.id.data()[1]; }),
      contains("[sort] step 0: particle"));
  CHECK_THAT(
      sort_failures([](Particles& particles, int) { --particles.count.data()[particles.key.data()[0]]; }),
      contains("[sort] step 0: the bins hold"));
  CHECK_THAT(sort_failures([](Particles& particles, int step) {
               if (step > 0) particles.velocity[1].data<double>()[7] += 1e-11;
             }),
             contains("[push v] step 1: v_y of particle"));
  CHECK_THAT(sort_failures([](Particles& particles, int step) {
               if (step > 0) particles.offset[2].data<double>()[7] *= 1 - 1e-9;
             }),
             contains("[push x] step 1: offset_z of particle"));
}

/// The full sort, with a push that displaces nothing.
struct ForgetfulSort : TamperedSort {
  ForgetfulSort() : TamperedSort([](Particles& /*particles*/, int /*step*/) {}) {}
  void push(const Context& context, Particles& particles, const Fields& fields) override {
    std::fill_n(fields.shift.bytes().data(), fields.shift.bytes().size(), std::byte{0});
    Sort::push(context, particles, fields);
  }
};

TEST_CASE("a push that does not displace is refused, or caught if its entry claims that it does") {
  Registry registry = catalog();
  SortEntry entry{{"planted", "a test"}};
  entry.make = [](const Context& /*context*/) { return std::make_unique<ForgetfulSort>(); };
  registry.sorts.push_back(entry);
  CHECK_THROWS_WITH(failures(registry, "planted", "sorted", "flow"), contains("does not displace"));
  registry.sorts.back().displaces = true;
  CHECK_THAT(failures(registry, "planted", "sorted", "flow"), contains("[push x] step 2"));
}

TEST_CASE("a push of bins that does not say that it heeds the limits is refused an absorber") {
  Registry registry = catalog();
  std::ranges::find(registry.sorts, "incremental", &SortEntry::name)->heeds_limits = false;
  CHECK_THROWS_WITH(failures(registry, "incremental", "sorted", "driven"), contains("stay in the absorber"));
  CHECK(failures(registry, "incremental", "sorted", "absorbing").empty());
}

}  // namespace
}  // namespace semipic::test
