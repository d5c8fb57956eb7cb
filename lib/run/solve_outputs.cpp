#include "lib/run/solve_outputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/comm/typed_messages.hpp"
#include "lib/core/box.hpp"
#include "lib/core/error.hpp"
#include "lib/maxwell/operator.hpp"
#include "lib/run/console.hpp"
#include "lib/run/run_folder.hpp"

namespace semipic::detail {
namespace {

constexpr double most_entries = 1e8;
constexpr double bytes_per_entry = 36;

struct Entry {
  std::int64_t row, column;
  double value;
};

/// How many nodes apart along one axis the operator can couple two.
int coupling_range(const Problem& problem) { return reach_of(problem.shape) + 2 * problem.smoothing.passes; }

/// At most: the 7-point filter spreads by one step along one axis in each pass.
double entries_of(const Problem& problem) {
  const Int3 nodes = problem.grid.nodes();
  const int range = coupling_range(problem), reach = reach_of(problem.shape);
  const auto ways = [&](int axis, int distance) {
    return distance == 0 || 2 * distance == nodes[axis] ? 1 : 2;
  };
  double neighbours = 0;
  for_each_point(
      {std::min(range, nodes.x / 2) + 1, std::min(range, nodes.y / 2) + 1, std::min(range, nodes.z / 2) + 1},
      [&](Int3 d) {
        const int steps = std::max(d.x - reach, 0) + std::max(d.y - reach, 0) + std::max(d.z - reach, 0);
        if (problem.smoothing.stencil == 27 || steps <= range - reach)
          neighbours += ways(0, d.x) * ways(1, d.y) * ways(2, d.z);
      });
  return block_entries * neighbours * static_cast<double>(product(nodes));
}

/// Cuts an axis into stretches that are each longer than two ranges. Nodes at the same place in their
/// stretches then reach no node in common, so one product finds all their columns.
class Stretches {
 public:
  Stretches(int nodes, bool periodic, int range)
      : nodes_(nodes), periodic_(periodic), count_(std::max(1, nodes / (2 * range + 1))) {}

  int places() const { return (nodes_ + count_ - 1) / count_; }
  /// For each node, the nearest one at this place; -1 if there is none.
  std::vector<int> nearest(int place) const {
    std::vector<int> result(nodes_, -1), distance(nodes_, nodes_);
    for (int stretch = 0; stretch < count_; ++stretch) {
      const int source = start(stretch) + place;
      if (source >= start(stretch + 1)) continue;
      for (int step = -places(); step <= places(); ++step) {
        const int node = periodic_ ? (source + step + 2 * nodes_) % nodes_ : source + step;
        if (node < 0 || node >= nodes_ || std::abs(step) >= distance[node]) continue;
        distance[node] = std::abs(step);
        result[node] = source;
      }
    }
    return result;
  }

 private:
  int start(int stretch) const { return static_cast<int>(std::int64_t{stretch} * nodes_ / count_); }

  int nodes_;
  bool periodic_;
  int count_;
};

class SystemWriter {
 public:
  SystemWriter(const Context& context, Path folder) : context_(context), folder_(std::move(folder)) {}

  /// It is found by applying the operator, so it is the one that the residual is measured with.
  void write_matrix(LinearOperator& a) const {
    const Grid& grid = context_.problem().grid;
    const auto stretches = [&](int axis) {
      return Stretches(grid.nodes()[axis], grid.periodic(axis), coupling_range(context_.problem()));
    };
    const std::array along{stretches(0), stretches(1), stretches(2)};
    Array<double> in(context_.exec(), a.size());
    const Array<double> out(context_.exec(), a.size());
    std::vector<double> probe(a.size());
    std::vector<Entry> entries;
    for_each_point({along[0].places(), along[1].places(), along[2].places()}, [&](Int3 place) {
      const std::array nearest{along[0].nearest(place.x), along[1].nearest(place.y),
                               along[2].nearest(place.z)};
      const auto source = [&](Int3 node) {
        return Int3{nearest[0][node.x], nearest[1][node.y], nearest[2][node.z]};
      };
      for (int j = 0; j < 3; ++j) {
        for_each_unknown(
            [&](std::size_t i, Int3 node, int c) { probe[i] = c == j && source(node) == node ? 1 : 0; });
        in.upload(probe);
        a.apply({in.data(), Scalar::f64, a.size()}, {out.data(), Scalar::f64, a.size()});
        const std::vector<double> columns = out.download();
        for_each_unknown([&](std::size_t i, Int3 node, int c) {
          if (columns[i] != 0)
            entries.push_back({number_of(node, c), number_of(source(node), j), columns[i]});
        });
      }
    });
    write("A.mtx", std::move(entries), true);
  }

  void write_vector(const char* name, Vector vector) const {
    std::vector<double> values(vector.size);
    context_.exec().download(values.data(), vector.data, values.size() * sizeof(double));
    std::vector<Entry> entries;
    for_each_unknown([&](std::size_t i, Int3 node, int c) {
      entries.push_back({number_of(node, c), 1, values[i]});
    });
    write(name, std::move(entries), false);
  }

 private:
  /// Calls `visit(index in a Vector, global node, component)`.
  template <class Visit>
  void for_each_unknown(const Visit& visit) const {
    std::size_t i = 0;
    for (int c = 0; c < 3; ++c)
      for_each_point_by_row(context_.layout().nodes,
                            [&](Int3 node) { visit(i++, node + context_.layout().first, c); });
  }

  /// From 1, and the same on any number of ranks.
  std::int64_t number_of(Int3 node, int component) const {
    const Int3 nodes = context_.problem().grid.nodes();
    return 3 * ((std::int64_t{node.x} * nodes.y + node.y) * nodes.z + node.z) + component + 1;
  }

  void write(const char* name, std::vector<Entry> entries, bool sparse) const {
    const Communicator& ranks = context_.communicator();
    if (ranks.rank() != 0) send_sequence(ranks, entries, 0);
    for (int rank = 1; rank < ranks.size() && ranks.rank() == 0; ++rank)
      std::ranges::copy(receive_sequence<std::vector<Entry>>(ranks, rank), std::back_inserter(entries));
    on_rank_zero(ranks, [&] {
      std::ranges::sort(entries, {}, [](const Entry& entry) { return std::pair(entry.column, entry.row); });
      const std::int64_t size = 3 * product(context_.problem().grid.nodes());
      std::string text = sparse ? fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n",
                                              size, entries.size())
                                : fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", size);
      create_folder(folder_);
      const PartFile part(folder_ / name);
      const Descriptor file(part.part(), O_WRONLY | O_CREAT | O_TRUNC);
      std::uint64_t written = 0;
      for (const Entry& entry : entries) {
        if (sparse) fmt::format_to(std::back_inserter(text), "{} {} ", entry.row, entry.column);
        fmt::format_to(std::back_inserter(text), "{}\n", entry.value);
        if (text.size() < 1 << 20 && &entry != &entries.back()) continue;
        file.write_at(written, text);
        written += text.size();
        text.clear();
      }
      part.commit();
    });
  }

  const Context& context_;
  Path folder_;
};

}  // namespace

std::vector<Path> system_files(const Path& folder, std::int64_t after_step) {
  constexpr std::string_view prefix = "step_";
  std::vector<Path> files;
  for (const Path& system : files_in(folder / "systems")) {
    const std::string name = system.filename().string();
    if (!name.starts_with(prefix) || std::atoll(name.c_str() + prefix.size()) <= after_step) continue;
    for (const char* file : {"A.mtx", "b.mtx", "x.mtx"}) {
      if (std::filesystem::exists(system / file)) files.push_back(system / file);
    }
  }
  return files;
}

void check_system_size(const Case& setup) {
  if (setup.output.systems_at.empty()) return;
  const double entries = entries_of(setup.problem);
  if (entries <= most_entries) return;
  throw Unsupported(
      fmt::format("output.systems_at: the matrix has {} rows and up to {:.3g} entries, about {} of text, and "
                  "the limit is {:.0e} entries; use "
                  "fewer cells or smoothing passes",
                  3 * product(setup.problem.grid.nodes()), entries, format_bytes(entries * bytes_per_entry),
                  most_entries));
}

SolveOutputs::SolveOutputs(const Path& folder, const Prepared& run, const Context& context,
                           std::optional<std::int64_t> resumed_step)
    : folder_(folder), run_(run), context_(context) {
  if (!run.setup.output.convergence) return;
  on_rank_zero(context.communicator(),
               [&] { convergence_.emplace(convergence_path(folder), convergence_columns, resumed_step); });
}

void SolveOutputs::write(std::int64_t step, const SolveReport& report, Maxwell* maxwell) {
  if (convergence_) {
    for (const SolveReport::Sample& sample : report.history)
      convergence_->add(step, std::array<double, 5>{1.0 * sample.round, 1.0 * sample.iteration,
                                                    1.0 * sample.products, sample.residual, sample.seconds});
    convergence_->flush();
  }
  if (maxwell == nullptr || std::ranges::count(run_.setup.output.systems_at, step) == 0) return;
  const SystemWriter writer(context_, folder_ / "systems" / fmt::format("step_{:08}", step));
  writer.write_vector("b.mtx", maxwell->right_hand_side());
  writer.write_vector("x.mtx", maxwell->solution());
  writer.write_matrix(maxwell->field_operator());
}

void SolveOutputs::sync() {
  if (convergence_) convergence_->sync();
}

}  // namespace semipic::detail
