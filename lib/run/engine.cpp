#include "lib/run/engine.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "lib/core/error.hpp"
#include "lib/run/meters.hpp"
#include "reference/reference.hpp"

namespace semipic {
namespace {

class StrategyEngine final : public Engine {
 public:
  StrategyEngine(const Problem& problem, const Plan& plan, const Communicator& communicator)
      : simulation_(problem, plan, communicator),
        shares_memory_(plan.solver.is_library && !is_gpu(plan.variant.backend)) {}

  const Context& context() const override { return simulation_.context(); }
  State& state() override { return simulation_.state(); }
  std::vector<Array<std::byte>*> carried_arrays() override { return simulation_.carried_arrays(); }

  void start() override { simulation_.start(); }
  void resume() override {}  // the carried arrays are all that `start` would make
  SolveReport step() override { return simulation_.step(); }
  Totals totals() override { return simulation_.totals(); }
  std::uint64_t peak_memory_bytes() const override {
    return shares_memory_ ? host_memory_use().peak_resident : context().exec().memory_use().peak;
  }
  Maxwell* maxwell() override { return &simulation_.maxwell(); }

 private:
  Simulation simulation_;
  bool shares_memory_;  ///< with a library, whose arrays only the system counts
};

class ReferenceEngine final : public Engine {
 public:
  ReferenceEngine(const Problem& problem, const Plan& plan)
      : store_(problem, plan),
        previous_charge_(store_.context().exec(), product(problem.grid.nodes()) * sizeof(double)) {}

  const Context& context() const override { return store_.context(); }

  State& state() override {
    if (std::exchange(store_is_behind_, false)) {
      store_.load(reference_->state());
      GaussMemory& gauss = store_.state().gauss;
      gauss.background = reference_->gauss().background;
      gauss.has_earlier = !reference_->gauss().earlier.values.empty();
      if (gauss.has_earlier) gauss.earlier.upload(reference_->gauss().earlier);
      store_open_memory();
    }
    return store_.state();
  }

  std::vector<Array<std::byte>*> carried_arrays() override {
    if (reference_) previous_charge_.upload(std::as_bytes(std::span(reference_->previous_charge().values)));
    return {&previous_charge_};
  }

  void start() override {
    reference_.emplace(context().problem(), store_.download(), store_.plan().choice.solver);
    reference_->ledger() = store_.state().ledger;
    const GaussMemory& gauss = store_.state().gauss;
    if (gauss.has_earlier) reference_->gauss() = {gauss.earlier.download(), gauss.background};
    reference_->work() = store_.state().watch.work;
    take_open_memory();
    store_is_behind_ = true;
  }

  void resume() override {
    start();
    context().exec().download(reference_->previous_charge().values.data(), previous_charge_.data(),
                              previous_charge_.size());
  }

  SolveReport step() override {
    const Timers::Scope stage(context().timers(), "step");
    SolveReport report = reference_->step();
    report.products = report.iterations;
    if (report.outcome != SolveReport::Outcome::not_converged) ++store_.state().step;
    store_.state().ledger = reference_->ledger();
    store_.state().watch.work = reference_->work();
    store_is_behind_ = true;
    return report;
  }

  Totals totals() override {
    const Timers::Scope stage(context().timers(), "diagnostics");
    return reference_->totals();
  }

  std::uint64_t next_id() override { return context().problem().injects() ? reference_->open().next_id : 0; }

  Watch& watch() override { return store_.state().watch; }

  /// The reference allocates outside any executor.
  std::uint64_t peak_memory_bytes() const override { return host_memory_use().peak_resident; }

 private:
  void store_open_memory() {
    const reference::OpenMemory& open = reference_->open();
    Fields& fields = store_.state().fields;
    fields.initial_known = context().problem().damps_fields();
    if (fields.initial_known)
      fields.e_initial.upload(open.initial.e), fields.b_initial.upload(open.initial.b);
    if (!open.held.now.values.empty())
      fields.held_charge.upload(open.held.now), fields.coming_charge.upload(open.held.coming);
  }

  void take_open_memory() {
    reference::OpenMemory& open = reference_->open();
    const State& state = store_.state();
    const Fields& fields = state.fields;
    open.step = state.step;
    open.next_id = std::max(open.next_id, state.particles.next_id);
    if (fields.initial_known) open.initial = {fields.e_initial.download(), fields.b_initial.download(), {}};
    if (context().problem().holds_charge())
      open.held = {fields.held_charge.download(), fields.coming_charge.download()};
  }

  Simulation store_;
  Array<std::byte> previous_charge_;
  std::optional<reference::Simulation> reference_;
  bool store_is_behind_ = false;
};

}  // namespace

std::unique_ptr<Engine> make_engine(const Problem& problem, const Plan& plan,
                                    const Communicator& communicator) {
  if (plan.variant.backend != Backend::reference)
    return std::make_unique<StrategyEngine>(problem, plan, communicator);
  if (!plan.stages.empty()) {
    throw Unsupported("backend=reference cannot run the stage " + plan.stages.front().name +
                      "; use backend=cpu");
  }
  return std::make_unique<ReferenceEngine>(problem, plan);
}

}  // namespace semipic
