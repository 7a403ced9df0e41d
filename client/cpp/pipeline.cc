#include "client/cpp/pipeline.h"

#include <algorithm>

namespace sixhop::client {
namespace {

// Tags and lengths, and what a point costs the server however small it is.
constexpr size_t kPointOverheadBytes = 64;

bool Intersect(std::span<const size_t> a, std::span<const size_t> b) {
  while (!a.empty() && !b.empty()) {
    if (a.front() == b.front()) return true;
    auto& behind = a.front() < b.front() ? a : b;
    behind = behind.subspan(1);
  }
  return false;
}

}  // namespace

std::span<const PointView> FirstRequest(std::span<const PointView> points, size_t bytes) {
  size_t sum = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    const PointView& point = points[i];
    sum += point.id.size() + point.vector.size_bytes() + point.payload.size() + kPointOverheadBytes;
    if (sum > bytes && i > 0) return points.first(i);
  }
  return points;
}

absl::Status Pipeline::Start(std::span<const PointView> points,
                             std::function<absl::Status()> write) {
  std::vector<size_t> hashes;
  hashes.reserve(points.size());
  for (const PointView& point : points) hashes.push_back(std::hash<std::string_view>()(point.id));
  std::ranges::sort(hashes);

  const auto shares_id = [&](const Write& other) { return Intersect(hashes, other.id_hashes); };
  const auto has_ended = [](const Write& other) {
    return other.outcome.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  };
  while (!in_flight_.empty() &&
         (in_flight_.size() >= max_in_flight_ || has_ended(in_flight_.front()) ||
          std::ranges::any_of(in_flight_, shares_id))) {
    AwaitOldest();
  }
  if (!status_.ok()) return Drain();
  in_flight_.push_back({std::move(hashes), std::async(std::launch::async, std::move(write))});
  return absl::OkStatus();
}

absl::Status Pipeline::Drain() {
  while (!in_flight_.empty()) AwaitOldest();
  return status_;
}

void Pipeline::AwaitOldest() {
  status_.Update(in_flight_.front().outcome.get());
  in_flight_.pop_front();
}

}  // namespace sixhop::client
