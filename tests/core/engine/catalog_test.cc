#include <string>
#include <vector>

#include "core/model/limits.h"
#include "tests/core/engine/engine_fixture.h"

namespace sixhop::test {
namespace {

class CatalogTest : public EngineFixture {
 protected:
  absl::Status Alias(const std::vector<AliasChange>& changes) {
    return engine_->UpdateAliases(changes);
  }
  std::string Resolve(const std::string& name) { return Must(engine_->Describe(name)).config.name; }
  Ids Names(const std::string& after = "", size_t limit = 100) {
    Ids names;
    for (const CollectionInfo& info : engine_->List(after, limit))
      names.push_back(info.config.name);
    return names;
  }
};

TEST_F(CatalogTest, CreatedCollectionIsEmptyAndSurvivesARestart) {
  const CollectionConfig config{"new", 5, Metric::kDot, {24, 77, 123}};
  const CollectionInfo created = Must(engine_->Create(config));
  EXPECT_EQ(created.config, config);
  EXPECT_EQ(created.state, CollectionState::kReady);
  EXPECT_EQ(created.point_count, 0);
  EXPECT_TRUE(created.indexed);

  engine_.Restart(Stop::kAbandon);
  EXPECT_EQ(Must(engine_->Describe("new")).config, config);
  const Collection collection = Must(engine_->Find("new"));
  EXPECT_EQ(collection.dimension(), 5);
  EXPECT_TRUE(Must(collection.Search(std::vector<float>(5, 1), {})).hits.empty());
}

TEST_F(CatalogTest, BadSettingsAreRefusedByName) {
  EXPECT_TRUE(Fails(engine_->Create({"x", 0}), kInvalid, {"dimension"}));
  EXPECT_TRUE(Fails(engine_->Create({"x", kMaxDimension + 1}), kInvalid, {"dimension", "16385"}));
  EXPECT_TRUE(Fails(engine_->Create({"x", 4, Metric::kL2, {.m = 3}}), kInvalid, {"m is 3"}));
  EXPECT_TRUE(Fails(engine_->Create({"docs", 4}), kExists, {"docs"}));
  EXPECT_TRUE(Fails(engine_->Update("docs", {.m = 8, .ef_construction = 1}), kInvalid,
                    {"ef_construction"}));
  EXPECT_EQ(Names(), Ids{"docs"});
  EXPECT_EQ(docs_.info().config.options.m, 16);
}

TEST_F(CatalogTest, MissingCollectionIsNotFound) {
  EXPECT_TRUE(Fails(engine_->Find("Docs"), kNotFound, {"Docs"}));
  EXPECT_TRUE(Fails(engine_->Describe("Docs"), kNotFound, {"Docs"}));
  EXPECT_TRUE(Fails(engine_->Update("Docs", {}), kNotFound, {"Docs"}));
  EXPECT_TRUE(Fails(engine_->Drop("Docs"), kNotFound, {"Docs"}));
}

TEST_F(CatalogTest, ListsInOrderOfNameByPages) {
  for (const char* name : {"b", "Z", "a"}) Must(engine_->Create({name, 2}));
  Must(Alias({{"c", "a"}}));
  EXPECT_EQ(Names(), (Ids{"Z", "a", "b", "docs"}));
  EXPECT_EQ(Names("Z", 2), (Ids{"a", "b"}));
  EXPECT_EQ(Names("bb"), Ids{"docs"});
  EXPECT_EQ(Names("docs"), Ids{});
}

TEST_F(CatalogTest, UpdateChangesOnlyWhatIsSet) {
  Must(Alias({{"live", "docs"}}));
  const CollectionOptions expected{16, 50, 0};
  EXPECT_EQ(Must(engine_->Update("live", {.ef_construction = 50})).config.options, expected);
  engine_.Restart(Stop::kAbandon);
  EXPECT_EQ(docs_.info().config.options, expected);
}

TEST_F(CatalogTest, DropRemovesPointsAliasesAndStoredData) {
  Fill(200);
  Must(Alias({{"live", "docs"}}));
  engine_.Restart(Stop::kClose);
  const ShardId shard = store_.ShardOf("docs");
  EXPECT_FALSE(engine_->Drop("live").ok());
  Must(engine_->Drop("docs"));
  EXPECT_TRUE(Fails(engine_->Find("live"), kNotFound));
  EXPECT_TRUE(store_.StoredShards().empty());

  engine_.Restart(Stop::kClose);
  EXPECT_TRUE(Fails(engine_->Find("live"), kNotFound));
  CheckedCollection(engine_, {"docs", 3}).Verify();
  EXPECT_GT(store_.ShardOf("docs"), shard);
}

TEST_F(CatalogTest, HandleOfADroppedCollectionIsNotFound) {
  Fill(20);
  const Collection old = docs_.handle();
  Must(engine_->Drop("docs"));
  Must(engine_->Create({"docs", kDimension}));
  const std::vector<Point> points = Points(1);
  EXPECT_TRUE(Fails(old.Write({{UpsertOf(points)}}), kNotFound));
  EXPECT_TRUE(Fails(old.Get({{"0"}}, {}), kNotFound));
  EXPECT_TRUE(Fails(old.Scroll({}), kNotFound));
  EXPECT_TRUE(Fails(old.Count(""), kNotFound));
  EXPECT_TRUE(Fails(old.Search(points[0].vector, {}), kNotFound));
  EXPECT_TRUE(Fails(old.SearchById("0", {}), kNotFound));
  EXPECT_TRUE(Fails(old.SearchBatch(points[0].vector, {}), kNotFound));
  EXPECT_TRUE(Fails(old.Rebuild(), kNotFound));
  EXPECT_TRUE(Fails(old.WaitIndexed(Patience()), kNotFound));
  EXPECT_EQ(docs_.info().point_count, 0);
}

TEST_F(CatalogTest, AliasesMoveInOrderAndSurviveARestart) {
  Fill(7);
  Must(engine_->Create({"next", 2}));
  Must(Alias({{"z", "docs"}, {"live", "docs"}, {"gone", "docs"}, {"gone", ""}}));
  EXPECT_EQ(docs_.info().aliases, (Ids{"live", "z"}));
  EXPECT_EQ(Must(Must(engine_->Find("live")).Count("")), 7);

  Must(Alias({{"live", "next"}}));
  engine_.Restart(Stop::kAbandon);
  EXPECT_EQ(Resolve("live"), "next");
  EXPECT_EQ(docs_.info().aliases, Ids{"z"});
  EXPECT_TRUE(Fails(engine_->Find("gone"), kNotFound));
}

TEST_F(CatalogTest, AliasChangesApplyAllOrNone) {
  Must(engine_->Create({"next", 2}));
  Must(Alias({{"live", "docs"}}));
  EXPECT_TRUE(Fails(Alias({{"live", "next"}, {"b", "nowhere"}}), kNotFound, {"nowhere"}));
  EXPECT_TRUE(Fails(Alias({{"live", "next"}, {"docs", "next"}}), kExists, {"docs"}));
  EXPECT_TRUE(Fails(Alias({{"live", "next"}, {"a b", "next"}}), kInvalid, {"a b"}));
  EXPECT_TRUE(Fails(engine_->Create({"live", 2}), kExists, {"live"}));
  EXPECT_EQ(Resolve("live"), "docs");
}

TEST_F(CatalogTest, LookUpsDoNotWaitForACatalogSync) {
  Fill(200);
  Block(Call::kCommitCatalog);
  auto created = InBackground([&] { return engine_->Create({"new", 2}).status(); });
  ASSERT_TRUE(store_gate_.AwaitHeld());
  EXPECT_EQ(Names(), Ids{"docs"});
  docs_.Put(Points(5));
  ExpectReadsAreRight();
  EXPECT_EQ(store_gate_.held(), 1);
  store_gate_.Open();
  Must(created.get());
}

TEST_F(CatalogTest, OneOfConcurrentCreatesWins) {
  std::vector<std::future<absl::Status>> creates(6);
  for (auto& each : creates)
    each = InBackground([&] { return engine_->Create({"x", 2}).status(); });
  int winners = 0;
  for (auto& each : creates) {
    const absl::Status status = each.get();
    winners += status.ok() ? 1 : 0;
    EXPECT_TRUE(status.ok() || absl::IsAlreadyExists(status)) << status;
  }
  EXPECT_EQ(winners, 1);
}

TEST_F(CatalogTest, ManySmallCollectionsAreCheapAndApart) {
  std::vector<CheckedCollection> all;
  for (size_t i = 0; i < 200; ++i) {
    all.emplace_back(engine_, CollectionConfig{"c" + std::to_string(i), kDimension});
    all.back().Put(Points(3, i));
  }
  engine_.Restart(Stop::kClose);
  for (const CheckedCollection& collection : all) {
    collection.Verify();
    ASSERT_LT(collection.info().memory_bytes, 64 * 1024);
  }
}

}  // namespace
}  // namespace sixhop::test
