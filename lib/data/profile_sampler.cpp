#include "lib/data/profile_sampler.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/core/box.hpp"

namespace semipic::detail {

std::string complaint(const Profile& profile, double value, Real3 position, double time) {
  return fmt::format("{}: \"{:.200}\" is {:.6g} at x = {:.6g}, y = {:.6g}, z = {:.6g}{}, but must {}",
                     profile.path, profile.text, value, position.x, position.y, position.z,
                     profile.timed ? fmt::format(", t = {:.6g}", time) : "",
                     std::isfinite(value) ? "not be negative" : "be finite");
}

ProfileSampler::ProfileSampler(Executor& exec, const Profile& profile, const Grid& grid, const Layout& layout)
    : exec_(&exec),
      profile_(&profile),
      spacing_(grid.spacing()),
      layout_(layout),
      code_(exec, profile.uniform() ? Profile{profile.value}.code : profile.code) {}

void ProfileSampler::sample(NodeList nodes, double time, double* values) {
  if (values == values_ && (!profile_->timed || time == time_)) return;
  nodes_ = nodes, time_ = time, values_ = values;
  kernels<ProfileKernels>(*exec_).sample(*exec_, {code_.data(), static_cast<int>(code_.size())}, layout_,
                                         spacing_, nodes, time, values);
}

std::string ProfileSampler::trouble(bool non_negative) const {
  if (profile_->uniform() || nodes_.size == 0) return {};
  std::vector<double> values(nodes_.size);
  exec_->download(values.data(), values_, values.size() * sizeof(double));
  const auto bad = std::ranges::find_if(
      values, [&](double value) { return !std::isfinite(value) || (non_negative && value < 0); });
  if (bad == values.end()) return {};
  auto number = static_cast<int>(bad - values.begin());
  if (nodes_.numbers != nullptr) exec_->download(&number, nodes_.numbers + number, sizeof number);
  const Int3 node = layout_.first + point_at(number, layout_.nodes);
  return complaint(*profile_, *bad, {node.x * spacing_.x, node.y * spacing_.y, node.z * spacing_.z}, time_);
}

}  // namespace semipic::detail
