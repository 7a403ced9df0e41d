// Writers that queue behind a sync.
#include <chrono>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

using Outcome = absl::StatusOr<Counts>;

class GroupCommitTest : public EngineFixture {
 protected:
  // Makes the writes, each on its own thread, while another write's sync is held. Returns their
  // outcomes if they all shared one commit. Nothing shows that a writer has queued, so a slow
  // thread can miss the group, and the caller tries again.
  std::optional<std::vector<Outcome>> WriteAsOneGroup(const std::vector<Operation>& writes) {
    const Collection docs = docs_.handle();
    Block(Call::kCommit);
    auto first = InBackground([&] { docs_.Put({{"first"}}); });
    if (!store_gate_.AwaitHeld()) FailTest("the first write never reached the store");
    const uint64_t commits = store_.count(Call::kCommit);

    std::vector<std::future<Outcome>> writers;
    writers.reserve(writes.size());
    for (const Operation& write : writes) {
      writers.push_back(InBackground([&] { return docs.Write({&write, 1}); }));
    }
    std::this_thread::sleep_for(pause_ *= 2);
    store_gate_.Open();
    first.get();
    std::vector<Outcome> outcomes;
    outcomes.reserve(writers.size());
    for (auto& writer : writers) outcomes.push_back(writer.get());
    if (store_.count(Call::kCommit) != commits + 1) return std::nullopt;
    return outcomes;
  }

  // Repeats it, each time from these points alone, until the writes were one group.
  std::vector<Outcome> WriteTogether(const std::vector<Point>& start,
                                     const std::vector<Operation>& writes) {
    for (int attempt = 0; attempt < 10; ++attempt) {
      Must(docs_.handle().Write({{Delete{{.all = true}}}}));
      docs_.Put(start);
      if (auto outcomes = WriteAsOneGroup(writes)) return *outcomes;
    }
    FailTest("queued writes never shared a commit");
  }

  std::chrono::milliseconds pause_{10};
};

TEST_F(GroupCommitTest, QueuedWritersShareASyncAndARefusalFailsAlone) {
  const std::vector<Point> start = Points(5);
  const std::vector<std::vector<Point>> batches = {Points(3, 10), Points(4, 20), Points(5, 30)};
  // It stages a new point before it meets the id that exists.
  const std::vector<Point> clashing = {Points(1, 40)[0], Points(1, 4)[0]};
  const std::vector<Operation> writes = {UpsertOf(batches[0]), UpsertOf(batches[1]),
                                         UpsertOf(batches[2]), Delete{{{"0", "40"}}},
                                         UpsertOf(clashing, UpsertMode::kInsertOnly)};
  const std::vector<Outcome> outcomes = WriteTogether(start, writes);
  for (size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(Must(outcomes[i]), Must(docs_.reference().Write({&writes[i], 1})));
  }
  EXPECT_TRUE(Fails(outcomes[4], kExists));
  docs_.Verify();
  engine_.Restart(Stop::kAbandon);
  docs_.Verify();
}

TEST_F(GroupCommitTest, OneOfTheInsertsOfAnIdWins) {
  const std::vector<Point> point = Points(1);
  int winners = 0;
  for (const Outcome& outcome :
       WriteTogether({}, std::vector<Operation>(6, UpsertOf(point, UpsertMode::kInsertOnly)))) {
    winners += outcome.ok() ? 1 : 0;
    EXPECT_TRUE(outcome.ok() || Fails(outcome, kExists));
  }
  EXPECT_EQ(winners, 1);
}

TEST_F(GroupCommitTest, PatchesOfOnePointAddUp) {
  std::vector<Operation> patches;
  for (const char* patch : {R"({"a":1})", R"({"b":1})", R"({"c":1})", R"({"d":1})"}) {
    patches.emplace_back(UpdatePayload{{{"0"}}, patch});
  }
  WriteTogether(Points(1), patches);
  EXPECT_EQ(Must(docs_.handle().Count(R"({"t":0,"a":1,"b":1,"c":1,"d":1})")), 1);
}

TEST_F(GroupCommitTest, FilterSeesTheWritesQueuedBeforeIt) {
  const Operation claim = UpdatePayload{{.filter = R"({"t":3})"}, R"({"t":"taken"})"};
  uint64_t claimed = 0;
  for (const Outcome& outcome : WriteTogether(Points(50), std::vector(6, claim))) {
    claimed += Must(outcome).at(0);
  }
  EXPECT_EQ(claimed, 5);
}

TEST_F(GroupCommitTest, BlockedCollectionDoesNotHoldUpAnother) {
  CheckedCollection other(engine_, {"other", kDimension});
  Block(Call::kCommit);
  auto blocked = InBackground([&] { docs_.Put({{"a"}}); });
  ASSERT_TRUE(store_gate_.AwaitHeld());
  store_.SetHook(Call::kCommit, When::kBefore, nullptr);
  other.Put(Points(10));
  EXPECT_EQ(store_gate_.held(), 1);
  store_gate_.Open();
  blocked.get();
}

}  // namespace
}  // namespace sixhop::test
