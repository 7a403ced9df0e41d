// Replicas that apply one log agree, however they group it and whatever befalls them.
#include "core/cluster/replay.h"

#include <algorithm>
#include <deque>

#include "core/cluster/backups.h"
#include "core/engine/engine.h"
#include "tests/support/engine/must.h"
#include "tests/support/memory_store.h"
#include "tests/support/random_requests.h"

namespace sixhop::test {
namespace {

using cluster::Receipt;

constexpr uint32_t kDimension = 3;
const CollectionConfig kConfig = {"c", kDimension, Metric::kL2};

class Records {
 public:
  void Add(std::string_view request_id, std::span<const Operation> operations, uint64_t floor = 0) {
    records_.push_back({records_.size(),
                        bytes_.emplace_back(cluster::EncodeRecord(floor, request_id, operations))});
  }
  std::span<const LogRecord> all() const { return records_; }

 private:
  std::deque<std::string> bytes_;
  std::vector<LogRecord> records_;
};

Store::ChunkSource Once(std::string bytes) {
  return [bytes = std::move(bytes)]() mutable { return std::exchange(bytes, {}); };
}

BackupSink Into(std::string& bytes) {
  return [&bytes](std::string_view piece, uint64_t) {
    bytes += piece;
    return absl::OkStatus();
  };
}

struct Copy {
  explicit Copy(const std::string& backup = "") {
    Must(backup.empty() ? engine->Create(kConfig) : engine->Restore("c", Once(backup)));
    Settle();
  }

  Collection collection() const { return Must(engine->Find("c")); }
  void Settle() { receipts = Must(cluster::Settle(collection(), {})); }
  void Restart() {
    engine.reset();
    engine = Must(Engine::Open(store, {.threads = 1}));
    Settle();
  }
  uint64_t position() const { return receipts.mark().position; }

  absl::Status Step(const Records& log, size_t most, const absl::Status& room = {}) {
    const auto rest = log.all().subspan(position());
    SIXHOP_ASSIGN_OR_RETURN(
        std::vector<Receipt> applied,
        cluster::Replay(collection(), receipts, rest.first(std::min(most, rest.size())), room, {}));
    for (Receipt& receipt : applied) receipts.Add(std::move(receipt));
    return absl::OkStatus();
  }
  void CatchUp(const Records& log, size_t most = SIZE_MAX) {
    while (position() < log.all().size()) Must(Step(log, most));
  }

  absl::StatusOr<std::vector<uint64_t>> OutcomeAt(uint64_t offset) const {
    return Must(cluster::ReadReceipt(*cluster::StoredRows(collection()), offset)).outcome;
  }
  std::vector<Point> Points() const {
    return Must(collection().Scroll({.projection = {.vector = true}})).points;
  }
  std::string Backup() const {
    std::string bytes;
    Must(WriteBackup(collection(), Into(bytes)));
    return bytes;
  }

  MemoryStore store;
  std::unique_ptr<Engine> engine = Must(Engine::Open(store, {.threads = 1}));
  cluster::Receipts receipts;
};

const std::vector<float> kVector = {1, 2, 3};
const Operation kInsert = Upsert{{{"a", kVector, "{}"}}, UpsertMode::kInsertOnly};
const Operation kDelete = Delete{{.ids = {"a"}}};
const std::vector<uint64_t> kOne = {1};

class SeededReplay : public testing::TestWithParam<uint64_t> {};

TEST_P(SeededReplay, ReplicasAgreeWithOneAnotherAndWithOneServer) {
  RandomData random(GetParam());
  RandomRequests requests(random, kDimension);
  Records log;
  Copy server;
  std::map<uint64_t, absl::StatusOr<std::vector<uint64_t>>> expected;
  std::vector<std::vector<Operation>> sent;
  while (sent.size() < 300) {
    if (!sent.empty() && random.Below(8) == 0) {
      const size_t again = random.Below(sent.size());
      log.Add(std::to_string(again), sent[again]);
    } else if (std::vector<Operation> batch = requests.Batch(); !batch.empty()) {
      expected[log.all().size()] = server.collection().Write(batch);
      log.Add(std::to_string(sent.size()), batch);
      sent.push_back(std::move(batch));
    }
    if (random.Below(20) == 0) log.Add("checkpoint " + std::to_string(log.all().size()), {});
  }
  log.Add("last checkpoint", {});

  Copy singly;
  singly.CatchUp(log, 1);
  auto troubled = std::make_unique<Copy>();
  while (troubled->position() < log.all().size()) {
    const size_t fate = random.Below(8);
    if (fate == 0) troubled->Restart();
    if (fate == 1) troubled = std::make_unique<Copy>(troubled->Backup());
    if (fate == 2 || fate == 3) {
      troubled->store.FailNext(MemoryStore::Call::kCommit,
                               fate == 2 ? MemoryStore::When::kBefore : MemoryStore::When::kAfter,
                               absl::UnavailableError("disk"));
    }
    if (!troubled->Step(log, 1 + random.Below(30)).ok()) troubled->Settle();
  }

  EXPECT_EQ(singly.Points(), server.Points());
  EXPECT_EQ(troubled->Points(), server.Points());
  for (uint64_t offset = 0; offset < log.all().size(); ++offset) {
    const auto outcome = singly.OutcomeAt(offset);
    // At a checkpoint this compares the digests.
    ASSERT_EQ(troubled->OutcomeAt(offset), outcome) << offset;
    if (expected.contains(offset)) {
      ASSERT_EQ(outcome, expected[offset]) << offset;
    }
  }
}

TEST_P(SeededReplay, ShardsTogetherHoldWhatOneServerDoes) {
  RandomData random(GetParam());
  RandomRequests requests(random, kDimension);
  Copy server;
  std::vector<Records> logs(3);
  for (int request = 0; request < 300; ++request) {
    const std::vector<Operation> batch = requests.Batch();
    if (!server.collection().Write(batch).ok()) continue;
    const auto parts = cluster::SplitByShard(batch, logs.size());
    for (size_t shard = 0; shard < logs.size(); ++shard) {
      if (!parts[shard].empty()) logs[shard].Add(std::to_string(request), parts[shard]);
    }
  }
  std::vector<Store::ChunkSource> backups;
  for (const Records& log : logs) {
    Copy shard;
    shard.CatchUp(log);
    backups.push_back(Once(shard.Backup()));
  }
  std::string joined;
  Must(cluster::JoinBackups(backups, kConfig, {3, 2}, Into(joined)));
  const Copy restored(joined);
  EXPECT_EQ(restored.Points(), server.Points());
  EXPECT_EQ(restored.position(), 0);

  const Store::ChunkSource source = Once(joined);
  BackupReader reader(source);
  Must(reader.ReadConfig());
  EXPECT_EQ(reader.layout(), (Layout{3, 2}));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SeededReplay, testing::Range<uint64_t>(1, 7));

TEST(Replay, ARepeatGetsTheFirstOutcomeForAsLongAsItIsRemembered) {
  Records log;
  log.Add("in time", {&kInsert, 1});
  log.Add("too late", {&kDelete, 1});
  const Operation nothing = Delete{};
  while (log.all().size() < cluster::kRememberedRecords) {
    log.Add(std::to_string(log.all().size()), {&nothing, 1});
  }
  log.Add("in time", {&kInsert, 1});
  log.Add("other", {&nothing, 1});
  log.Add("too late", {&kDelete, 1});
  Copy copy;
  copy.CatchUp(log);
  copy.Restart();
  EXPECT_EQ(Must(copy.OutcomeAt(cluster::kRememberedRecords)), kOne);
  // It was applied again, and found no point, because the insert was not.
  EXPECT_EQ(Must(copy.OutcomeAt(cluster::kRememberedRecords + 2)), std::vector<uint64_t>{0});
  EXPECT_TRUE(absl::IsOutOfRange(
      cluster::ReadReceipt(*cluster::StoredRows(copy.collection()), 0).status()));
}

TEST(Replay, TheSameIdWithAnotherWriteIsAnotherRequest) {
  Records log;
  log.Add("id", {&kInsert, 1});
  log.Add("id", {&kDelete, 1});
  Copy copy;
  copy.CatchUp(log);
  EXPECT_TRUE(copy.Points().empty());
}

TEST(Replay, ARefusalNamesTheRowOfTheWholeRequest) {
  Upsert many = {.mode = UpsertMode::kUpdateOnly};
  for (const char* id : {"a", "b", "c", "d", "e", "f"}) many.points.push_back({id});
  const Operation operation = many;
  const uint32_t shard = cluster::ShardOf("f", 256);
  Records log;
  log.Add("id", cluster::SplitByShard({&operation, 1}, 256)[shard]);
  Copy copy;
  copy.CatchUp(log);
  EXPECT_TRUE(Fails(copy.OutcomeAt(0), kNotFound, {"row 5: id \"f\""}));
}

TEST(Replay, StopsAtARecordBeforeItsFloor) {
  Records log;
  log.Add("first", {&kInsert, 1});
  log.Add("second", {&kDelete, 1}, /*floor=*/2);
  Copy copy;
  Must(copy.Step(log, 2));
  EXPECT_TRUE(cluster::IsRewound(copy.Step(log, 2)));
  EXPECT_EQ(copy.Points().size(), 1);
}

TEST(Replay, AFullReplicaPausesAtWhatGrowsAndRefusesNothing) {
  Records log;
  log.Add("first", {&kDelete, 1});
  log.Add("second", {&kInsert, 1});
  Copy copy;
  const absl::Status full = absl::ResourceExhaustedError("full");
  Must(copy.Step(log, 2, full));
  EXPECT_EQ(copy.Step(log, 2, full), full);
  copy.CatchUp(log);
  EXPECT_EQ(Must(copy.OutcomeAt(1)), kOne);
}

TEST(Replay, AFailedReadIsNoRefusal) {
  const Operation patch = UpdatePayload{{.ids = {"a"}}, R"({"n":1})"};
  Records log;
  log.Add("first", {&kInsert, 1});
  Copy copy;
  copy.CatchUp(log);
  log.Add("second", {&patch, 1});
  copy.store.FailNext(MemoryStore::Call::kReadPayloads, MemoryStore::When::kBefore,
                      absl::UnavailableError("disk"));
  EXPECT_TRUE(Fails(copy.Step(log, 1), kUnavailable));
  copy.Settle();
  copy.CatchUp(log);
  EXPECT_EQ(copy.Points().at(0).payload, R"({"n":1})");
}

}  // namespace
}  // namespace sixhop::test
