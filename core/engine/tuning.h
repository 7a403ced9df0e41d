#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/diagnostics/calibration.h"
#include "core/engine/view.h"

namespace sixhop {

// Searches that are measured together, because their k, their share of matches and their route are
// alike.
struct SearchKind {
  static SearchKind Of(uint32_t k, const Census& census);

  uint8_t k_class = 0;
  uint8_t share_class = 0;  // 0 without a filter.

  auto operator<=>(const SearchKind&) const = default;
};

// The state of a shard that a measurement describes.
struct Vintage {
  static Vintage Of(const View& view) {
    return {view.vector_count, view.vector_changes, view.graph_generation};
  }
  // The share of the vectors that has changed since, or infinity if the graph is another.
  double Age(const View& view) const;

  uint64_t vector_count = 0;
  uint64_t vector_changes = 0;
  uint64_t graph_generation = 0;
};

struct Advice {
  EffortLevel level;
  // If the k-th hit is further away than this, search again at the second level.
  float farthest = kInfinity;
  EffortLevel second_level;
};

// Where searches look up what was measured, and ask for what was not. Thread-safe.
class Tuning {
 public:
  // Longer filters are neither kept nor evaluated again.
  static constexpr size_t kMaxFilterBytes = size_t{256} << 10;
  // In a smaller graph, the cautious effort meets most nodes anyway.
  static constexpr uint64_t kMinMeasuredVectors = 1'000;

  // Asks for searches like this one to be measured.
  struct Wish {
    SearchKind kind;
    uint32_t k = 0;
    std::string filter;
  };

  // The callback says that there is a new wish.
  explicit Tuning(std::function<void()> on_wish) : on_wish_(std::move(on_wish)) {}

  // For searches. The options have neither ef nor exact.
  Advice Advise(const View& view, const Census& census, const SearchOptions& options);

  // For the calibrator.
  std::vector<Wish> TakeWishes();
  // Once a kind is `complete`, no search wishes for it.
  void Publish(SearchKind kind, const std::optional<Forecast>& forecast, const Vintage& vintage,
               bool complete);
  // Lets the next search of this kind wish again.
  void Reopen(SearchKind kind);

 private:
  struct Entry {
    std::optional<Forecast> forecast;
    Vintage vintage;
    bool wished = false;
  };

  const std::function<void()> on_wish_;

  mutable std::mutex mutex_;  // Guards the members below.
  std::map<SearchKind, Entry> entries_;
  std::vector<Wish> wishes_;
};

}  // namespace sixhop
