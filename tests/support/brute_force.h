// The right answer to a search, in float64.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "core/base/status.h"
#include "core/model/collection.h"
#include "core/model/search.h"

namespace sixhop::test {

double TrueDistance(Metric metric, std::span<const float> a, std::span<const float> b);

// Whether the points are equal, their vectors bit for bit.
bool SameBits(const Point& a, const Point& b);
// The point as a reply under that projection carries it.
Point Projected(const Point& point, const Projection& projection);

struct Verdict {
  double recall = 1;  // A hit that ties with the k-th true neighbour counts.
  bool found_nearest = true;
};

// Judges searches over the points that passed a filter. The points must outlive it.
class BruteForce {
 public:
  // Passes over the points without a vector.
  BruteForce(Metric metric, const std::vector<const Point*>& matches);

  // An error unless the result holds min(k, matches) distinct matches, ordered by (distance, id),
  // each with its own vector and payload and a finite distance that is right to float32 rounding.
  // An exact search must also hold the nearest. Under max_distance, other searches may hold fewer.
  absl::StatusOr<Verdict> Judge(std::span<const float> query, const SearchOptions& options,
                                const SearchResult& result) const;

 private:
  absl::Status CheckHits(std::span<const float> query, const SearchOptions& options,
                         const std::vector<Hit>& hits) const;

  Metric metric_;
  std::vector<std::span<const float>> vectors_;
  std::unordered_map<std::string_view, const Point*> by_id_;
};

}  // namespace sixhop::test
