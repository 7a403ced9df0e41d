#include "core/diagnostics/small_world.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/base/random.h"
#include "core/base/rows.h"
#include "core/base/try_each.h"

namespace sixhop {
namespace {

constexpr uint32_t kClusteringNodes = 2'000;
// One for each bit of a word, so that a single pass spreads from all of them.
constexpr uint32_t kPathSources = 64;
constexpr size_t kNodesPerBroadFrontierNode = 32;
constexpr size_t kPrefetchDistanceNodes = 12;

struct Paths {
  uint64_t count = 0;
  uint64_t total_links = 0;
};

void PrefetchLinks(const LayerCopy& layer, uint32_t node) {
  const std::span<const uint32_t> links = layer.links(node);
  Prefetch(links.data(), links.size_bytes());
}

// Up to `count` different nodes.
std::vector<uint32_t> DrawNodes(uint32_t size, uint32_t count, Random& random) {
  std::vector<uint32_t> nodes(size);
  std::ranges::iota(nodes, 0);
  count = std::min(count, size);
  for (uint32_t i = 0; i < count; ++i) std::swap(nodes[i], nodes[i + random.Below(size - i)]);
  return {nodes.begin(), nodes.begin() + count};
}

// The shortest paths from each source to every other node that it reaches.
absl::StatusOr<Paths> FindPaths(const LayerCopy& layer, std::span<const uint32_t> sources,
                                const Cancellation& cancellation) {
  // Bit i stands for source i.
  std::vector<uint64_t> ever(layer.size());
  // Every link writes somewhere in it, so it gains from huge pages.
  Rows<uint64_t> arrivals;
  SIXHOP_RETURN_IF_ERROR(arrivals.Grow(layer.size()));
  uint64_t* const arriving = arrivals[0];
  Bitset touched(layer.size());
  Bitset everything(layer.size());
  for (uint32_t node = 0; node < layer.size(); ++node) everything.Set(node);
  for (size_t i = 0; i < sources.size(); ++i) {
    arriving[sources[i]] = uint64_t{1} << i;
    touched.Set(sources[i]);
  }

  // Each round reads its nodes' lists in the order of memory, and follows links without a branch.
  Paths paths;
  std::vector<std::pair<uint32_t, uint64_t>> frontier;
  for (uint64_t links = 0; links == 0 || !frontier.empty(); ++links) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    frontier.clear();
    touched.ForEach([&](uint32_t node) {
      const uint64_t from = std::exchange(arriving[node], 0) & ~ever[node];
      ever[node] |= from;
      if (from != 0) frontier.emplace_back(node, from);
    });
    // After a broad round it is quicker to look at every node than to note those that were met.
    const bool broad = frontier.size() * kNodesPerBroadFrontierNode > layer.size();
    if (broad) {
      touched = everything;
    } else {
      std::ranges::fill(touched.words(), 0);
    }
    for (size_t i = 0; i < frontier.size(); ++i) {
      PrefetchLinks(layer,
                    frontier[std::min(i + kPrefetchDistanceNodes, frontier.size() - 1)].first);
      const auto [node, from] = frontier[i];
      paths.count += links > 0 ? std::popcount(from) : 0;
      paths.total_links += links * std::popcount(from);
      for (const uint32_t target : layer.links(node)) arriving[target] |= from;
      if (broad) continue;
      for (const uint32_t target : layer.links(node)) touched.Set(target);
    }
  }
  return paths;
}

// The nodes to which a path leads from the source, and the source.
absl::StatusOr<size_t> CountReached(const LayerCopy& layer, uint32_t source,
                                    const Cancellation& cancellation) {
  Bitset reached(layer.size());
  reached.Set(source);
  for (Bitset frontier = reached; frontier.Count() > 0; reached.Unite(frontier)) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    const std::vector<uint32_t> nodes = frontier.Members();
    for (size_t i = 0; i < nodes.size(); ++i) {
      PrefetchLinks(layer, nodes[std::min(i + kPrefetchDistanceNodes, nodes.size() - 1)]);
      for (const uint32_t target : layer.links(nodes[i])) frontier.Set(target);
    }
    frontier.Subtract(reached);
  }
  return reached.Count();
}

double Clustering(const LayerCopy& layer, std::span<const uint32_t> nodes) {
  Bitset is_neighbour(layer.size());
  double sum = 0;
  size_t counted = 0;
  for (const uint32_t node : nodes) {
    const std::span<const uint32_t> neighbours = layer.links(node);
    if (neighbours.size() < 2) continue;
    for (const uint32_t neighbour : neighbours) is_neighbour.Set(neighbour);
    double linked_pairs = 0;
    for (const uint32_t neighbour : neighbours) {
      linked_pairs += std::ranges::count_if(
          layer.links(neighbour), [&](uint32_t other) { return is_neighbour.Test(other); });
    }
    for (const uint32_t neighbour : neighbours) is_neighbour.Reset(neighbour);
    sum += linked_pairs / (neighbours.size() * (neighbours.size() - 1));
    ++counted;
  }
  return counted == 0 ? 0 : sum / counted;
}

absl::StatusOr<SmallWorld> MeasureSmallWorld(const LayerCopy& layer, Random& random,
                                             const Cancellation& cancellation) {
  SIXHOP_ASSIGN_OR_RETURN(
      const Paths paths,
      FindPaths(layer, DrawNodes(layer.size(), kPathSources, random), cancellation));
  return SmallWorld{Clustering(layer, DrawNodes(layer.size(), kClusteringNodes, random)),
                    static_cast<double>(paths.total_links) / std::max<uint64_t>(paths.count, 1)};
}

// Leads each node's links to as many different other nodes, at random.
void Rewire(LayerCopy& layer, Random& random) {
  Bitset taken(layer.size());
  for (uint32_t node = 0; node < layer.size(); ++node) {
    // A list that was copied in mid-change may repeat a target, and so outnumber the others.
    const size_t count = std::min<size_t>(layer.links(node).size(), layer.size() - 1);
    const std::span targets = std::span(layer.targets).subspan(layer.offsets[node], count);
    for (uint32_t& target : targets) {
      do {
        target = random.Below(layer.size());
      } while (target == node || taken.Test(target));
      taken.Set(target);
    }
    for (const uint32_t target : targets) taken.Reset(target);
  }
}

absl::Status MeasureDegreesAndReach(const LayerCopy& layer, Slot entry, GraphLayer& out,
                                    const Cancellation& cancellation) {
  std::vector<uint32_t> in_degrees(layer.size());
  out.min_degree = kMaxLinks;
  for (uint32_t node = 0; node < layer.size(); ++node) {
    const uint32_t degree = layer.links(node).size();
    out.min_degree = std::min(out.min_degree, degree);
    out.max_degree = std::max(out.max_degree, degree);
    for (const uint32_t target : layer.links(node)) ++in_degrees[target];
  }
  out.max_in_degree = std::ranges::max(in_degrees);

  out.unreachable_count = layer.size();
  if (const auto at = std::ranges::find(layer.slots, entry); at != layer.slots.end()) {
    SIXHOP_ASSIGN_OR_RETURN(const size_t reached,
                            CountReached(layer, at - layer.slots.begin(), cancellation));
    out.unreachable_count -= reached;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<GraphLayer> MeasureLayer(const LayerCopy& layer, Slot entry, uint64_t seed,
                                        ThreadPool& threads, const Cancellation& cancellation) {
  GraphLayer out = {.node_count = layer.size(), .link_count = layer.targets.size()};
  if (layer.size() == 0) return out;
  const auto measure_random = [&]() -> absl::Status {
    Random random(~seed);
    LayerCopy rewired = layer;
    Rewire(rewired, random);
    SIXHOP_ASSIGN_OR_RETURN(out.random, MeasureSmallWorld(rewired, random, cancellation));
    return absl::OkStatus();
  };
  const auto measure_own = [&]() -> absl::Status {
    Random random(seed);
    SIXHOP_ASSIGN_OR_RETURN(out.measured, MeasureSmallWorld(layer, random, cancellation));
    return absl::OkStatus();
  };
  SIXHOP_RETURN_IF_ERROR(TryEach(threads, 3, 1, [&](size_t i) {
    if (i == 2) return MeasureDegreesAndReach(layer, entry, out, cancellation);
    return i == 0 ? measure_own() : measure_random();
  }));
  return out;
}

}  // namespace sixhop
