#include "client/cli/report_figures.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "client/cli/report_chart.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using absl::StrAppendFormat;
using absl::StrCat;
using absl::StrFormat;
using client::QueryHardness;

constexpr size_t kContrastBins = 24;
// A few near-copies have a contrast of thousands, and would squeeze all others into one bin.
constexpr double kShownContrastShare = 0.98;
constexpr size_t kMaxScatteredQueries = 1'000;
// More links than such a layer has would only fill its plane with grey.
constexpr size_t kMaxLinkedNodes = 600;

// The stack of planes, in pixels.
constexpr int kStackWidth = 440;
constexpr int kPlaneSlant = 70;
constexpr int kPlaneHeight = 104;
constexpr int kPlanePitch = 118;
constexpr int kCaptionWidth = 56;

constexpr const char* kNoContrast =
    "<p>Contrast is undefined here: under the dot product, with fewer than k vectors, and where "
    "the k-th distance is zero.</p>";

// An axis without a range, which Cover widens.
Axis EmptyAxis(std::string title, bool logarithmic = false, std::string unit = "") {
  constexpr double kLargest = std::numeric_limits<double>::max();
  return {std::move(title), kLargest, -kLargest, logarithmic, std::move(unit)};
}

void Cover(Axis& axis, double value) {
  axis.low = std::min(axis.low, value);
  axis.high = std::max(axis.high, value);
}

std::string Key(const char* series, std::string_view text) {
  return StrFormat(R"(<span><i class="%s"></i>%s</span>)", series, EscapeHtml(text));
}

std::string Legend(const std::string& keys) {
  return StrCat(R"(<p class="legend">)", keys, "</p>");
}

std::optional<Axis> ContrastAxis(std::span<const QueryHardness> queries) {
  std::vector<double> contrasts;
  for (const QueryHardness& query : queries) {
    if (query.relative_contrast) contrasts.push_back(*query.relative_contrast);
  }
  if (contrasts.empty()) return std::nullopt;
  std::ranges::sort(contrasts);
  const double high = contrasts[static_cast<size_t>(kShownContrastShare * contrasts.size())];
  return Axis{"Relative contrast (lower is harder)", contrasts.front(), high}.Pad();
}

// Places the points of a picture on slanted planes, the top layer's first.
class Stack {
 public:
  explicit Stack(const client::GraphDescription& graph) : top_(graph.layers.size() - 1) {
    const auto cover = [&](client::PicturePoint point) {
      Cover(x_, point.x);
      Cover(y_, point.y);
    };
    cover({});
    cover(graph.query);
    for (const client::PictureLayer& layer : graph.picture)
      std::ranges::for_each(layer.nodes, cover);
    for (const client::RouteStep& step : graph.route) cover(step.point);
    for (Axis* axis : {&x_, &y_}) {
      if (axis->low == axis->high) *axis = {"", -1, 1};
      axis->Pad();
    }
  }

  // `across` and `up` are from 0 to 1.
  Chart::Point At(size_t layer, double across, double up) const {
    return {kCaptionWidth + across * (kStackWidth - kCaptionWidth - kPlaneSlant) + up * kPlaneSlant,
            1 + (top_ - layer) * kPlanePitch + (1 - up) * kPlaneHeight};
  }
  Chart::Point At(size_t layer, client::PicturePoint point) const {
    return At(layer, x_.Place(point.x), y_.Place(point.y));
  }

 private:
  size_t top_;
  Axis x_ = EmptyAxis("");
  Axis y_ = EmptyAxis("");
};

std::string Pair(Chart::Point point) { return StrFormat("%.1f %.1f", point.x, point.y); }

std::string DrawLayer(const Stack& stack, const client::PictureLayer& layer) {
  const auto at = [&](uint32_t node) { return Pair(stack.At(layer.layer, layer.nodes[node])); };
  const bool few = layer.nodes.size() <= kMaxLinkedNodes;
  std::string links;
  for (size_t i = 0; few && i + 1 < layer.links.size(); i += 2) {
    absl::StrAppend(&links, "M", at(layer.links[i]), "L", at(layer.links[i + 1]));
  }
  std::string nodes;
  for (uint32_t node = 0; node < layer.nodes.size(); ++node) {
    absl::StrAppend(&nodes, "M", at(node), "h0");
  }
  const double size = std::clamp(12 / std::pow(layer.nodes.size(), 0.27), 1.2, 6.0);
  return StrFormat(R"(<path class="links" stroke-width="%.2f" d="%s"/>)"
                   R"(<path class="nodes" stroke-width="%.1f" d="%s"/>)",
                   size * size / 36, links, size, nodes);
}

std::string DrawRoute(const Stack& stack, const client::GraphDescription& graph) {
  std::string lines;
  std::string dots;
  for (size_t i = 0; i < graph.route.size(); ++i) {
    const client::RouteStep& step = graph.route[i];
    const Chart::Point at = stack.At(step.layer, step.point);
    if (i > 0) {
      const client::RouteStep& before = graph.route[i - 1];
      StrAppendFormat(&lines, R"(<polyline class="two%s" points="%s %s"/>)",
                      before.layer == step.layer ? "" : " drop",
                      Pair(stack.At(before.layer, before.point)), Pair(at));
    }
    StrAppendFormat(&dots,
                    R"(<circle class="two" cx="%.1f" cy="%.1f" r="3">)"
                    "<title>%s, at distance %g</title></circle>",
                    at.x, at.y, EscapeHtml(step.id), step.distance);
  }
  for (size_t layer = 0; layer < graph.layers.size() && !graph.route.empty(); ++layer) {
    StrAppendFormat(&dots, R"(<path class="query" d="M%sm-4-4l8 8m0-8l-8 8"/>)",
                    Pair(stack.At(layer, graph.query)));
  }
  return lines + dots;
}

}  // namespace

std::string RecallFigure(const client::RecallResult& recall) {
  const auto point_of = [](const client::RecallMeasurement& measured) {
    return Chart::Point{measured.mean_recall, 1 / std::max(measured.mean_seconds, 1e-9)};
  };
  Axis x = EmptyAxis("Mean recall");
  Axis y = EmptyAxis("Queries a second, one thread", /*logarithmic=*/true);
  Cover(x, 1);
  std::vector<Chart::Point> pools;
  for (const client::RecallMeasurement& measured : recall.measurements) {
    Cover(x, point_of(measured).x);
    Cover(y, point_of(measured).y);
    if (measured.ef) pools.push_back(point_of(measured));
  }
  Chart chart(x.Pad(), y.Pad());
  chart.Line(pools, "one");
  for (const client::RecallMeasurement& measured : recall.measurements) {
    const Chart::Point point = point_of(measured);
    const std::string effort =
        measured.ef ? StrCat("ef ", *measured.ef) : StrCat(measured.target_recall.value_or(0));
    chart.Dot(point, measured.ef ? 3 : 4, measured.ef ? "one" : "two",
              StrFormat("%s: recall %.4f at %.0f queries a second", effort, point.x, point.y));
    chart.Label(point, /*above=*/!measured.ef, effort);
  }
  return chart.Svg("Recall against speed") +
         Legend(Key("two", "Recall target") + (pools.empty() ? "" : Key("one", "Fixed pool")));
}

std::string ContrastFigure(std::span<const QueryHardness> queries) {
  const std::optional<Axis> x = ContrastAxis(queries);
  if (!x) return kNoContrast;
  std::array<size_t, kContrastBins> counts{};
  for (const QueryHardness& query : queries) {
    if (!query.relative_contrast) continue;
    ++counts[std::min<size_t>(x->Place(*query.relative_contrast) * kContrastBins,
                              kContrastBins - 1)];
  }
  Chart chart(*x, {"Queries", 0, std::max(5.0, 1.1 * std::ranges::max(counts))});
  const double width = (x->high - x->low) / kContrastBins;
  for (size_t bin = 0; bin < kContrastBins; ++bin) {
    const double from = x->low + bin * width;
    chart.Bar(from, from + width, counts[bin], "one", StrFormat("%d from %.3f", counts[bin], from));
  }
  return chart.Svg("The queries' relative contrast") +
         Legend("The last bar also holds every higher contrast.");
}

std::string EffortFigure(std::span<const QueryHardness> queries, float recall,
                         uint64_t vector_count) {
  const std::optional<Axis> x = ContrastAxis(queries);
  if (!x) return kNoContrast;
  constexpr std::array kSeries = {"two faint", "one faint", "three faint"};
  const auto percentages = [&](const QueryHardness& query) {
    const double one = 100.0 / vector_count;
    return std::array{std::max(one, one * query.search_distance_count),
                      std::max(one, 100 * query.empirical.share),
                      std::max(one, 100 * query.empirical_with_lsh.share)};
  };
  Axis y = EmptyAxis("Distances, as a share of all vectors", /*logarithmic=*/true, "%");
  for (const QueryHardness& query : queries) {
    for (const double percentage : percentages(query)) Cover(y, percentage);
  }
  Chart chart(*x, y.Pad());
  const size_t stride = 1 + (queries.size() - 1) / kMaxScatteredQueries;
  for (size_t row = 0; row < queries.size(); row += stride) {
    const QueryHardness& query = queries[row];
    for (size_t series = 0; series < kSeries.size() && query.relative_contrast; ++series) {
      chart.Dot({*query.relative_contrast, percentages(query)[series]}, 2, kSeries[series],
                query.id.empty() ? StrCat("row ", row) : query.id);
    }
  }
  return chart.Svg("Effort against contrast") +
         Legend(Key("two", "Default search") + Key("one", StrCat("Least for ", recall)) +
                Key("three", "With LSH"));
}

std::string LayersFigure(const client::GraphDescription& graph) {
  const Stack stack(graph);
  std::string svg = StrFormat(
      R"(<svg viewBox="0 0 %d %d" role="img" aria-label="The graph's layers, and a route">)",
      kStackWidth + 1, (graph.layers.size() - 1) * kPlanePitch + kPlaneHeight + 2);
  for (size_t layer = 0; layer < graph.layers.size(); ++layer) {
    const double middle = stack.At(layer, 0, 0.8).y;
    StrAppendFormat(&svg,
                    R"(<path class="plane" d="M%sL%sL%sL%sz"/>)"
                    R"(<text y="%.0f">Layer %d</text><text y="%.0f">%s</text>)",
                    Pair(stack.At(layer, 0, 0)), Pair(stack.At(layer, 1, 0)),
                    Pair(stack.At(layer, 1, 1)), Pair(stack.At(layer, 0, 1)), middle - 8, layer,
                    middle + 6, Counted(graph.layers[layer].node_count, "node"));
  }
  for (const client::PictureLayer& layer : graph.picture) svg += DrawLayer(stack, layer);
  return StrCat(svg, DrawRoute(stack, graph), "</svg>",
                Legend(Key("one", "Node") + Key("two", "Greedy descent") + "<span>× Query</span>" +
                       (graph.picture.size() < graph.layers.size()
                            ? "<span>A bare layer has too many nodes to draw.</span>"
                            : "")));
}

}  // namespace sixhop::cli
