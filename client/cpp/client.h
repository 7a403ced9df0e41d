// The C++ client of a Sixhop server.
#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cpp/types.h"

namespace sixhop::client {

inline constexpr std::string_view kDefaultAddress = "127.0.0.1:6606";

struct ClientOptions {
  // The deadline of each request. A call that takes several requests gives it to each.
  std::chrono::milliseconds timeout = std::chrono::seconds(120);
  // How long a server may take to accept the connection.
  std::chrono::milliseconds connect_timeout = std::chrono::seconds(3);
  // Upsert and SearchBatch split their input into requests of about this size.
  size_t request_bytes = size_t{4} << 20;
  // Requests of one Upsert that are under way at once.
  size_t requests_in_flight = 3;
};

class Connection;

// Thread-safe. Copies are cheap and share one connection.
//
// A failure carries the server's canonical code and message. UNAVAILABLE means that no server
// answers; after it, and after DEADLINE_EXCEEDED, a write may or may not have been applied.
// Nothing is retried. `collection` may be an alias, except in CreateCollection and DropCollection.
class Client {
 public:
  // `address` is HOST:PORT. The first call connects, or says that the address is not valid.
  explicit Client(std::string_view address = kDefaultAddress, const ClientOptions& options = {});

  // A client on the same connection whose requests have another deadline.
  Client WithTimeout(std::chrono::milliseconds timeout) const;

  // OK if the server answers and serves.
  absl::Status Health() const;

  absl::StatusOr<CollectionInfo> CreateCollection(std::string_view collection, uint32_t dimension,
                                                  Metric metric,
                                                  const CollectionOptions& options = {}) const;
  absl::StatusOr<CollectionInfo> DescribeCollection(std::string_view collection) const;
  // All of them, in order of name.
  absl::StatusOr<std::vector<CollectionInfo>> ListCollections() const;
  absl::StatusOr<CollectionInfo> UpdateCollection(std::string_view collection,
                                                  const CollectionOptions& options) const;
  // Starts the build and returns.
  absl::Status RebuildCollection(std::string_view collection) const;
  absl::Status DropCollection(std::string_view collection) const;
  // Applies all changes in order, or none.
  absl::Status UpdateAliases(std::span<const AliasChange> changes) const;

  // Returns once background work has caught up, or DEADLINE_EXCEEDED after `limit`.
  // `on_poll`, if set, sees each description meanwhile.
  absl::StatusOr<CollectionInfo> WaitIndexed(
      std::string_view collection, std::chrono::milliseconds limit = std::chrono::hours(24),
      const std::function<void(const CollectionInfo&)>& on_poll = nullptr) const;

  // Stores any number of points, and returns how many were written. Of a repeated id the last
  // wins. Up to ClientOptions::request_bytes, the write is atomic. Larger input goes as several
  // requests, each atomic; a failure then says how many points went in, and an id that two
  // requests hold counts twice. Row numbers in messages are positions in `points`.
  absl::StatusOr<uint64_t> Upsert(std::string_view collection, std::span<const PointView> points,
                                  UpsertMode mode = UpsertMode::kUpsert) const;
  // The same from columns: every vector, one after the other, and one payload an id or none.
  absl::StatusOr<uint64_t> Upsert(std::string_view collection, std::span<const std::string> ids,
                                  std::span<const float> vectors,
                                  std::span<const std::string> payloads = {},
                                  UpsertMode mode = UpsertMode::kUpsert) const;

  // These three are one atomic request each, and return how many points they changed.
  absl::StatusOr<uint64_t> UpdatePayload(std::string_view collection, const Selector& selector,
                                         std::string_view patch) const;
  absl::StatusOr<uint64_t> Delete(std::string_view collection, const Selector& selector) const;
  absl::StatusOr<std::vector<uint64_t>> Batch(std::string_view collection,
                                              std::span<const Operation> operations) const;

  // The points in the order asked for, without the missing ones. Takes any number of ids.
  absl::StatusOr<std::vector<Point>> Get(std::string_view collection,
                                         std::span<const std::string> ids,
                                         const ReadOptions& options = {}) const;
  // Hands the points to `on_page` in bytewise order of id, and stops at its first failure.
  // Each page is read from one state of the collection; the pages together are no snapshot.
  absl::Status Scroll(std::string_view collection, const ScrollOptions& options,
                      const std::function<absl::Status(std::vector<Point>)>& on_page) const;
  absl::StatusOr<uint64_t> Count(std::string_view collection, std::string_view filter = {}) const;

  absl::StatusOr<SearchResult> Search(std::string_view collection, std::span<const float> vector,
                                      const SearchOptions& options = {}) const;
  // Searches near a stored point, and leaves it out of the hits.
  absl::StatusOr<SearchResult> SearchById(std::string_view collection, std::string_view id,
                                          const SearchOptions& options = {}) const;
  // One result a query. `vectors` holds any number of queries, one after the other.
  absl::StatusOr<std::vector<SearchResult>> SearchBatch(std::string_view collection,
                                                        std::span<const float> vectors,
                                                        uint32_t dimension,
                                                        const SearchOptions& options = {}) const;

 private:
  std::shared_ptr<Connection> connection_;
  ClientOptions options_;
};

}  // namespace sixhop::client
