// The positions and velocities of chosen particles. The choice depends on the ids alone.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "lib/core/error.hpp"
#include "lib/core/scramble.hpp"
#include "lib/diagnostics/diagnostic.hpp"
#include "lib/diagnostics/sums.hpp"
#include "lib/diagnostics/track_kernels.hpp"

namespace semipic {
namespace {

using Ids = std::vector<std::uint64_t>;

/// Some particles of one species. Every call is collective.
class Followed {
 public:
  Followed(const Context& context, int species, const Ids& ids)
      : context_(context),
        species_(species),
        mark_bits_(static_cast<int>(std::bit_width(ids.size())) + 8),
        ids_(context.exec(), ids),
        found_(context.exec(), ids.size() * detail::WantedIds::values) {
    std::vector<std::uint32_t> marks(std::size_t{1} << (mark_bits_ - 5));
    for (const std::uint64_t id : ids) {
      const std::uint32_t mark = detail::WantedIds::mark_of(id, mark_bits_);
      marks[mark / 32] |= 1U << mark % 32;
    }
    marks_ = {context.exec(), marks};
  }

  /// WantedIds::values for each; zeros for one that is not in the box.
  std::vector<double> find(const Particles& particles) const {
    if (ids_.size() == 0) return {};
    context_.exec().zero(found_.data(), found_.bytes());
    const detail::WantedIds wanted{ids_.data(), static_cast<std::uint32_t>(ids_.size()), marks_.data(),
                                   mark_bits_};
    kernels<detail::TrackKernels>(context_.exec())
        .find(particles, species_, context_.problem().grid.spacing(), wanted, found_.data());
    return sum_over_ranks(context_, found_);
  }

 private:
  const Context& context_;
  int species_, mark_bits_;
  Array<std::uint64_t> ids_;
  Array<double> found_;
  Array<std::uint32_t> marks_;
};

/// Of all the ranks.
Ids ids_with_hashes_up_to(const Context& context, const Particles& particles, int species,
                          std::uint64_t limit) {
  Array<Slot> count(context.exec(), 1);
  Array<std::uint64_t> own(context.exec(), 0);
  for (const bool lists : {false, true}) {
    if (lists) own = {context.exec(), count.download().front()};
    count.zero();
    kernels<detail::TrackKernels>(context.exec()).pick(particles, species, limit, own, count.data());
  }
  const Communicator& ranks = context.communicator();
  const std::vector<std::uint64_t> starts = ranks.starts(own.size());
  Ids all(starts.back());
  std::ranges::copy(own.download(), all.begin() + static_cast<std::ptrdiff_t>(starts[ranks.rank()]));
  ranks.sum(all);
  return all;
}

/// Those with the least hashes, which makes a fair sample; or all, if there are no more.
Ids sample_of(const Context& context, const Particles& particles, int species, std::size_t count) {
  const auto total = static_cast<double>(context.communicator().sum_of(particles.size));
  Ids ids;
  for (double share = static_cast<double>(count) / std::max(total, 1.0); ids.size() < count;) {
    share *= 4;
    ids = ids_with_hashes_up_to(context, particles, species,
                                share < 1 ? static_cast<std::uint64_t>(share * 0x1p64) : UINT64_MAX);
    if (share >= 1) break;
  }
  std::ranges::sort(ids, {}, detail::lot_of);
  ids.resize(std::min(ids.size(), count));
  std::ranges::sort(ids);
  return ids;
}

class Tracks final : public Diagnostic {
 public:
  Tracks(const Context& context, TrackRequest request) : context_(context), request_(std::move(request)) {}

  /// A resumed run follows the same particles, though some may have gone and others come.
  void start(State& state) override {
    std::uint64_t digest = 0;
    for (const std::uint64_t id : request_.ids) digest = detail::scramble(digest + id + 1);
    const std::string key = fmt::format("species {}, count {}, ids {:x}", fmt::join(request_.species, " "),
                                        request_.count, digest);
    std::vector<Ids>& chosen = state.watch.tracked[key];
    if (chosen.empty()) chosen = choose(state.particles);
    ids_ = chosen;
    for (std::size_t n = 0; n < ids_.size(); ++n)
      followed_.emplace_back(context_, request_.species[n], ids_[n]);
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> parts{"x", "y", "z", "vx", "vy", "vz"}, names;
    if (context_.problem().scheme.relativistic) parts.insert(parts.end(), {"ux", "uy", "uz"});
    for (std::size_t n = 0; n < ids_.size(); ++n) {
      for (const std::uint64_t id : ids_[n]) {
        for (const std::string& part : parts) names.push_back(fmt::format("{}[{}].{}", name_of(n), id, part));
      }
    }
    return names;
  }

  std::vector<double> measure(const State& state) const override {
    const Kinematics law{context_.problem().scheme.relativistic};
    std::vector<double> row;
    for (const Followed& followed : followed_) {
      std::vector<double> found = followed.find(state.particles);
      for (auto one = found.begin(); one != found.end(); one += detail::WantedIds::values) {
        if (one[6] == 0) std::fill_n(one, 6, NAN);
        const Real3 v = law.velocity({one[3], one[4], one[5]});
        row.insert(row.end(), {one[0], one[1], one[2], v.x, v.y, v.z});
        if (law.relativistic) row.insert(row.end(), one + 3, one + 6);
      }
    }
    return row;
  }

 private:
  const std::string& name_of(std::size_t n) const {
    return context_.problem().species[request_.species[n]].name;
  }

  std::vector<Ids> choose(const Particles& particles) const {
    if (request_.count == 0) return by_species(particles);
    std::vector<Ids> chosen;
    for (const int species : request_.species) {
      if (!chosen.emplace_back(sample_of(context_, particles, species, request_.count)).empty()) continue;
      throw BadInput(fmt::format("{}.count: {} has no particle yet to choose; name their ids", request_.path,
                                 name_of(chosen.size() - 1)));
    }
    return chosen;
  }

  /// An id that no particle has yet may be that of a newcomer, of any of the species.
  std::vector<Ids> by_species(const Particles& particles) const {
    Ids ids(request_.ids.begin(), request_.ids.end());
    std::ranges::sort(ids);
    std::vector<std::vector<double>> found;
    for (const int species : request_.species)
      found.push_back(Followed(context_, species, ids).find(particles));
    std::vector<Ids> chosen(found.size());
    for (std::size_t place = 0; place < ids.size(); ++place) {
      const auto holds = [&](const std::vector<double>& values) {
        return values[place * detail::WantedIds::values + 6] != 0;
      };
      const bool absent = std::ranges::none_of(found, holds);
      if (absent && !context_.problem().injects()) {
        throw BadInput(
            fmt::format("{}.ids: no particle of the listed species has the id {}; ids run on from one "
                        "species to the next, and `count` needs none",
                        request_.path, ids[place]));
      }
      for (std::size_t n = 0; n < found.size(); ++n) {
        if (absent || holds(found[n])) chosen[n].push_back(ids[place]);
      }
    }
    return chosen;
  }

  const Context& context_;
  TrackRequest request_;
  std::vector<Ids> ids_;  ///< by listed species
  std::vector<Followed> followed_;
};

}  // namespace

std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const TrackRequest& request) {
  return std::make_unique<Tracks>(context, request);
}

}  // namespace semipic
