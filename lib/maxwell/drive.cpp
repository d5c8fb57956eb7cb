#include "lib/maxwell/drive.hpp"

#include <numbers>

namespace semipic::detail {

VectorSampler::VectorSampler(const Context& context, const Profiles& profiles, NodeList nodes)
    : nodes_(nodes), values_(context.exec(), 3 * nodes.size) {
  for (const Profile& profile : profiles)
    samplers_.emplace_back(context.exec(), profile, context.problem().grid, context.layout());
}

double* VectorSampler::at(double time) {
  for (std::size_t c = 0; c < samplers_.size(); ++c)
    samplers_[c].sample(nodes_, time, values_.data() + c * nodes_.size);
  return values_.data();
}

std::string VectorSampler::trouble() const {
  for (const ProfileSampler& sampler : samplers_) {
    if (std::string trouble = sampler.trouble(); !trouble.empty()) return trouble;
  }
  return {};
}

Drive::Drive(const Context& context, const Mesh& mesh, const OpenTerms* open)
    : context_(context),
      view_{open != nullptr ? open->view() : OpenView{mesh}, coefficients_of(context.problem()).plasma},
      sums_(context.exec(), DriveKernels::sums, Space::pinned) {
  const Surroundings& outside = context.problem().outside;
  if (outside.e_outside) e_outside_ = {context, *outside.e_outside, view_.open.faces};
  if (outside.b_outside) b_outside_ = {context, *outside.b_outside, view_.open.faces};
  if (context.problem().has_antenna()) antenna_ = {context, outside.j_external, {nullptr, mesh.owned()}};
}

void Drive::add_to(Planes rhs, const Fields& fields, std::int64_t step) {
  const Problem& problem = context_.problem();
  const double time = (static_cast<double>(step) + problem.theta) * problem.dt;
  view_.e_initial = planes_of(fields.e_initial);
  view_.b_initial = planes_of(fields.b_initial);
  view_.e_outside = e_outside_.at(time);
  view_.b_outside = b_outside_.at(time);
  view_.antenna = antenna_.at(time);
  kernels<DriveKernels>(context_.exec()).add(context_.exec(), view_, fields.b, rhs);
}

void Drive::check() const {
  for (const VectorSampler* source : {&e_outside_, &b_outside_, &antenna_})
    refuse_together(context_, source->trouble());
}

Ledger Drive::booked(const Fields& fields) {
  const Problem& problem = context_.problem();
  Executor& exec = context_.exec();
  kernels<DriveKernels>(exec).sum_work(exec, view_, planes_of(fields.e_theta), sums_.data());
  exec.synchronize();
  const double to_energy = problem.grid.cell_volume() / (4 * std::numbers::pi * problem.theta);
  Ledger ledger;
  ledger.energy[Ledger::poynting] = to_energy * sums_.data()[DriveKernels::through_faces];
  ledger.energy[Ledger::layer] = to_energy * sums_.data()[DriveKernels::in_layer];
  ledger.energy[Ledger::antenna] = to_energy * sums_.data()[DriveKernels::by_antenna];
  return ledger;
}

void Drive::move_charge(Fields& fields, Field& scratch) const {
  const Problem& problem = context_.problem();
  if (!problem.has_antenna() && !problem.has_layer()) return;
  Executor& exec = context_.exec();
  const DriveKernels& table = kernels<DriveKernels>(exec);
  table.current(exec, view_, planes_of(fields.e_theta), planes_of(scratch));
  context_.halo().copy(scratch, Parity::electric);
  table.drain(exec, view_.open.mesh, 1 / (problem.theta * view_.plasma) * coefficients_of(problem).curl,
              scratch, fields.held_charge);
}

}  // namespace semipic::detail
