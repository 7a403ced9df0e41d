// The C++ client of a Sixhop server.
#pragma once

#include <chrono>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/cpp/options.h"
#include "client/cpp/types.h"

namespace google::protobuf {
class MessageLite;
}

namespace sixhop::client {

class Session;

// Thread-safe. Copies are cheap and share their connections.
//
// A failure carries the server's canonical code and message. UNAVAILABLE means that no server
// answers; after it, and after DEADLINE_EXCEEDED, a write may or may not have been applied.
// A request that is not a stream is sent again while the server is busy. So is a write to points
// while a cluster is unavailable, which applies it once. Reads in a cluster see the client's own
// writes. `collection` may be an alias, except in CreateCollection and DropCollection.
class Client {
 public:
  // `address` is HOST:PORT, or several nodes of a cluster with commas between: calls go to one, and
  // on to the next when it is down or has stopped answering. The first call connects, or says why
  // an address, the key or a TLS file cannot be used.
  explicit Client(std::string_view address = kDefaultAddress, const ClientOptions& options = {});
  explicit Client(const std::vector<std::string>& addresses, const ClientOptions& options = {});

  // A client on the same connection whose requests have another deadline.
  Client WithTimeout(std::chrono::milliseconds timeout) const;
  // A client on the same connection with another ClientOptions::check_cancelled.
  Client WithCancellation(std::function<absl::Status()> check_cancelled) const;

  const ClientOptions& options() const { return options_; }
  // The one that the next call goes to.
  const std::string& address() const;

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
                                  UpsertMode mode = UpsertMode::kUpsert,
                                  Atomicity atomicity = Atomicity::kWhole) const;
  // The same from columns: every vector, one after the other, and one payload an id or none.
  absl::StatusOr<uint64_t> Upsert(std::string_view collection, std::span<const std::string> ids,
                                  std::span<const float> vectors,
                                  std::span<const std::string> payloads = {},
                                  UpsertMode mode = UpsertMode::kUpsert,
                                  Atomicity atomicity = Atomicity::kWhole) const;

  // These three are one atomic request each, and return how many points they changed.
  absl::StatusOr<uint64_t> UpdatePayload(std::string_view collection, const Selector& selector,
                                         std::string_view patch) const;
  absl::StatusOr<uint64_t> Delete(std::string_view collection, const Selector& selector) const;
  absl::StatusOr<std::vector<uint64_t>> Batch(std::string_view collection,
                                              std::span<const Operation> operations,
                                              Atomicity atomicity = Atomicity::kWhole) const;

  // The points in the order asked for, without the missing ones. Takes any number of ids.
  absl::StatusOr<std::vector<Point>> Get(std::string_view collection,
                                         std::span<const std::string> ids,
                                         const ReadOptions& options = {}) const;
  // Hands the points to `on_page` in bytewise order of id, and stops at its first failure.
  // Each page is read from one state of the collection; the pages together are no snapshot.
  absl::Status Scroll(std::string_view collection, const ScrollOptions& options,
                      const std::function<absl::Status(std::vector<Point>)>& on_page) const;
  // Likewise, but all pages are of one state. They are whole only if this returns OK. With
  // `missing_shards`, a cluster leaves out the shards that it cannot read, and they are added
  // there.
  absl::Status Export(std::string_view collection, std::string_view filter,
                      const ReadOptions& options,
                      const std::function<absl::Status(std::vector<Point>)>& on_page,
                      std::vector<uint32_t>* missing_shards = nullptr) const;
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

  // Every call, here and in the other headers of this folder, goes through one of these three.
  // `method` is a path such as "/sixhop.v1.PointService/Get".
  using Message = google::protobuf::MessageLite;
  absl::Status Call(const std::string& method, const Message& request, Message& reply) const;
  // Reads each reply of a stream into `reply`, and calls `on_reply`. If that fails, the call is
  // cancelled and ends with that failure.
  absl::Status CallWithReplies(const std::string& method, const Message& request, Message& reply,
                               const std::function<absl::Status()>& on_reply) const;
  // Sends `request` each time that `next_request` has filled it and returned true. False ends the
  // stream. A failure cancels the call, so that the server never sees an end, and is returned.
  absl::Status CallWithRequests(const std::string& method, const Message& request,
                                const std::function<absl::StatusOr<bool>()>& next_request,
                                Message& reply) const;

 private:
  std::shared_ptr<Session> session_;
  ClientOptions options_;
};

}  // namespace sixhop::client
