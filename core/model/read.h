// Reads of points by id and in order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace sixhop {

struct Point {
  std::string id;
  std::vector<float> vector;  // Empty if it has none or none was asked for.
  std::string payload;        // Likewise.

  bool operator==(const Point&) const = default;
};

// What a reply carries beside ids.
struct Projection {
  bool vector = false;
  bool payload = true;
  // The most bytes of ids, vectors and payloads, with kReplyBytesPerPoint added for each point.
  // A listing stops before it passes this, but holds at least one point. A search is refused.
  size_t max_bytes = std::numeric_limits<size_t>::max();
};

// Covers the framing of a point or a hit in a reply.
inline constexpr size_t kReplyBytesPerPoint = 32;

struct GetResult {
  std::vector<Point> points;
  size_t remaining = 0;  // Ids at the end of the request that max_bytes left unanswered.
};

struct ScrollRequest {
  std::string_view filter;
  std::string_view after;
  uint32_t limit = 1'000;
  Projection projection;
};

struct ScrollResult {
  std::vector<Point> points;
  bool more = false;  // Another page follows the last of these points.
};

}  // namespace sixhop
