#include "tests/support/brute_force.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <tuple>
#include <unordered_set>

#include "absl/strings/str_cat.h"

namespace sixhop::test {
namespace {

using Floats = std::span<const float>;

constexpr double kEpsilon = std::numeric_limits<float>::epsilon();
constexpr double kSmallest = std::numeric_limits<float>::denorm_min();

template <class... Parts>
absl::Status Wrong(const Parts&... parts) {
  return absl::InternalError(absl::StrCat(parts...));
}

// Separate sums keep the additions from waiting for each other.
template <class Term>
double Sum(Floats a, Floats b, Term term) {
  std::array<double, 4> sums{};
  size_t i = 0;
  for (; i + sums.size() <= a.size(); i += sums.size()) {
#pragma GCC unroll 4
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += term(a[i + j], b[i + j]);
  }
  for (; i < a.size(); ++i) sums[0] += term(a[i], b[i]);
  return sums[0] + sums[1] + sums[2] + sums[3];
}

double Dot(Floats a, Floats b) {
  return Sum(a, b, [](double x, double y) { return x * y; });
}

// How far a distance summed in float32 may lie from the true one.
double Rounding(Metric metric, Floats a, Floats b) {
  const double size = a.size();
  const double magnitude = metric == Metric::kCosine ? 1
                           : metric == Metric::kL2   ? TrueDistance(metric, a, b)
                                                     : std::sqrt(Dot(a, a) * Dot(b, b));
  return (8 + 2 * std::sqrt(size)) * kEpsilon * magnitude + size * kSmallest;
}

// Distances tie if a float32 can hardly tell them apart. Under cosine, float64 has its own noise.
bool WithinTie(Metric metric, double distance, double bound) {
  const double floor = metric == Metric::kCosine ? 1e-12 : kSmallest;
  return distance <= bound + 2 * kEpsilon * std::abs(bound) + floor;
}

}  // namespace

double TrueDistance(Metric metric, Floats a, Floats b) {
  if (metric == Metric::kDot) return -Dot(a, b);
  if (metric == Metric::kCosine) return 1 - Dot(a, b) / std::sqrt(Dot(a, a) * Dot(b, b));
  return std::sqrt(Sum(a, b, [](double x, double y) { return (x - y) * (x - y); }));
}

bool SameBits(const Point& a, const Point& b) {
  const auto bits = [](float x) { return std::bit_cast<uint32_t>(x); };
  return a.id == b.id && a.payload == b.payload &&
         std::ranges::equal(a.vector, b.vector, {}, bits, bits);
}

Point Projected(const Point& point, const Projection& projection) {
  return {point.id, projection.vector ? point.vector : std::vector<float>(),
          projection.payload ? point.payload : ""};
}

BruteForce::BruteForce(Metric metric, const std::vector<const Point*>& matches) : metric_(metric) {
  for (const Point* point : matches) {
    if (point->vector.empty()) continue;
    vectors_.emplace_back(point->vector);
    by_id_[point->id] = point;
  }
}

absl::Status BruteForce::CheckHits(Floats query, const SearchOptions& options,
                                   const std::vector<Hit>& hits) const {
  std::unordered_set<std::string_view> seen;
  const Hit* previous = nullptr;
  for (const Hit& hit : hits) {
    const auto wrong = [&](const auto&... parts) {
      return Wrong("hit ", Quote(hit.point.id), " at distance ", hit.distance, " ", parts...);
    };
    const auto match = by_id_.find(hit.point.id);
    if (match == by_id_.end()) return wrong("is not a live match");
    const Point& point = *match->second;
    if (!seen.insert(hit.point.id).second) return wrong("is repeated");
    if (!SameBits(hit.point, Projected(point, options.projection))) {
      return wrong("has the wrong vector or payload: ", Quote(hit.point.payload));
    }
    const double truth = TrueDistance(metric_, query, point.vector);
    if (!(std::abs(hit.distance - truth) <= Rounding(metric_, query, point.vector))) {
      return wrong("lies at ", truth);
    }
    if (metric_ == Metric::kCosine && (hit.distance < 0 || hit.distance > 2)) {
      return wrong("is outside 0 to 2");
    }
    if (options.max_distance && hit.distance > *options.max_distance) {
      return wrong("is past max_distance");
    }
    if (previous != nullptr &&
        std::tie(hit.distance, hit.point.id) < std::tie(previous->distance, previous->point.id)) {
      return wrong("is out of order");
    }
    previous = &hit;
  }
  return absl::OkStatus();
}

absl::StatusOr<Verdict> BruteForce::Judge(Floats query, const SearchOptions& options,
                                          const SearchResult& result) const {
  const std::vector<Hit>& hits = result.hits;
  SIXHOP_RETURN_IF_ERROR(CheckHits(query, options, hits));

  std::vector<double> truths;
  truths.reserve(vectors_.size());
  for (const Floats vector : vectors_) {
    const double truth = TrueDistance(metric_, query, vector);
    if (!options.max_distance || truth + Rounding(metric_, query, vector) < *options.max_distance) {
      truths.push_back(truth);
    }
  }
  const size_t due = std::min<size_t>(options.k, truths.size());
  const bool may_be_short = options.max_distance && !options.exact;
  if (hits.size() > options.k || (hits.size() < due && !may_be_short)) {
    return Wrong(hits.size(), " hits for k ", options.k, " and ", truths.size(), " matches");
  }
  if (due == 0) return Verdict{};

  std::partial_sort(truths.begin(), truths.begin() + due, truths.end());
  Verdict verdict{.found_nearest = false};
  size_t found = 0;
  for (size_t rank = 0; rank < std::min(due, hits.size()); ++rank) {
    const Floats vector = by_id_.at(hits[rank].point.id)->vector;
    const double truth = TrueDistance(metric_, query, vector);
    if (options.exact && truth > truths[rank] + 2 * Rounding(metric_, query, vector)) {
      return Wrong("exact hit ", rank, " lies at ", truth, ", but one lies at ", truths[rank]);
    }
    found += WithinTie(metric_, truth, truths[due - 1]) ? 1 : 0;
    verdict.found_nearest |= WithinTie(metric_, truth, truths[0]);
  }
  verdict.recall = static_cast<double>(found) / due;
  return verdict;
}

}  // namespace sixhop::test
