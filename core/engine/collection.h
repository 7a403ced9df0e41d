#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/status.h"
#include "core/model/collection.h"
#include "core/model/read.h"
#include "core/model/search.h"
#include "core/model/write.h"

namespace sixhop {

class Shard;

// A thread that must not be held up asks for kQuick. A search that might take over a millisecond,
// or wait for a load, is then refused with ABORTED before it begins.
enum class Pace { kAny, kQuick };

// A handle on one collection's points. Cheap to copy, and thread-safe. It must not outlive its
// Engine.
//
// Every call validates its input, and a refusal names the field and the row. A read sees one
// state: its filter, hits, vectors and payloads belong to the same moment. Reads never wait for a
// sync, a build or a snapshot. Calls wait while the collection loads, and fail with NOT_FOUND once
// it is dropped.
class Collection {
 public:
  explicit Collection(std::shared_ptr<Shard> shard) : shard_(std::move(shard)) {}

  // Its own, and not an alias.
  const std::string& name() const;
  uint32_t dimension() const;
  // Whether a call would wait for the collection to load.
  bool loading() const;

  // Applies the operations in order, all or none, and returns how many points each changed. Blocks
  // until they are synced and searchable; concurrent calls share a sync.
  absl::StatusOr<std::vector<uint64_t>> Write(std::span<const Operation> operations,
                                              const Cancellation& cancellation = {}) const;

  absl::StatusOr<GetResult> Get(std::span<const std::string_view> ids, const Projection& projection,
                                const Cancellation& cancellation = {}) const;
  absl::StatusOr<ScrollResult> Scroll(const ScrollRequest& request,
                                      const Cancellation& cancellation = {}) const;
  absl::StatusOr<uint64_t> Count(std::string_view filter,
                                 const Cancellation& cancellation = {}) const;

  // Searches run on the calling thread. A reply over the projection's max_bytes is refused with
  // RESOURCE_EXHAUSTED.
  absl::StatusOr<SearchResult> Search(std::span<const float> query, const SearchOptions& options,
                                      const Cancellation& cancellation = {},
                                      Pace pace = Pace::kAny) const;
  // Searches near a stored point, and leaves it out.
  absl::StatusOr<SearchResult> SearchById(std::string_view id, const SearchOptions& options,
                                          const Cancellation& cancellation = {},
                                          Pace pace = Pace::kAny) const;
  // `queries` holds the vectors one after the other. Idle engine threads share the work.
  absl::StatusOr<std::vector<SearchResult>> SearchBatch(
      std::span<const float> queries, const SearchOptions& options,
      const Cancellation& cancellation = {}) const;

  // Starts building a new graph beside the one that serves.
  absl::Status Rebuild(const Cancellation& cancellation = {}) const;

  // Blocks until CollectionInfo::indexed holds: linking has caught up, and so has the calibration
  // of the kinds of search that were used.
  absl::Status WaitIndexed(const Cancellation& cancellation = {}) const;

  // Walks the whole graph and counts the live vectors that no path from the entry point reaches.
  absl::StatusOr<uint64_t> CountUnreachable() const;

  // For the calls on a collection that other files of the engine define.
  Shard& shard() const { return *shard_; }

 private:
  std::shared_ptr<Shard> shard_;
};

}  // namespace sixhop
