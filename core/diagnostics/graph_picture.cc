#include "core/diagnostics/graph_picture.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/base/random.h"
#include "core/diagnostics/layer_copy.h"

namespace sixhop {
namespace {

constexpr size_t kMaxPlaneVectors = 256;
constexpr int kPowerIterations = 20;

// The plane of some vectors' two principal components.
class Plane {
 public:
  // `places` holds the vectors one after the other.
  Plane(std::span<const float> places, size_t dimension) : centre_(dimension) {
    const size_t count = places.size() / dimension;
    for (size_t i = 0; i < places.size(); ++i) centre_[i % dimension] += double{places[i]} / count;
    Random random(0);
    for (size_t a = 0; a < axes_.size(); ++a) {
      std::vector<double>& axis = axes_[a];
      for (size_t i = 0; i < dimension; ++i) axis.push_back(random.Below(1'000) - 499.5);
      for (int round = 0; round < kPowerIterations; ++round) {
        std::vector<double> next(dimension);
        for (size_t row = 0; row < count; ++row) {
          const std::span<const float> place = places.subspan(row * dimension, dimension);
          const double along = Along(axis, place);
          for (size_t i = 0; i < dimension; ++i) next[i] += along * (place[i] - centre_[i]);
        }
        const double shared = a == 0 ? 0 : Dot(next, axes_[0]);
        for (size_t i = 0; i < dimension; ++i) next[i] -= shared * axes_[0][i];
        const double length = std::sqrt(Dot(next, next));
        for (size_t i = 0; i < dimension; ++i) axis[i] = length > 0 ? next[i] / length : 0;
      }
    }
  }

  GraphPicture::Point Project(std::span<const float> place) const {
    return {static_cast<float>(Along(axes_[0], place)), static_cast<float>(Along(axes_[1], place))};
  }

 private:
  static double Dot(const std::vector<double>& a, const std::vector<double>& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  double Along(const std::vector<double>& axis, std::span<const float> place) const {
    double sum = 0;
    for (size_t i = 0; i < place.size(); ++i) sum += axis[i] * (place[i] - centre_[i]);
    return sum;
  }

  std::vector<double> centre_;
  std::array<std::vector<double>, 2> axes_;
};

// In each layer, moves to the nearest neighbour for as long as that is nearer.
template <class Visit>
void Descend(const SearchSpace& space, const Bitset& nodes, std::span<const float> query,
             Visit visit) {
  Scorer scorer;
  scorer.Aim(space.vectors, query);
  Neighbour best = {scorer.Distance(space.graph.entry()), space.graph.entry()};
  size_t steps = 0;
  for (int layer = space.graph.level(best.slot); layer >= 0; --layer) {
    for (Slot node = kNoSlot; node != best.slot && steps < kMaxRouteSteps; ++steps) {
      visit(layer, best);
      node = best.slot;
      space.graph.links(node, layer).ForEach([&](Link link) {
        if (!nodes.Contains(link.target())) return;
        const float distance = scorer.Distance(link.target());
        if (distance < best.distance) best = {distance, link.target()};
      });
    }
  }
}

}  // namespace

GraphPicture DrawGraph(const Workbench& bench, const Bitset& nodes, uint32_t max_nodes,
                       std::span<const float> query) {
  const Graph& graph = bench.space.graph;
  if (!nodes.Contains(graph.entry())) return {};
  // The highest nodes are a random sample, because levels are drawn at random.
  std::vector<Slot> highest = nodes.Members();
  const auto last = highest.begin() + std::min(kMaxPlaneVectors, highest.size());
  std::ranges::partial_sort(highest, last, {},
                            [&](Slot slot) { return std::pair(-graph.level(slot), slot); });
  std::vector<float> places;
  std::for_each(highest.begin(), last, [&](Slot slot) { bench.AppendPlace(slot, places); });
  const Plane plane(places, bench.dimension());
  const auto project = [&](Slot slot) {
    places.clear();
    bench.AppendPlace(slot, places);
    return plane.Project(places);
  };

  GraphPicture picture;
  size_t link_count = 0;
  for (int layer = graph.level(graph.entry()); layer >= 0; --layer) {
    const auto is_in_layer = [&](Slot slot) { return graph.level(slot) >= layer; };
    if (std::ranges::count_if(highest, is_in_layer) > max_nodes) break;
    const LayerCopy copy = CopyLayer(graph, nodes, layer);
    link_count += copy.targets.size();
    GraphPicture::Layer& drawn = picture.layers.emplace_back(layer);
    for (uint32_t node = 0; node < copy.size(); ++node) {
      drawn.nodes.push_back(project(copy.slots[node]));
      if (link_count > kMaxPictureLinks) continue;
      for (const uint32_t target : copy.links(node)) {
        drawn.links.insert(drawn.links.end(), {node, target});
      }
    }
  }
  if (query.empty()) return picture;

  Descend(bench.space, nodes, query, [&](uint32_t layer, Neighbour node) {
    picture.route.push_back(
        {layer, std::string(bench.space.points.id(node.slot)), node.distance, project(node.slot)});
  });
  places.assign(query.begin(), query.end());
  if (bench.metric() == Metric::kCosine) Normalise(places);
  picture.query = plane.Project(places);
  return picture;
}

}  // namespace sixhop
