// A collection's name: never a path, and never a way to a dropped collection's state.
#include <atomic>
#include <filesystem>
#include <future>
#include <string>
#include <vector>

#include "storage/rocks_store.h"
#include "tests/cases/case_test.h"
#include "tests/support/scratch_folder.h"

namespace sixhop::test {
namespace {

TEST_P(Case, NameIsRefusedOrKeptFaithfully) {
  const ScratchFolder folder;
  const std::filesystem::path data = folder.path() / "data";
  const auto store = Must(OpenRocksStore(data));
  TestEngine engine(*store);

  std::vector<CheckedCollection> kept;
  for (const char* name : {"A", "a", "a.", "a..b", "CURRENT", "LOCK", "_", "marked"}) {
    kept.emplace_back(engine, CollectionConfig{name, 4, Metric::kL2, options()});
    kept.back().Put(MakePoints(random_.Gaussian(20, 4), kept.size()));
  }
  for (const std::string& name :
       std::vector<std::string>{"a/b", "..", ".", "", "../marked", "a\\b", "a b", "-a",
                                std::string("a\0b", 3), "\xff", std::string(129, 'a')}) {
    EXPECT_TRUE(Fails(engine->Create({name, 4}), kInvalid, {"name"}));
    EXPECT_TRUE(Fails(engine->UpdateAliases({{{name, "a"}}}), kInvalid));
    EXPECT_FALSE(engine->Find(name).ok());
    EXPECT_FALSE(engine->Drop(name).ok());
  }
  engine.Restart(TestEngine::Stop::kClose);

  EXPECT_EQ(engine->List("", 100).size(), kept.size());
  for (const CheckedCollection& collection : kept) collection.Verify();
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder.path())) {
    const std::string path = entry.path().lexically_relative(folder.path());
    EXPECT_TRUE(path == "data" || path.starts_with("data/")) << path;
    EXPECT_EQ(path.find("marked"), std::string::npos) << path;
  }
}

// One round of a client that takes the collection to have that dimension. Returns the first error.
absl::Status WriteAndRead(const Collection& collection, RandomData& random, size_t dimension,
                          size_t life) {
  const std::string payload = Field("life", life);
  const std::vector<Point> points = MakePoints(random.Gaussian(20, dimension), random.Below(200),
                                               [&](size_t) { return std::string(payload); });
  SIXHOP_RETURN_IF_ERROR(collection.Write({{UpsertOf(points)}}).status());
  SIXHOP_ASSIGN_OR_RETURN(const SearchResult found, collection.Search(points[0].vector, {.k = 50}));
  for (const Hit& hit : found.hits) EXPECT_EQ(hit.point.payload, payload);
  SIXHOP_ASSIGN_OR_RETURN(const uint64_t others, collection.Count(R"({"$not":)" + payload + "}"));
  EXPECT_EQ(others, 0);
  SIXHOP_ASSIGN_OR_RETURN(const ScrollResult page, collection.Scroll({.projection = {true}}));
  for (const Point& point : page.points) EXPECT_EQ(point.vector.size(), dimension);
  return absl::OkStatus();
}

TEST_P(Case, RecreatedNameCarriesNothingOver) {
  // Odd while the name is being dropped and created, so that a client can tell which life its
  // handle belongs to.
  std::atomic<size_t> epoch = 1;
  std::atomic<size_t> rounds = 0;
  std::atomic<bool> done = false;
  const auto client = [&](uint64_t seed) {
    RandomData random(seed);
    while (!done) {
      const size_t life = epoch;
      const absl::StatusOr<Collection> collection = engine_->Find("reused");
      absl::Status status = collection.status();
      if (status.ok() && life % 2 == 0 && life == epoch) {
        status = WriteAndRead(*collection, random, random.Below(2) == 0 ? 8 : 16, life);
        rounds += status.ok() ? 1 : 0;
      }
      if (!status.ok() && !absl::IsNotFound(status)) {
        EXPECT_TRUE(Fails(status, kInvalid, {"dimension"}));
      }
    }
  };
  std::vector<std::future<void>> clients(4);
  for (size_t i = 0; i < clients.size(); ++i)
    clients[i] = std::async(std::launch::async, client, i);

  for (uint32_t life = 0; life < 40 && !HasFailure(); ++life) {
    const auto created = engine_->Create({"reused", life % 2 == 0 ? 8U : 16U, {}, options()});
    EXPECT_TRUE(created.ok() && created->point_count == 0) << created.status();
    ++epoch;
    EXPECT_TRUE(Eventually([&, goal = rounds + 8] { return rounds >= goal; }));
    ++epoch;
    EXPECT_EQ(engine_->Drop("reused"), absl::OkStatus());
  }
  done = true;
  for (auto& each : clients) each.get();

  engine_.Restart(TestEngine::Stop::kClose);
  EXPECT_TRUE(engine_->List("", 10).empty());
  EXPECT_EQ(store_.StoredShards(), std::vector<ShardId>{});
}

}  // namespace
}  // namespace sixhop::test
