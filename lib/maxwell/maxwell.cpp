#include "lib/maxwell/maxwell.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "lib/maxwell/drive.hpp"
#include "lib/maxwell/field_kernels.hpp"
#include "lib/maxwell/mesh.hpp"
#include "lib/maxwell/refinement.hpp"

namespace semipic {
namespace {

Vector stored_values(const Field& field) {
  return {field.bytes().data(), field.scalar(), field.layout().size() * field.planes()};
}

Field scalar_field(const Context& context) {
  return {context.exec(), context.layout(), Location::node, Scalar::f64, 1};
}

}  // namespace

struct Maxwell::Parts {
  Parts(const Context& context, const SolverChoice& choice)
      : table(kernels<FieldKernels>(context.exec())),
        sweeper(context),
        a(context, sweeper, choice),
        refinement(context, a, choice),
        rhs(context.exec(), Scalar::f64, a.size()),
        x(context.exec(), Scalar::f64, a.size()),
        guess(context.exec(), Scalar::f64, a.size()),
        kept_charge(scalar_field(context)),
        stepped(context.exec(), 1),
        charge{scalar_field(context), scalar_field(context)},
        sums(context.exec(), FieldSums::count) {
    guess.bytes().zero();
    stepped.zero();
    if (context.problem().scheme.centres_b())
      b_centred = {context.exec(), context.layout(), Location::cell, row_of(context.precision()).field, 3};
    if (context.problem().scheme.relativistic)
      turning = {context.exec(), context.layout(), Location::node, Scalar::f64, 3};
    const auto& open = sweeper.open_terms();
    if (open || context.problem().has_antenna())
      drive.emplace(context, sweeper.mesh(), open ? &*open : nullptr);
  }

  Carried carried() const { return {guess.data<double>(), kept_charge.view<double>().data, stepped.data()}; }

  const FieldKernels& table;
  Sweeper sweeper;
  FieldOperator a;
  Refinement refinement;
  RealArray rhs, x, guess;
  Field kept_charge;
  Array<std::byte> stepped;
  std::array<Field, 2> charge;  ///< scratch for smoothing it
  Array<double> sums;
  Field b_centred;
  Field turning;  ///< with relativity, where the first half of `b_node` is made
  std::optional<detail::Drive> drive;
};

Maxwell::Maxwell(const Context& context, const SolverChoice& choice)
    : context_(context), parts_(std::make_unique<Parts>(context, choice)) {}

Maxwell::~Maxwell() = default;

void Maxwell::sample_external(Fields& fields) {
  const Profiles& profiles = context_.problem().outside.b_external;
  if (profiles.zero() || fields.b_external.planes() > 0) return;
  detail::VectorSampler sampler(context_, profiles, {nullptr, parts_->sweeper.mesh().owned()});
  fields.b_external = {context_.exec(), context_.layout(), Location::node, fields.b_node.scalar(), 3};
  parts_->sweeper.copy({sampler.at(0)}, planes_of(fields.b_external));
  detail::refuse_together(context_, sampler.trouble());
  context_.halo().copy(fields.b_external, Parity::even);
}

void Maxwell::start(Fields& fields) {
  sample_external(fields);
  const Planes guess = planes_of(vector_of(parts_->guess));
  parts_->sweeper.copy_unpinned(planes_of(fields.e), guess);
  parts_->sweeper.copy_unpinned(guess, planes_of(fields.e));
  parts_->stepped.zero();
  context_.halo().copy(fields.e, Parity::electric);
  make_b_node(fields);
  if (!context_.problem().damps_fields() || std::exchange(fields.initial_known, true)) return;
  parts_->sweeper.copy(planes_of(fields.e), planes_of(fields.e_initial));
  parts_->table.average_b(context_.exec(), parts_->sweeper.mesh(), fields.b, fields.b_initial);
}

SolveReport Maxwell::solve(Solver& solver, Fields& fields, const Moments& moments, std::int64_t step) {
  Sweeper& sweeper = parts_->sweeper;
  std::array<Field, 3>& scratch = sweeper.scratch(Scalar::f64);
  const int passes = context_.problem().smoothing.passes;
  const Vector rhs = vector_of(parts_->rhs);
  const Vector x = vector_of(parts_->x);

  Planes current = planes_of(moments.current);
  if (passes > 0) {
    const bool as_it_is = sweeper.marches() && current.scalar == Scalar::f64;
    const Operand input = as_it_is ? Operand{current} : sweeper.stage(current, scratch[0]);
    current = sweeper.filter(input, passes, scratch[0], scratch[1]).planes;
  }
  parts_->table.set_up(context_.exec(), context_.problem(), sweeper.mesh(), fields, current,
                       parts_->refinement.takes_guess() ? vector_of(parts_->guess) : Vector{}, rhs, x);
  std::optional<detail::Drive>& drive = parts_->drive;
  if (drive) drive->add_to(planes_of(rhs), fields, step);
  {
    const Timers::Scope span(context_.timers(), solve_set_up);
    parts_->a.store_mass(moments.mass);
  }
  SolveReport report = parts_->refinement.solve(solver, rhs, x, [&] { publish(fields); });
  if (drive && !std::isfinite(report.residual)) drive->check();
  return report;
}

void Maxwell::book_sources(Fields& fields, Ledger& booked) {
  std::optional<detail::Drive>& drive = parts_->drive;
  if (!drive) return;
  drive->move_charge(fields, parts_->sweeper.scratch(Scalar::f64)[0]);
  booked += drive->booked(fields);
}

void Maxwell::publish(Fields& fields) {
  Sweeper& sweeper = parts_->sweeper;
  std::array<Field, 3>& scratch = sweeper.scratch(Scalar::f64);
  const int passes = context_.problem().smoothing.passes;
  const Vector x = vector_of(parts_->x);
  sweeper.copy_unpinned(planes_of(x), planes_of(fields.e_theta));
  if (sweeper.marches() && passes > 0) context_.halo().copy(fields.e_theta, Parity::electric);
  Field& felt = *sweeper.filter(operand_of(fields.e_theta), passes, scratch[0], scratch[1]).field;
  context_.halo().copy(felt, Parity::electric);
  combine(context_, 1, stored_values(felt), 0, stored_values(fields.e_push));
}

double Maxwell::damping(const Fields& fields) {
  const Problem& problem = context_.problem();
  parts_->table.sum_changes(context_.exec(), problem, parts_->sweeper.mesh(), fields, parts_->sums.data());
  return (2 * problem.theta - 1) * problem.grid.cell_volume() / (8 * std::numbers::pi) *
         parts_->sums.download()[0];
}

void Maxwell::advance(Fields& fields, const Moments& moments) {
  parts_->table.advance(context_.exec(), context_.problem(), parts_->sweeper.mesh(), fields, moments,
                        parts_->carried());
  std::swap(fields.b_node, fields.b_node_old);
  make_b_node(fields);
}

void Maxwell::make_b_node(Fields& fields) {
  const Problem& problem = context_.problem();
  if (!problem.scheme.relativistic) return make_turning_field(fields, fields.b_node);
  const std::size_t bytes = parts_->turning.bytes().size();
  make_turning_field(fields, parts_->turning);
  context_.exec().copy_within(fields.b_node.bytes().data(), parts_->turning.bytes().data(), bytes);
  Sweeper& sweeper = parts_->sweeper;
  std::array<Field, 3>& scratch = sweeper.scratch(Scalar::f64);
  if (sweeper.marches() && problem.smoothing.passes > 0) context_.halo().copy(fields.e, Parity::electric);
  Field& felt = *sweeper.filter(operand_of(fields.e), problem.smoothing.passes, scratch[0], scratch[1]).field;
  context_.halo().copy(felt, Parity::electric);
  context_.exec().copy_within(starting_e<double>(fields.b_node).data, felt.bytes().data(), bytes);
}

void Maxwell::make_turning_field(Fields& fields, Field& b_node) {
  context_.halo().copy(fields.b, Parity::magnetic);
  const Mesh& mesh = parts_->sweeper.mesh();
  const bool centres = context_.problem().scheme.centres_b();
  if (centres) {
    parts_->table.centre_b(context_.exec(), context_.problem(), mesh, fields, parts_->b_centred);
    context_.halo().copy(parts_->b_centred, Parity::magnetic);
  }
  parts_->table.average_b(context_.exec(), mesh, centres ? parts_->b_centred : fields.b, b_node);
  if (context_.problem().scheme.filters_b()) filter_b_node(b_node);
  context_.halo().copy(b_node, Parity::magnetic);
  // The external field has no image in a wall, so it is added after the ghosts are filled.
  const Real3 external = context_.problem().b_external;
  if (external != Real3{}) parts_->table.add_uniform(context_.exec(), external, b_node);
  if (fields.b_external.planes() > 0)
    combine(context_, 1, stored_values(fields.b_external), 1, stored_values(b_node));
}

void Maxwell::filter_b_node(Field& b_node) {
  Sweeper& sweeper = parts_->sweeper;
  std::array<Field, 3>& scratch = sweeper.scratch(Scalar::f64);
  const Operand filtered = sweeper.smooth(operand_of(b_node, Parity::magnetic),
                                          context_.problem().smoothing.passes, scratch[0], scratch[1]);
  sweeper.copy(filtered.planes, planes_of(b_node));
}

FieldTotals Maxwell::totals(const Fields& fields, const Moments& moments) {
  const Problem& problem = context_.problem();
  auto& [mean, spare] = parts_->charge;
  parts_->table.mean_charge(context_.exec(), moments, parts_->carried(), mean);
  Field& charge =
      *parts_->sweeper.filter(operand_of(mean, Parity::charge), problem.smoothing.passes, mean, spare).field;
  context_.halo().copy(charge, Parity::charge);
  parts_->table.sum_up(context_.exec(), problem, parts_->sweeper.mesh(), fields, charge, parts_->sums.data());
  context_.sum_on_device(parts_->sums.data(), FieldSums::count);

  const std::vector<double> sums = parts_->sums.download();
  const double to_energy = problem.grid.cell_volume() / (8 * std::numbers::pi);
  return {to_energy * sums[FieldSums::e_squared], to_energy * sums[FieldSums::b_squared],
          std::sqrt(sums[FieldSums::gauss_squared] / static_cast<double>(product(problem.grid.cells)))};
}

FieldOperator& Maxwell::field_operator() { return parts_->a; }
Vector Maxwell::right_hand_side() const { return vector_of(parts_->rhs); }
Vector Maxwell::solution() const { return vector_of(parts_->x); }

Field Maxwell::apply(const Moments& moments, const Field& x) {
  FieldOperator& a = parts_->a;
  const RealArray input(context_.exec(), a.scalar(), a.size());
  const RealArray output(context_.exec(), a.scalar(), a.size());
  Field result(context_.exec(), context_.layout(), Location::node, Scalar::f64, 3);
  a.set_mass(moments.mass);
  parts_->sweeper.copy(planes_of(x), planes_of(vector_of(input)));
  a.apply(vector_of(input), vector_of(output));
  parts_->sweeper.copy(planes_of(vector_of(output)), planes_of(result));
  context_.exec().synchronize();
  return result;
}

std::vector<Array<std::byte>*> Maxwell::carried_arrays() {
  return {&parts_->guess.bytes(), &parts_->kept_charge.bytes(), &parts_->stepped};
}

std::uint64_t maxwell_bytes(const Problem& problem, const Layout& layout, Precision precision,
                            const SolverChoice& choice, Backend backend) {
  const Mesh mesh = mesh_of(layout, problem.shape);
  const detail::InnerPrecision inner = detail::inner_precision_of(choice, precision);
  const std::uint64_t mass = detail::StoredMass::bytes(mesh, precision, choice, can_march(layout, backend));
  const std::uint64_t plasma = 4 * mesh.owned() * sizeof(float);
  const std::uint64_t vectors =
      4 * 3 * mesh.owned() * sizeof(double);  // right-hand side, solution, guess, residual
  const std::uint64_t charges = 3 * mesh.stored() * sizeof(double);
  const std::uint64_t scratch =
      9 * mesh.stored() * (sizeof(double) + (inner != detail::InnerPrecision::full ? sizeof(float) : 0));
  const std::uint64_t b_centred =
      problem.scheme.centres_b() ? 3 * mesh.stored() * size_of(row_of(precision).field) : 0;
  const int open_planes = (problem.damps_fields() ? 6 : 0) + (problem.holds_charge() ? 2 : 0) +
                          (problem.stops_particles() ? 2 : 0) + (problem.has_antenna() ? 3 : 0) +
                          (problem.outside.b_external.zero() ? 0 : 3);
  const int relativistic_planes = problem.scheme.relativistic ? 9 : 0;
  return mass + plasma + vectors + charges + scratch + b_centred +
         (open_planes + relativistic_planes) * mesh.stored() * sizeof(double);
}

std::uint64_t vector_bytes(const Layout& layout, Precision precision, const SolverChoice& choice) {
  const bool full = detail::inner_precision_of(choice, precision) == detail::InnerPrecision::full;
  return 3 * product(layout.nodes) * (full ? sizeof(double) : sizeof(float));
}

std::uint64_t krylov_bytes(const Layout& layout, Precision precision, const SolverChoice& choice) {
  const std::uint64_t restart = std::min(choice.restart, choice.max_iterations);
  const std::uint64_t vectors = (choice.preconditioner != "none" ? 2 : 1) * restart + 1;
  const std::uint64_t small_problem = 2 * restart * restart * sizeof(double);
  return vectors * vector_bytes(layout, precision, choice) + small_problem;
}

// It iterates in the Sweeper's FP32 scratch, which FP32 iterations have anyway.
std::uint64_t chebyshev_bytes(const Layout& layout, Precision precision, const SolverChoice& choice) {
  const bool full = detail::inner_precision_of(choice, precision) == detail::InnerPrecision::full;
  return full ? 9 * layout.size() * sizeof(float) : 0;
}

std::uint64_t field_solve_bytes(const Problem& problem, const Layout& layout, Precision precision,
                                const SolverChoice& choice) {
  return maxwell_bytes(problem, layout, precision, choice) + krylov_bytes(layout, precision, choice) +
         (choice.preconditioner != "none" ? chebyshev_bytes(layout, precision, choice) : 0);
}

}  // namespace semipic
