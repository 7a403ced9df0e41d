// Every field of every method reaches the engine, and comes back.
#include <gmock/gmock.h>

#include "tests/server/served_fixture.h"

namespace sixhop::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

using Services = ServedFixture;

// (3, 4) as little-endian bytes, as the text format writes them.
const std::string kBytes34 = R"("\000\000@@\000\000\200@")";

TEST_F(Services, CollectionsFromCreateToDrop) {
  EXPECT_THAT(
      Call(kCreate,
           "name: 'd' dimension: 5 metric: METRIC_DOT "
           "options { m: 8 graph_threshold: 0 }"),
      StartsWith("collection { name: \"d\" dimension: 5 metric: METRIC_DOT options { m: 8 "
                 "ef_construction: 128 graph_threshold: 0 target_recall: 0.98 lsh: false "
                 "memory: MEMORY_RESIDENT shards: 1 replicas: 1 } state: COLLECTION_STATE_READY"));
  EXPECT_THAT(
      Call(kCreate, "name: 'e' dimension: 1 metric: METRIC_COSINE"),
      HasSubstr("METRIC_COSINE options { m: 16 ef_construction: 128 graph_threshold: 10000"));
  EXPECT_THAT(Call(kUpdate, "name: 'd' options { ef_construction: 50 memory: MEMORY_COMPACT }"),
              HasSubstr("options { m: 8 ef_construction: 50 graph_threshold: 0 target_recall: 0.98 "
                        "lsh: false memory: MEMORY_COMPACT shards: 1 replicas: 1 }"));
  EXPECT_EQ(Call(kUpdate, "name: 'd' options { memory: 7 }"),
            "INVALID_ARGUMENT: memory is 7; use one of MEMORY_RESIDENT, MEMORY_COMPACT");
  EXPECT_EQ(Call(kUpdateAliases,
                 "changes { alias: 'x' collection: 'c' } "
                 "changes { alias: 'y' collection: 'c' } changes { alias: 'y' }"),
            "");
  EXPECT_THAT(
      Call(kDescribe, "name: 'x'"),
      AllOf(HasSubstr("name: \"c\" dimension: 2 metric: METRIC_L2"),
            HasSubstr("} aliases: \"x\" state"), HasSubstr("point_count: 3 vector_count: 2"),
            HasSubstr("memory_bytes: "), HasSubstr(std::string(Engine::SimdTarget()))));
  EXPECT_EQ(Call(kRebuild, "name: 'x'"), "");

  EXPECT_THAT(Call(kList, "limit: 2"),
              AllOf(HasSubstr("name: \"c\""), EndsWith("next_after: \"d\"")));
  EXPECT_THAT(Call(kList, "after: 'c' limit: 2"),
              AllOf(StartsWith("collections { name: \"d\""), HasSubstr("name: \"e\""),
                    Not(HasSubstr("next_after"))));
  EXPECT_EQ(Call(kDrop, "name: 'c'"), "");
  EXPECT_THAT(Call(kDescribe, "name: 'x'"), StartsWith("NOT_FOUND"));
}

TEST_F(Services, OneServerRefusesWhatNeedsACluster) {
  const auto refused = AllOf(StartsWith("FAILED_PRECONDITION"), HasSubstr("not part of a cluster"));
  const std::string create = "name: 'd' dimension: 1 metric: METRIC_L2 options ";
  EXPECT_THAT(Call(kCreate, create + "{ shards: 2 }"), refused);
  EXPECT_THAT(Call(kUpdate, "name: 'c' options { replicas: 2 }"), refused);
  EXPECT_THAT(Call("sixhop.v1.AdminService.Restore", "collection: 'd' shards: 2"), refused);
  EXPECT_THAT(Call("sixhop.v1.ClusterService.GetStatus", ""), refused);
  EXPECT_THAT(Call(kCreate, create + "{ shards: 1 replicas: 1 }"), StartsWith("collection"));
}

TEST_F(Services, CollectionThatCannotLoadSaysWhy) {
  server_.reset();
  engine_.reset();
  store_.FailNext(MemoryStore::Call::kScanRows, MemoryStore::When::kBefore,
                  absl::DataLossError("bad \xff" + std::string(20'000, 'x')));
  engine_ = Engine::Open(store_).value();
  Serve();
  EXPECT_THAT(Call(kCount, "collection: 'c'"), AllOf(HasSubstr("bad ?xxx"), EndsWith("x...")));
  EXPECT_THAT(Call(kDescribe, "name: 'c'"),
              AllOf(HasSubstr("COLLECTION_STATE_FAILED error: "), HasSubstr("bad ?xxx")));
}

TEST_F(Services, RowsAndColumnsInBothFormsStoreTheSame) {
  for (const std::string& points : std::vector<std::string>{
           "points { id: 'p' vector { data: " + kBytes34 + " } payload: '{ }' }",
           "columns { ids: ['q', 'p'] vectors { values: [1, 2, 3, 4] } payloads: ['', '{ }'] }",
           "columns { ids: ['q', 'p'] vectors { data: '12345678' " + kBytes34 +
               " } payloads: ['', '{ }'] }"}) {
    EXPECT_THAT(Call(kUpsert, "collection: 'c' " + points), StartsWith("changed"));
    EXPECT_EQ(Call(kGet, "collection: 'c' ids: 'p' vectors: VECTOR_FORMAT_VALUES"),
              R"(points { id: "p" vector { values: 3 values: 4 } payload: "{ }" })");
    EXPECT_EQ(Call(kDelete, "collection: 'c' ids: ['p', 'missing']"), "changed: 1");
  }
  EXPECT_EQ(Call(kUpsert, "collection: 'c' columns { ids: ['r', 's'] }"), "changed: 2");
  EXPECT_EQ(Call(kUpsert, "collection: 'c' columns { vectors {} }"), "");
}

TEST_F(Services, UpsertModes) {
  const std::string old_and_new =
      "collection: 'c' columns { ids: ['a', 'new'] } mode: UPSERT_MODE_";
  EXPECT_THAT(Call(kUpsert, old_and_new + "INSERT_ONLY"), StartsWith("ALREADY_EXISTS: row 0"));
  EXPECT_THAT(Call(kUpsert, old_and_new + "UPDATE_ONLY"), StartsWith("NOT_FOUND: row 1"));
  EXPECT_EQ(Call(kUpsert, old_and_new + "SKIP_EXISTING"), "changed: 1");
}

TEST_F(Services, ReadsByIdInOrderAndByFilter) {
  EXPECT_EQ(Call(kGet,
                 "collection: 'c' ids: ['bare', 'missing', 'b'] omit_payload: true "
                 "vectors: VECTOR_FORMAT_DATA"),
            R"(points { id: "bare" } points { id: "b" vector { data: )" + kBytes34 + " } }");
  EXPECT_EQ(Call(kScroll, "collection: 'c' limit: 2 omit_payload: true"),
            R"(points { id: "a" } points { id: "b" } next_after: "b")");
  EXPECT_EQ(Call(kScroll, "collection: 'c' after: 'b'"), R"(points { id: "bare" })");
  EXPECT_EQ(Call(kScroll, R"(collection: 'c' filter: '{"n":2}' vectors: VECTOR_FORMAT_VALUES)"),
            R"(points { id: "b" vector { values: 3 values: 4 } payload: "{\"n\":2}" })");
  EXPECT_EQ(Call(kCount, R"(collection: 'c' filter: '{"n":{"$gt":0}}')"), "count: 2");
}

TEST_F(Services, PatchesDeletesAndBatches) {
  EXPECT_EQ(Call(kUpdatePayload, R"(collection: 'c' all: true patch: '{"k":1}')"), "changed: 3");
  EXPECT_EQ(Call(kBatch, R"(collection: 'c'
                 operations { update_payload { ids: ['a', 'b'] patch: '{"k":null}' } }
                 operations { delete { collection: 'c' filter: '{"k":1}' } }
                 operations { upsert { columns { ids: ['x', 'y', 'z'] } } })"),
            "changed: 2 changed: 1 changed: 3");
  EXPECT_EQ(Call(kDelete, "collection: 'c'"), "");
  EXPECT_EQ(Call(kDelete, "collection: 'c' all: true"), "changed: 5");
}

TEST_F(Services, SearchOptions) {
  const auto search = [&](const std::string& options) {
    return Call(kSearch, "collection: 'c' vector { values: [0, 0] } options { " + options + " }");
  };
  EXPECT_EQ(search(""), R"(hits { id: "a" payload: "{\"n\":1}" } )"
                        R"(hits { id: "b" distance: 5 payload: "{\"n\":2}" })");
  EXPECT_EQ(search(R"(filter: '{"n":2}' omit_payload: true vectors: VECTOR_FORMAT_DATA)"),
            R"(hits { id: "b" distance: 5 vector { data: )" + kBytes34 + " } }");
  EXPECT_EQ(search("max_distance: 0 omit_payload: true"), R"(hits { id: "a" })");
  EXPECT_EQ(search("k: 1 max_distance: 5 omit_payload: true"),
            R"(hits { id: "a" } truncated: true)");
  EXPECT_THAT(search("exact: true diagnostics: true"),
              AllOf(HasSubstr("diagnostics { plan: PLAN_EXACT distance_count: "),
                    HasSubstr("distance_share: "), HasSubstr("match_count: 2 seconds: ")));
}

TEST_F(Services, SearchByIdAndInBatches) {
  EXPECT_EQ(Call(kSearch, "collection: 'c' id: 'b' options { omit_payload: true }"),
            R"(hits { id: "a" distance: 5 })");
  EXPECT_EQ(Call(kSearchBatch,
                 "collection: 'c' dimension: 2 vectors { values: [3, 5, 0, 2] } "
                 "options { k: 1 omit_payload: true }"),
            R"(results { hits { id: "b" distance: 1 } } results { hits { id: "a" distance: 2 } })");
  EXPECT_EQ(Call(kSearchBatch, "collection: 'c'"), "");
}

}  // namespace
}  // namespace sixhop::test
