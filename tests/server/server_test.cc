// Where calls run, how they wait, and how the server starts and stops.
#include <gmock/gmock.h>
#include <grpcpp/channel.h>

#include <thread>

#include "grpc/health/v1/health.grpc.pb.h"
#include "tests/server/served_fixture.h"

namespace sixhop::test {
namespace {

using grpc::health::v1::HealthCheckResponse;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using StoreCall = MemoryStore::Call;

constexpr char kQuickSearch[] = "collection: 'c' id: 'a' options { omit_payload: true }";
constexpr char kQuickAnswer[] = R"(hits { id: "b" distance: 5 })";
constexpr char kGetA[] = "collection: 'c' ids: 'a'";

std::string UpsertOf(const std::string& id) {
  return "collection: 'c' points { id: '" + id + "' }";
}

bool IsReady(const std::future<std::string>& reply) {
  return reply.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

class Serving : public ServedFixture {
 protected:
  // One thread of each kind, and room for one waiting call.
  void ServeNarrowly() {
    const server::PoolLimits one = {.max_threads = 1, .max_waiting_tasks = 1};
    Serve({.limits = {1, one, one, one}});
  }

  // Replaces the engine with one whose collection does not finish loading.
  void ReopenAndHoldTheLoad() {
    server_.reset();
    engine_.reset();
    HoldAt(StoreCall::kScanRows);
    engine_ = Engine::Open(store_).value();
    ASSERT_TRUE(gate_.AwaitHeld());
  }
};

TEST_F(Serving, BlockedWritesHoldUpNothingElse) {
  ServeNarrowly();
  HoldAt(StoreCall::kCommit);
  auto write = CallLater(kUpsert, UpsertOf("p"));
  ASSERT_TRUE(gate_.AwaitHeld());
  EXPECT_EQ(Call(kSearch, kQuickSearch), kQuickAnswer);
  EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
  EXPECT_THAT(Call(kCreate, "name: 'd' dimension: 2 metric: METRIC_L2"), StartsWith("collection"));
  EXPECT_EQ(Call(kHealthCheck, ""), "status: SERVING");
  EXPECT_EQ(gate_.held(), 1);
  gate_.Open();
  EXPECT_EQ(write.get(), "changed: 1");
}

TEST_F(Serving, FullQueueRefusesCallsButNotQuickSearches) {
  ServeNarrowly();
  HoldAt(StoreCall::kReadPayloads);
  auto running = CallLater(kGet, kGetA);
  ASSERT_TRUE(gate_.AwaitHeld());
  auto refused = CallLater(kGet, kGetA);
  auto waiting = CallLater(kGet, kGetA);
  ASSERT_TRUE(Eventually([&] { return IsReady(refused) || IsReady(waiting); }));
  if (IsReady(waiting)) std::swap(refused, waiting);
  EXPECT_THAT(refused.get(), AllOf(StartsWith("RESOURCE_EXHAUSTED"), HasSubstr("try again")));

  EXPECT_EQ(Call(kSearch, kQuickSearch), kQuickAnswer);
  EXPECT_THAT(Call(kSearch, "collection: 'c' id: 'a' options { k: 10000 }"),
              StartsWith("RESOURCE_EXHAUSTED"));
  gate_.Open();
  EXPECT_THAT(running.get(), StartsWith("points"));
  EXPECT_THAT(waiting.get(), StartsWith("points"));
}

TEST_F(Serving, ReadThatHasWaitedHalfItsDeadlineMakesWayForTheNext) {
  Serve({.limits = {}});
  HoldAt(StoreCall::kReadPayloads);
  auto running = CallLater(kGet, kGetA);
  ASSERT_TRUE(gate_.AwaitHeld());
  auto stale = std::async(std::launch::async, [&] { return Call(kGet, kGetA, Timeout(3'000)); });
  ASSERT_TRUE(AwaitQueued(server::Lane::kRead, 1));
  auto patient = CallLater(kGet, kGetA);
  ASSERT_TRUE(AwaitQueued(server::Lane::kRead, 2));
  std::this_thread::sleep_for(Timeout(1'550));
  gate_.Open();
  EXPECT_THAT(running.get(), StartsWith("points"));
  EXPECT_THAT(stale.get(), AllOf(StartsWith("RESOURCE_EXHAUSTED"), HasSubstr("half of its")));
  EXPECT_THAT(patient.get(), StartsWith("points"));
}

TEST_F(Serving, ReadIsRefusedAtOnceIfTheQueueIsTooLongForItsDeadline) {
  constexpr int kWaiting = 64;
  Serve({.limits = {}});
  HoldAt(StoreCall::kReadPayloads);
  auto slow = CallLater(kGet, kGetA);
  ASSERT_TRUE(gate_.AwaitHeld());
  std::this_thread::sleep_for(Timeout(400));
  gate_.Open();
  slow.get();

  // So as many calls as the estimate remembers should take that long again.
  gate_.Close();
  std::vector<std::future<std::string>> patient(kWaiting + 1);
  for (auto& call : patient) call = CallLater(kGet, kGetA);
  ASSERT_TRUE(gate_.AwaitHeld() && AwaitQueued(server::Lane::kRead, kWaiting));
  EXPECT_THAT(Call(kGet, kGetA, Timeout(1'500)), HasSubstr("too long for the call's deadline"));
  gate_.Open();
  for (auto& call : patient) EXPECT_THAT(call.get(), StartsWith("points"));
}

TEST_F(Serving, QueueIsBoundedInBytes) {
  server::ServerOptions options;
  options.limits.writes.max_waiting_bytes = 100;
  Serve(options);
  EXPECT_THAT(Call(kUpsert, UpsertOf(std::string(100, 'x'))), StartsWith("RESOURCE_EXHAUSTED"));
  for (const char letter : {'x', 'y', 'z'}) {
    EXPECT_EQ(Call(kUpsert, UpsertOf(std::string(60, letter))), "changed: 1");
  }
}

TEST(WorkerPool, RunningTasksAreBoundedInBytes) {
  Gate large;
  Gate small;
  large.Close();
  small.Close();
  server::WorkerPool pool({.max_threads = 8, .max_running_bytes = 100});
  EXPECT_TRUE(pool.Submit({150}, [&] { large.Pass(); }));
  for (int i = 0; i < 4; ++i) EXPECT_TRUE(pool.Submit({30}, [&] { small.Pass(); }));
  EXPECT_TRUE(large.AwaitHeld());
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(small.held(), 0);
  large.Open();
  EXPECT_TRUE(small.AwaitHeld(3));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_EQ(small.held(), 3);
  small.Open();
}

TEST(WorkerPool, LongTasksDoNotUseUpTheLimitOnBriefOnes) {
  Gate blocked;
  blocked.Close();
  std::atomic<int> done = 0;
  server::WorkerPool pool({.max_threads = 4, .max_brief_tasks = 1});
  for (int i = 0; i < 3; ++i) EXPECT_TRUE(pool.Submit({}, [&] { blocked.Pass(); }));
  for (int i = 0; i < 100; ++i) EXPECT_TRUE(pool.Submit({}, [&] { ++done; }));
  EXPECT_TRUE(Eventually([&] { return done == 100; }));
  EXPECT_TRUE(blocked.AwaitHeld(3));
  blocked.Open();
}

TEST(WaitEstimate, FollowsTheLatestTasks) {
  using std::chrono::milliseconds;
  server::WaitEstimate queue;
  for (int i = 0; i < 1'000; ++i) queue.RecordTask(milliseconds(i < 100 ? 50 : 2));
  EXPECT_EQ(queue.wait(), milliseconds(0));
  queue.SetLength(50);
  EXPECT_EQ(std::chrono::round<milliseconds>(queue.wait()), milliseconds(100));
}

TEST_F(Serving, ConcurrentWritesShareCommits) {
  constexpr int kWriters = 32;
  const uint64_t commits = store_.count(StoreCall::kCommit);
  HoldAt(StoreCall::kCommit);
  std::vector<std::future<std::string>> writes(kWriters);
  for (int i = 0; i < kWriters; ++i) writes[i] = CallLater(kUpsert, UpsertOf(std::to_string(i)));
  ASSERT_TRUE(gate_.AwaitHeld());
  EXPECT_EQ(writes.back().wait_for(std::chrono::milliseconds(500)), std::future_status::timeout);
  gate_.Open();
  for (auto& write : writes) EXPECT_EQ(write.get(), "changed: 1");
  EXPECT_LT(store_.count(StoreCall::kCommit) - commits, kWriters / 2);
}

TEST_F(Serving, CallsThatWaitForALoadLeaveTheWorkersFree) {
  ReopenAndHoldTheLoad();
  Serve({.limits = {}});
  EXPECT_THAT(Call(kCreate, "name: 'd' dimension: 2 metric: METRIC_L2"), StartsWith("collection"));
  auto read = CallLater(kGet, kGetA);
  auto write = CallLater(kUpsert, UpsertOf("p"));
  EXPECT_EQ(write.wait_for(Timeout(200)), std::future_status::timeout);
  EXPECT_EQ(Call(kUpsert, "collection: 'd' points { id: 'p' }"), "changed: 1");
  EXPECT_EQ(Call(kCount, "collection: 'd'"), "count: 1");
  EXPECT_THAT(Call(kDescribe, "name: 'c'"), HasSubstr("COLLECTION_STATE_LOADING"));
  EXPECT_EQ(gate_.held(), 1);
  gate_.Open();
  EXPECT_THAT(read.get(), StartsWith("points"));
  EXPECT_EQ(write.get(), "changed: 1");
}

TEST_F(Serving, DeadlineEndsTheWaitForALoad) {
  ReopenAndHoldTheLoad();
  ServeNarrowly();
  EXPECT_THAT(Call(kSearch, kQuickSearch, Timeout(200)), StartsWith("DEADLINE_EXCEEDED"));
  EXPECT_THAT(Call(kList, ""), HasSubstr("COLLECTION_STATE_LOADING"));
}

TEST_F(Serving, WriteWhoseDeadlinePassesInTheQueueIsNotApplied) {
  Serve({.limits = {}});
  HoldAt(StoreCall::kCommit);
  auto first = CallLater(kUpsert, UpsertOf("first"));
  ASSERT_TRUE(gate_.AwaitHeld());
  EXPECT_THAT(Call(kUpsert, UpsertOf("late"), Timeout(100)), StartsWith("DEADLINE_EXCEEDED"));
  // This follows the cancellation on the connection and through the one network thread.
  EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
  gate_.Open();
  EXPECT_EQ(first.get(), "changed: 1");
  EXPECT_EQ(Call(kUpsert, UpsertOf("last")), "changed: 1");
  EXPECT_EQ(Call(kGet, "collection: 'c' ids: ['first', 'late', 'last']"),
            R"(points { id: "first" } points { id: "last" })");
}

TEST_F(Serving, ShutdownTellsWatchersAndFinishesRunningCalls) {
  EXPECT_EQ(Call(kHealthCheck, "service: 'sixhop.v1.SearchService'"), "status: SERVING");
  EXPECT_THAT(Call(kHealthCheck, "service: 'other'"), StartsWith("NOT_FOUND"));
  grpc::ClientContext context;
  const auto watch = grpc::health::v1::Health::NewStub(channel_)->Watch(&context, {});
  HealthCheckResponse health;
  ASSERT_TRUE(watch->Read(&health));
  EXPECT_EQ(health.status(), HealthCheckResponse::SERVING);

  HoldAt(StoreCall::kCommit);
  auto write = CallLater(kUpsert, UpsertOf("p"));
  ASSERT_TRUE(gate_.AwaitHeld());
  const std::jthread stopping([&] { server_.reset(); });
  EXPECT_TRUE(watch->Read(&health));
  EXPECT_EQ(health.status(), HealthCheckResponse::NOT_SERVING);
  EXPECT_EQ(Call(kHealthCheck, ""), "status: NOT_SERVING");
  EXPECT_TRUE(Eventually(
      [&] { return Call(kSearch, kQuickSearch) == "UNAVAILABLE: the server is shutting down"; }));
  gate_.Open();
  EXPECT_EQ(write.get(), "changed: 1");
}

TEST_F(Serving, ShutdownCancelsCallsThatOutlastTheDrain) {
  ReopenAndHoldTheLoad();
  Serve({.drain_timeout = Timeout(10)});
  auto count = CallLater(kCount, "collection: 'c'");
  EXPECT_EQ(count.wait_for(Timeout(300)), std::future_status::timeout);
  server_.reset();
  EXPECT_THAT(count.get(), StartsWith("UNAVAILABLE"));
  EXPECT_EQ(gate_.held(), 1);
}

TEST_F(Serving, ShutdownUnderLoadAnswersEveryCall) {
  for (int round = 0; round < 5; ++round) {
    Serve({.limits = server::LimitsForCores(6)});
    std::atomic<int> answers = 0;
    std::vector<std::jthread> clients(4);
    for (std::jthread& client : clients) {
      client = std::jthread([&] {
        std::string reply;
        while ((reply = Call(kSearch, kQuickSearch)) == kQuickAnswer) ++answers;
        EXPECT_THAT(reply, testing::AnyOf(StartsWith("UNAVAILABLE"), StartsWith("CANCELLED")));
      });
    }
    EXPECT_TRUE(Eventually([&] { return answers > 50; }));
    server_.reset();
  }
}

TEST_F(Serving, SecondServerCannotShareThePort) {
  EXPECT_THAT(server::Server::Start(*engine_, {.listen = server_->address()}).status().ToString(),
              HasSubstr("cannot bind " + server_->address().ToString()));
  EXPECT_EQ(Call(kSearch, kQuickSearch), kQuickAnswer);
}

}  // namespace
}  // namespace sixhop::test
