// From a filter to the slots that match it.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/cancellation.h"
#include "core/engine/shard_memory.h"

namespace sixhop {

// Asks for indexes of these fields to be built in the background.
using IndexRequest = std::function<void(std::vector<std::string> fields)>;

// Nothing for empty text and for a filter without conditions, which both match every point.
absl::StatusOr<std::optional<Filter>> ParseFilter(std::string_view json);

// Visits every live point. `ordered` is all of them, in order of id.
absl::Status ScanPayloads(const Reading& reading, std::span<const Slot> ordered,
                          Reading::PayloadVisitor visit);

// The live points that match, by reading every payload. `ordered` is as above.
absl::StatusOr<Bitset> EvaluatePlainly(const Filter& filter, const Reading& reading,
                                       std::span<const Slot> ordered,
                                       const Cancellation& cancellation);

struct Selection {
  Reading reading;
  std::optional<Bitset> filtered;  // The live slots that match, if there was a filter.

  const Bitset& slots() const { return filtered ? *filtered : *reading.view->live; }
  uint64_t count() const { return filtered ? filtered->Count() : reading.view->point_count; }
};

// The points with a vector that match, for searches.
struct VectorSelection {
  Selection selection;
  uint64_t count = 0;

  const View& view() const { return *selection.reading.view; }
  // Without the slot `excluded`. Valid until this moves.
  SearchSpace space(Slot excluded = kNoSlot) const;
};

class Selecting {
 public:
  using LookUp = std::function<void(const Contents&, const Selection&)>;

  Selecting(ShardMemory& memory, IndexRequest request_indexes)
      : memory_(memory), request_indexes_(std::move(request_indexes)) {}

  // Takes the newest state and evaluates the filter on it: by the field indexes if they are ready,
  // and otherwise by reading every payload. `look_up` runs under the shared index lock, where the
  // contents agree with that state. Thread-safe.
  absl::StatusOr<Selection> Select(const std::optional<Filter>& filter, bool with_payloads,
                                   const Cancellation& cancellation,
                                   const LookUp& look_up = nullptr) const;
  // The same for the points that have a vector.
  absl::StatusOr<VectorSelection> SelectVectors(const std::optional<Filter>& filter,
                                                bool with_payloads,
                                                const Cancellation& cancellation,
                                                const LookUp& look_up) const;
  // From a filter's text.
  absl::StatusOr<VectorSelection> SelectVectors(std::string_view filter, bool with_payloads,
                                                const Cancellation& cancellation,
                                                const LookUp& look_up = nullptr) const;

 private:
  ShardMemory& memory_;
  IndexRequest request_indexes_;
};

}  // namespace sixhop
