// A store that fails, and then works again.
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/engine/shard.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

absl::Status DiskFull() { return absl::ResourceExhaustedError("the disk is full"); }

// The parameter says whether the failed commit was stored.
class FailedCommitTest : public EngineFixture, public testing::WithParamInterface<When> {
 protected:
  bool stored() const { return GetParam() == When::kAfter; }

  // Fails a batch that adds, replaces, patches and deletes.
  void FailABatch() {
    const std::vector<Point> points = Points(20, 190);
    const std::vector<Operation> batch = {UpsertOf(points), Delete{{{"1", "2"}}},
                                          UpdatePayload{{{"3"}}, R"({"t":9})"}};
    store_.FailNext(Call::kCommit, GetParam(), DiskFull());
    EXPECT_TRUE(Fails(docs_.handle().Write(batch), kExhausted, {"the disk is full"}));
    if (stored()) Must(docs_.reference().Write(batch));
  }

  void ExpectWritesResume(CheckedCollection& collection) {
    const std::vector<Point> points = Points(5, 500);
    const std::vector<Operation> write = {UpsertOf(points)};
    EXPECT_TRUE(Eventually([&] { return collection.handle().Write(write).ok(); }));
    Must(collection.reference().Write(write));
  }
};

TEST_P(FailedCommitTest, MemoryFollowsTheStoreAndWritesResume) {
  Fill(200);
  ExpectReadsAreRight();
  docs_.WaitIndexed();
  FailABatch();
  ExpectWritesResume(docs_);
  ExpectReadsAreRight();
  docs_.WaitIndexed();
  engine_.Restart(Stop::kClose);
  ExpectReadsAreRight();
}

TEST_P(FailedCommitTest, ReadsGoOnWhileTheStoreStaysBroken) {
  Fill(200);
  const Reference before = docs_.reference();
  store_.SetHook(Call::kResume, When::kBefore, DiskFull);
  FailABatch();
  const Reference after = std::exchange(docs_.reference(), before);
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_TRUE(Fails(docs_.handle().Write({{Delete{{{"7"}}}}}), kExhausted, {"the disk is full"}));
    ExpectReadsAreRight();
  }
  store_.SetHook(Call::kResume, When::kBefore, nullptr);
  docs_.reference() = after;
  ExpectWritesResume(docs_);
  ExpectReadsAreRight();
}

TEST_P(FailedCommitTest, OtherCollectionsResumeToo) {
  CheckedCollection other(engine_, {"other", kDimension});
  Fill(200);
  FailABatch();
  ExpectWritesResume(other);
  other.Verify();
}

// Until then it would hold a snapshot, and with that the dropped collection's space.
TEST_P(FailedCommitTest, IsSettledByTheDropOfAnotherCollection) {
  const CheckedCollection other(engine_, {"other", kDimension});
  Fill(200);
  FailABatch();
  Must(engine_->Drop("other"));
  EXPECT_FALSE(docs_.handle().shard().memory().unsettled);
  ExpectReadsAreRight();
}

TEST_P(FailedCommitTest, RestartShowsTheBatchWholeOrNotAtAll) {
  Fill(200);
  FailABatch();
  engine_.Shut(Stop::kClose);
  Must(store_.Resume());
  engine_.Start(store_);
  ExpectReadsAreRight();
}

TEST_P(FailedCommitTest, CatalogAgreesWithTheStoreAfterTheNextChange) {
  const auto describe = [&] {
    std::vector<std::pair<CollectionConfig, Ids>> all;
    for (const auto& info : engine_->List("", 100)) all.emplace_back(info.config, info.aliases);
    return all;
  };
  const std::vector<std::function<absl::Status()>> changes = {
      [&] { return engine_->Create({"unsure", 2}).status(); },
      [&] { return engine_->Update("docs", {.ef_construction = 50}).status(); },
      [&] { return engine_->UpdateAliases({{{"live", "docs"}}}); },
      [&] { return engine_->Drop("docs"); }};
  for (size_t i = 0; i < changes.size(); ++i) {
    ExpectWritesResume(docs_);
    store_.FailNext(Call::kCommitCatalog, GetParam(), DiskFull());
    EXPECT_TRUE(Fails(changes[i](), kExhausted));
    EXPECT_TRUE(Eventually([&] { return engine_->Create({"c" + std::to_string(i), 3}).ok(); }));
    const auto in_memory = describe();
    engine_.Restart(Stop::kAbandon);
    EXPECT_TRUE(describe() == in_memory) << "change " << i;
  }
}

TEST_P(FailedCommitTest, RetriedDropIsFinal) {
  Fill(10);
  store_.FailNext(Call::kCommitCatalog, GetParam(), DiskFull());
  EXPECT_TRUE(Fails(engine_->Drop("docs"), kExhausted));
  // Either answer tells the caller that the collection is gone.
  const absl::Status retried = engine_->Drop("docs");
  ASSERT_TRUE(retried.ok() || absl::IsNotFound(retried)) << retried;
  engine_.Restart(Stop::kAbandon);
  EXPECT_TRUE(Fails(engine_->Find("docs"), kNotFound));
}

TEST_P(FailedCommitTest, FailedSnapshotLosesNothing) {
  store_.SetHook(Call::kWriteCache, GetParam(), DiskFull);
  Fill(300);
  Fill(20, 300);
  EXPECT_TRUE(Fails(engine_->Close(), kExhausted));
  store_.SetHook(Call::kWriteCache, GetParam(), nullptr);
  engine_.Restart(Stop::kAbandon);
  docs_.WaitIndexed();
  ExpectReadsAreRight();
}

INSTANTIATE_TEST_SUITE_P(, FailedCommitTest, testing::Values(When::kBefore, When::kAfter),
                         [](const auto& test) {
                           return test.param == When::kAfter ? "Stored" : "NotStored";
                         });

}  // namespace
}  // namespace sixhop::test
