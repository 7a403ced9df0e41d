#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <future>
#include <memory>
#include <string>

#include "server/server.h"
#include "tests/support/gate.h"
#include "tests/support/memory_store.h"

namespace grpc {
class Channel;
}  // namespace grpc

namespace sixhop::test {

inline constexpr char kCreate[] = "sixhop.v1.CollectionService.Create";
inline constexpr char kDescribe[] = "sixhop.v1.CollectionService.Get";
inline constexpr char kList[] = "sixhop.v1.CollectionService.List";
inline constexpr char kUpdate[] = "sixhop.v1.CollectionService.Update";
inline constexpr char kRebuild[] = "sixhop.v1.CollectionService.Rebuild";
inline constexpr char kDrop[] = "sixhop.v1.CollectionService.Drop";
inline constexpr char kUpdateAliases[] = "sixhop.v1.CollectionService.UpdateAliases";
inline constexpr char kUpsert[] = "sixhop.v1.PointService.Upsert";
inline constexpr char kUpdatePayload[] = "sixhop.v1.PointService.UpdatePayload";
inline constexpr char kDelete[] = "sixhop.v1.PointService.Delete";
inline constexpr char kBatch[] = "sixhop.v1.PointService.Batch";
inline constexpr char kGet[] = "sixhop.v1.PointService.Get";
inline constexpr char kScroll[] = "sixhop.v1.PointService.Scroll";
inline constexpr char kCount[] = "sixhop.v1.PointService.Count";
inline constexpr char kSearch[] = "sixhop.v1.SearchService.Search";
inline constexpr char kSearchBatch[] = "sixhop.v1.SearchService.SearchBatch";
inline constexpr char kHealthCheck[] = "grpc.health.v1.Health.Check";

// A server on a free loopback port over a MemoryStore, and a channel to it with a stock client's
// limits. Collection "c" is l2 in two dimensions, and holds a = (0, 0) with payload {"n":1},
// b = (3, 4) with payload {"n":2}, and "bare" with neither.
//
// Messages are written in Protobuf's text format, replies on one line.
class ServedFixture : public testing::Test {
 protected:
  using Timeout = std::chrono::milliseconds;

  ServedFixture();
  ~ServedFixture() override;

  // Replaces the server and the channel, and keeps the engine.
  void Serve(server::ServerOptions options = {});

  absl::StatusOr<std::string> CallBytes(const std::string& method, const std::string& request,
                                        Timeout timeout = kPatienceSeconds) const;
  // The reply, or else the status as "CODE: message".
  std::string Call(const std::string& method, const std::string& request,
                   Timeout timeout = kPatienceSeconds) const;
  std::future<std::string> CallLater(const std::string& method, const std::string& request) const;

  // Whether that many calls come to wait in the lane.
  bool AwaitQueued(server::Lane lane, size_t count) const;

  // From now on such calls of the store pass `gate_`, which is closed.
  void HoldAt(MemoryStore::Call call);

  std::string key_;  // Calls send it, unless it is empty.
  Gate gate_;
  MemoryStore store_;
  std::unique_ptr<Engine> engine_;
  std::unique_ptr<server::Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace sixhop::test
