// Multiplies the links of the three axes into the lists that the halo kernels walk.
#include "lib/comm/halo_plan.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "lib/physics/mass_stencil.hpp"

namespace semipic {
namespace {

using Links = std::vector<AxisLink>;
enum class Direction { outgoing, incoming };

/// This rank's end of a link in three dimensions: its source if it is outgoing, else its target.
struct End {
  Site site;
  Mirrors mirrors;
};

struct Peer {
  int rank;
  std::vector<End> ends;
};

/// Every product of three links, except that of three identities.
std::vector<End> multiply(const Domain& domain, const Links& xs, const Links& ys, const Links& zs,
                          Direction direction) {
  const Layout& layout = domain.layout();
  const auto position = direction == Direction::outgoing ? &AxisLink::source : &AxisLink::target;
  Links moving_xs;
  std::ranges::copy_if(xs, std::back_inserter(moving_xs), [](const AxisLink& x) { return !x.identity; });
  std::vector<End> ends;
  for (const AxisLink& z : zs) {
    for (const AxisLink& y : ys) {
      const std::size_t row = (z.*position * layout.extent.y + y.*position) * layout.extent.x;
      for (const AxisLink& x : z.identity&& y.identity ? moving_xs : xs) {
        const int kind = kind_of(domain.shape(), {x.distance, y.distance, z.distance});
        ends.push_back({static_cast<Site>(kind * layout.size() + row + x.*position),
                        static_cast<Mirrors>(x.mirrors | y.mirrors | z.mirrors)});
      }
    }
  }
  return ends;
}

/// In the order of their ranks. This rank may be among them.
std::vector<Peer> find_peers(const Domain& domain, HaloTask task, Direction direction) {
  const Int3 here = domain.split().place_of(domain.rank());
  std::array<std::vector<std::pair<int, Links>>, 3> linked;
  for (int axis = 0; axis < 3; ++axis) {
    for (int place = 0; place < domain.ranks()[axis]; ++place) {
      Links links = direction == Direction::outgoing ? axis_links(domain, task, axis, place, here[axis])
                                                     : axis_links(domain, task, axis, here[axis], place);
      if (!links.empty()) linked[axis].emplace_back(place, std::move(links));
    }
  }
  std::vector<Peer> peers;
  for (const auto& [z, zs] : linked[2]) {
    for (const auto& [y, ys] : linked[1]) {
      for (const auto& [x, xs] : linked[0]) {
        Peer peer{domain.split().rank_at({x, y, z}), multiply(domain, xs, ys, zs, direction)};
        if (!peer.ends.empty()) peers.push_back(std::move(peer));
      }
    }
  }
  return peers;
}

/// Takes out this rank's links to itself, unless they too are to be sent.
std::vector<End> take_own(std::vector<Peer>& peers, const Domain& domain) {
  const auto own = std::ranges::find(peers, domain.rank(), &Peer::rank);
  if (own == peers.end() || domain.self_exchange()) return {};
  std::vector<End> ends = std::move(own->ends);
  peers.erase(own);
  return ends;
}

using TargetedTerm = std::pair<Site, HaloTerm>;

void group_by_target(Executor& exec, std::vector<TargetedTerm> targeted, HaloLists& lists) {
  std::ranges::stable_sort(targeted, {}, &TargetedTerm::first);
  std::vector<HaloTarget> targets;
  std::vector<HaloTerm> terms;
  for (const auto& [site, term] : targeted) {
    if (targets.empty() || targets.back().site != site) {
      targets.push_back({site, static_cast<std::uint32_t>(terms.size())});
    }
    terms.push_back(term);
  }
  targets.push_back({0, static_cast<std::uint32_t>(terms.size())});
  lists.targets = Array<HaloTarget>(exec, targets);
  lists.terms = Array<HaloTerm>(exec, terms);
}

}  // namespace

HaloPlan plan_halo(Executor& exec, const Domain& domain, HaloTask task) {
  std::vector<Peer> receivers = find_peers(domain, task, Direction::outgoing);
  std::vector<Peer> senders = find_peers(domain, task, Direction::incoming);
  const std::vector<End> own_sources = take_own(receivers, domain);
  const std::vector<End> own_targets = take_own(senders, domain);

  HaloPlan plan;
  std::vector<Site> packed;
  for (const Peer& peer : receivers) {
    plan.outgoing.push_back({peer.rank, peer.ends.size()});
    for (const End& source : peer.ends) packed.push_back(source.site);
  }

  // A copy reads its own walls' sources in place. A sum overwrites its sources, so it packs them first.
  const bool sums = !is_copy(task);
  std::vector<TargetedTerm> terms;
  for (std::size_t i = 0; i < own_targets.size(); ++i) {
    const Site source = sums ? static_cast<Site>(packed.size()) : own_sources[i].site;
    if (sums) packed.push_back(own_sources[i].site);
    terms.push_back({own_targets[i].site, {source, own_targets[i].mirrors, sums}});
  }

  plan.buffer_sites = packed.size();
  for (const Peer& peer : senders) {
    plan.incoming.push_back({peer.rank, peer.ends.size()});
    for (const End& target : peer.ends) {
      terms.push_back({target.site, {static_cast<Site>(plan.buffer_sites++), target.mirrors, true}});
    }
  }

  plan.lists.packed = Array<Site>(exec, packed);
  plan.lists.accumulates = sums;
  group_by_target(exec, std::move(terms), plan.lists);
  return plan;
}

}  // namespace semipic
