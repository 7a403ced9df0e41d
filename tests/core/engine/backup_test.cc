#include "core/engine/backup.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/engine/row_hash.h"
#include "core/model/records.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class BackupTest : public EngineFixture {
 protected:
  absl::StatusOr<std::string> Backup(const std::string& name = "docs",
                                     const std::function<void()>& on_piece = nullptr) {
    std::string bytes;
    SIXHOP_RETURN_IF_ERROR(
        WriteBackup(Must(engine_->Find(name)), [&](std::string_view piece, uint64_t) {
          EXPECT_LE(piece.size(), kMaxBackupPieceBytes);
          bytes += piece;
          if (on_piece) on_piece();
          return absl::OkStatus();
        }));
    return bytes;
  }

  absl::StatusOr<CollectionInfo> Restore(std::string_view bytes, const std::string& name = "copy",
                                         size_t piece_bytes = 1'000,
                                         const std::function<void()>& on_piece = nullptr) {
    return engine_->Restore(name, [&] {
      if (on_piece) on_piece();
      const std::string piece(bytes.substr(0, piece_bytes));
      bytes.remove_prefix(piece.size());
      return piece;
    });
  }

  // So that docs_ holds the restored collection to its reference.
  CollectionInfo ReplaceDocs(std::string_view bytes) {
    Must(engine_->Drop("docs"));
    return Must(Restore(bytes, "docs"));
  }

  // A backup with right checksums, of any points.
  static std::string Forged(const std::vector<StoredPoint>& points,
                            const std::function<void(ShardState&)>& edit = nullptr,
                            const CollectionConfig& config = {"a", 1, Metric::kCosine}) {
    std::string bytes;
    BackupWriter writer([&](std::string_view frame) {
      bytes += frame;
      return absl::OkStatus();
    });
    Must(writer.AddFrame(FrameKind::kConfig, EncodeConfig(config)));
    ShardState state = {.position = 1, .last_version = 9, .row_count = points.size()};
    for (const StoredPoint& point : points) {
      Must(writer.AddPoint(point));
      state.digest += RowHash(point.id, point.version, PayloadHash(point.payload));
    }
    if (edit) edit(state);
    Must(writer.AddFrame(FrameKind::kEnd, EncodeState(state)));
    return bytes;
  }

  void ExpectNothingLeft(const MemoryStore& store) {
    EXPECT_TRUE(Fails(engine_->Find("copy"), kNotFound));
    for (const ShardId shard : store.StoredShards()) EXPECT_EQ(shard, store.ShardOf("docs"));
  }
};

TEST_F(BackupTest, RestoresPointsOptionsGraphAndFieldsAndLinksNothing) {
  Fill(600);
  docs_.Put({{"bare"}, {"plain", Queries(1)[0]}, {"text", {}, R"({ "é": [1.0] })"}});
  docs_.Remove(IdRange(0, 20));
  Must(engine_->Update("docs", {.ef_construction = 64}));
  Must(docs_.handle().Count(Field("t", 1)));
  docs_.WaitIndexed();
  const CollectionConfig config = docs_.info().config;
  const Rows queries = Queries(20);
  const auto hops = [&] {
    std::vector<std::vector<uint32_t>> all;
    for (const auto& query : queries)
      all.push_back(docs_.Search(query, {.ef = 10}).diagnostics.hops);
    return all;
  };
  const auto before = hops();

  const CollectionInfo info = ReplaceDocs(Must(Backup()));
  EXPECT_EQ(info.state, CollectionState::kReady);
  EXPECT_EQ(info.config, config);
  EXPECT_EQ(info.pending_count, 0);
  docs_.WaitIndexed();
  EXPECT_EQ(docs_.info().link_distance_count, 0);
  EXPECT_EQ(docs_.info().indexed_fields, Ids{"t"});
  EXPECT_EQ(hops(), before);

  Fill(100, 550);
  engine_.Restart(Stop::kAbandon);
  ExpectReadsAreRight();
}

TEST_F(BackupTest, HoldsOneMomentWhileWritesGoOn) {
  // Several frames of points.
  const auto large = [](size_t i) { return R"({"a":")" + std::string(900'000, 'a' + i) + "\"}"; };
  docs_.Put(MakePoints(Queries(6), 0, large));
  Must(engine_->Create({"empty", 1, Metric::kDot}));
  int pieces = 0;
  const std::string bytes = Must(Backup("docs", [&] {
    // The config and the graph come before the moment.
    if (++pieces != 6) return;
    const std::vector<Operation> wipe = {Delete{{.all = true}}};
    EXPECT_EQ(Must(docs_.handle().Write(wipe)), Counts{6});
  }));
  EXPECT_GT(pieces, 7);
  ReplaceDocs(bytes);
  docs_.Verify();
  EXPECT_EQ(Must(Restore(Must(Backup("empty")))).config.metric, Metric::kDot);
}

TEST_F(BackupTest, HasFixedBytes) {
  // clang-format off
  const std::string bytes = absl::HexStringToBytes(absl::StrReplaceAll(
      "534958484f50424b 01000000"
      "43 20000000 01000000 61 01000000 01 10000000 80000000 1027000000000000 48e17a3f 00 00"
      "675b69cffa2d5cd8"
      "50 30000000 01000000 61 0700000000000000 04000000 0000803f 02000000 7b7d"
      "            01000000 62 0200000000000000 00000000 00000000"
      "1bfd7687987c3715"
      "45 20000000 0100000000000000 0900000000000000 0200000000000000 cd73156c985ed7f1"
      "353eb1e5468cd72e", {{" ", ""}}));
  // clang-format on
  const float one[] = {1};
  EXPECT_EQ(absl::BytesToHexString(Forged({{"a", 7, one, "{}"}, {"b", 2}})),
            absl::BytesToHexString(bytes));
  EXPECT_EQ(Must(Restore(bytes, "copy", 1)).point_count, 2);
}

TEST_F(BackupTest, CutOrAlteredAtAnyByteIsRefusedAndLeavesNothing) {
  Fill(3);
  Must(docs_.handle().Count(Field("t", 1)));
  docs_.WaitIndexed();
  const std::string bytes = Must(Backup());
  for (size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_TRUE(Fails(Restore(bytes.substr(0, at)), kInvalid, {"backup"})) << at;
    std::string altered = bytes;
    altered[at] ^= 0x10;
    const bool is_version = at >= 8 && at < 12;
    ASSERT_TRUE(is_version ? Fails(Restore(altered), absl::StatusCode::kFailedPrecondition,
                                   {"but this server reads format 1"})
                           : Fails(Restore(altered), kInvalid, {"backup"}))
        << at;
  }
  EXPECT_TRUE(Fails(Restore(bytes + '\0'), kInvalid, {"goes on after its end"}));
  EXPECT_TRUE(Fails(Restore(bytes.substr(0, 100)), kInvalid, {"cut short after 100 bytes"}));
  ExpectNothingLeft(store_);
  EXPECT_EQ(Must(Restore(bytes)).point_count, 3);
}

TEST_F(BackupTest, RowsAreValidatedAsAnUpsertDoes) {
  const float nan[] = {NAN};
  const float zero[] = {0};
  const float two[] = {1, 2};
  const auto expect_refusal = [&](const std::string& bytes, std::string_view words) {
    EXPECT_TRUE(Fails(Restore(bytes), kInvalid, {words}));
  };
  expect_refusal(Forged({{"a", 1}, {"b", 2, nan}}), "row 1 (id \"b\"): vector[0] is NaN");
  expect_refusal(Forged({{"a", 1, zero}}), "vector is zero");
  expect_refusal(Forged({{"a", 1, two}}), "vector has 2 components");
  expect_refusal(Forged({{"\xff", 1}}), "not valid UTF-8");
  expect_refusal(Forged({{"a", 1, {}, "[]"}}), "payload");
  expect_refusal(Forged({{"a", 1}, {"a", 2}}), "repeated or out of order");
  expect_refusal(Forged({{"a", 0}}), "no version");
  expect_refusal(Forged({{"a", 1}, {"b", 1}}), "versions");
  expect_refusal(Forged({{"a", 10}}), "digest");
  expect_refusal(Forged({{"a", 1}}, [](ShardState& state) { ++state.digest; }), "digest");
  expect_refusal(Forged({{"a", 1}}, [](ShardState& state) { ++state.row_count; }), "2 were");
  expect_refusal(Forged({}, [](ShardState& state) { state.last_version = -1; }), "versions");
  expect_refusal(Forged({}, nullptr, {"a", 0}), "dimension is 0");
  ExpectNothingLeft(store_);
}

TEST_F(BackupTest, NameMustBeFreeAtTheStartAndAtTheEnd) {
  Fill(50);
  const std::string bytes = Must(Backup());
  const AliasChange alias[] = {{"live", "docs"}};
  Must(engine_->UpdateAliases(alias));
  EXPECT_TRUE(Fails(Restore(bytes, "docs"), kExists));
  EXPECT_TRUE(Fails(Restore(bytes, "live"), kExists));
  EXPECT_TRUE(Fails(Restore(bytes, "a/b"), kInvalid));
  int pieces = 0;
  EXPECT_TRUE(Fails(Restore(bytes, "copy", 1'000,
                            [&] {
                              if (++pieces == 3) Must(engine_->Create({"copy", 2}));
                            }),
                    kExists));
  EXPECT_EQ(Must(engine_->Describe("copy")).config.dimension, 2);
  Must(engine_->Drop("copy"));
  ExpectNothingLeft(store_);
}

TEST_F(BackupTest, ThatDoesNotFitInMemoryIsRefused) {
  Fill(50);
  std::string bytes = Must(Backup());
  MemoryStore store;
  EngineOptions options;
  options.spare_memory_bytes = []() -> int64_t { return 50 * kDimension * sizeof(float) - 1; };
  const TestEngine small(store, options);
  EXPECT_TRUE(Fails(small->Restore("copy", [&] { return std::exchange(bytes, {}); }), kExhausted,
                    {"memory is nearly full"}));
  EXPECT_TRUE(store.StoredShards().empty());
}

TEST_F(BackupTest, CrashDuringARestoreLeavesNothing) {
  Fill(50);
  std::unique_ptr<MemoryStore> image;
  store_.SetHook(Call::kCommit, When::kAfter, [&] {
    image = store_.CrashImage();
    return absl::OkStatus();
  });
  Must(Restore(Must(Backup())));
  ASSERT_EQ(image->StoredShards().size(), 2);
  engine_.Shut(Stop::kAbandon);
  engine_.Start(*image);
  ExpectNothingLeft(*image);
  engine_.Shut(Stop::kAbandon);
}

TEST_F(BackupTest, WorksWhenTheGraphCannotBeSavedOrRead) {
  Fill(200);
  Must(Backup());
  Fill(100, 200);
  store_.DamageCache(store_.ShardOf("docs"), Cache::kGraph);
  store_.FailNext(Call::kWriteCache, When::kBefore, absl::ResourceExhaustedError("full"));
  ReplaceDocs(Must(Backup()));
  docs_.WaitIndexed();
  EXPECT_GT(docs_.info().link_distance_count, 0);
  ExpectReadsAreRight();
}

TEST_F(BackupTest, OfLostRowsOrADroppedCollectionFails) {
  Fill(10);
  store_.LoseRow(store_.ShardOf("docs"), "3");
  EXPECT_TRUE(Fails(Backup(), kDataLoss, {"9 rows, but 10"}));
  EXPECT_TRUE(Fails(Backup("docs", [&] { engine_->Drop("docs").IgnoreError(); }), kNotFound));
}

}  // namespace
}  // namespace sixhop::test
