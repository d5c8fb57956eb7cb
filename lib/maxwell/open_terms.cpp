#include "lib/maxwell/open_terms.hpp"

#include "lib/comm/typed_messages.hpp"
#include "lib/core/box.hpp"
#include "lib/core/error.hpp"

namespace semipic::detail {
namespace {

std::vector<int> face_nodes(const Mesh& mesh) {
  std::vector<int> numbers;
  if (mesh.open == 0) return numbers;
  int number = 0;
  for_each_point_by_row(mesh.nodes, [&](Int3 node) {
    if (mesh.open_faces_at(node, mesh.nodes) != 0) numbers.push_back(number);
    ++number;
  });
  return numbers;
}

std::vector<double> conductivities(const Context& context, const Mesh& mesh) {
  const Problem& problem = context.problem();
  if (!problem.has_layer()) return {};
  ProfileSampler sampler(context.exec(), problem.outside.conductivity, problem.grid, context.layout());
  const Array<double> values(context.exec(), mesh.owned());
  sampler.sample({nullptr, mesh.owned()}, 0, values.data());
  refuse_together(context, sampler.trouble(true));
  return values.download();
}

}  // namespace

void refuse_together(const Context& context, const std::string& complaint) {
  if (const std::string first = first_text(context.communicator(), complaint); !first.empty())
    throw BadInput(first);
}

OpenTerms::OpenTerms(const Context& context, const Mesh& mesh)
    : exec_(context.exec()), faces_(exec_, face_nodes(mesh)) {
  const Problem& problem = context.problem();
  const std::vector<double> sigma = conductivities(context, mesh);
  std::vector<int> layer;
  std::vector<double> damping;
  for (int number = 0; number < std::ssize(sigma); ++number) {
    if (sigma[number] == 0) continue;
    layer.push_back(number);
    damping.push_back(problem.theta * problem.dt * sigma[number]);
  }
  layer_ = {exec_, layer};
  damping_ = {exec_, damping};
  view_ = {mesh,
           coefficients_of(problem).curl,
           problem.outside.admittance,
           {faces_.data(), faces_.size()},
           {layer_.data(), layer_.size()},
           damping_.data()};
}

void OpenTerms::add(Planes e, Planes y, const int* skip) const {
  kernels<OpenKernels>(exec_).add(exec_, view_, e, y, skip);
}

void OpenTerms::lump(Planes plasma) const { kernels<OpenKernels>(exec_).lump(exec_, view_, plasma); }

void OpenTerms::amend(const CheapOperator& p, const ChebyshevStep& step, const int* skip) const {
  kernels<OpenKernels>(exec_).amend(exec_, view_, p, step, skip);
}

void OpenTerms::complete(unsigned faces, Planes plasma, Planes r, Planes z, const int* skip) const {
  if ((faces & view_.mesh.open) != 0)
    kernels<OpenKernels>(exec_).complete(exec_, view_, faces, plasma, r, z, skip);
}

std::vector<float> OpenTerms::mean_damping(int axis) const {
  const Int3 nodes = view_.mesh.nodes;
  const std::vector<int> numbers = layer_.download();
  const std::vector<double> damping = damping_.download();
  std::vector<double> means(nodes[axis]);
  for (std::size_t i = 0; i < numbers.size(); ++i)
    means[point_at(numbers[i], nodes)[axis]] +=
        damping[i] * nodes[axis] / static_cast<double>(product(nodes));
  return {means.begin(), means.end()};
}

}  // namespace semipic::detail
