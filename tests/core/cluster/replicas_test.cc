#include "core/cluster/replicas.h"

#include <thread>

#include "tests/support/engine/must.h"
#include "tests/support/memory_store.h"

namespace sixhop::test {
namespace {

using namespace cluster;  // NOLINT(google-build-using-namespace)

constexpr ShardKey kKey = {1, 0};

// A node that reaches neither a log nor another node.
class Alone : public testing::Test, public Log, public Peers {
 protected:
  Alone() { map_.collections[1] = {.config = {"c", 2, Metric::kL2}, .shards = {{{"a"}}}}; }

  static absl::Status Down() { return absl::UnavailableError("down"); }
  absl::Status CreateTopic(const std::string&, uint32_t) override { return Down(); }
  absl::Status CheckTopic(const std::string&) override { return Down(); }
  absl::Status DeleteTopic(const std::string&) override { return Down(); }
  std::vector<absl::StatusOr<uint64_t>> Append(std::span<const LogEntry> entries,
                                               const Cancellation&) override {
    return {entries.size(), absl::StatusOr<uint64_t>(Down())};
  }
  absl::StatusOr<std::vector<uint64_t>> Ends(const std::string&, uint32_t,
                                             std::chrono::milliseconds) override {
    return Down();
  }
  absl::StatusOr<uint64_t> End(const LogPartition&, std::chrono::milliseconds) override {
    return Down();
  }
  absl::StatusOr<uint64_t> Start(const LogPartition&) override { return Down(); }
  absl::Status Trim(const LogPartition&, uint64_t) override { return Down(); }
  absl::StatusOr<std::unique_ptr<LogCursor>> Follow(const LogPartition&, uint64_t) override {
    return Down();
  }
  std::shared_ptr<const NodeReport> Report(const std::string&) const override {
    return std::make_shared<NodeReport>();
  }
  absl::Status Copy(const std::string&, ShardKey, const BackupConsumer&,
                    const Cancellation&) override {
    return Down();
  }

  static void AwaitEnd(const Replica& replica) {
    while (!replica.finished()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }

  MemoryStore store_;
  const std::unique_ptr<Engine> engine_ = Must(Engine::Open(store_, {.threads = 1}));
  const NodeContext node_{"a", *engine_, *this, *this, absl::OkStatus, [](const absl::Status&) {}};
  ClusterMap map_;
};

// A node that stops would wait for each new one in turn.
TEST_F(Alone, AReplicaThatHasStoppedIsNotStartedAgain) {
  Replicas replicas(node_);
  replicas.Reconcile(map_);
  const std::shared_ptr<const Replica> first = replicas.Find(kKey);
  replicas.RequestStop();
  AwaitEnd(*first);
  replicas.Reconcile(map_);
  EXPECT_EQ(replicas.Find(kKey), first);
}

TEST_F(Alone, AReplicaThatWasDiscardedCanComeBack) {
  Replicas replicas(node_);
  replicas.Reconcile(map_);
  const std::shared_ptr<const Replica> first = replicas.Find(kKey);
  replicas.Reconcile({});
  EXPECT_EQ(replicas.Find(kKey), nullptr);
  AwaitEnd(*first);
  replicas.Reconcile(map_);
  EXPECT_NE(replicas.Find(kKey), nullptr);
  EXPECT_NE(replicas.Find(kKey), first);
}

}  // namespace
}  // namespace sixhop::test
