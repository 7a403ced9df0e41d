// Bad requests get the canonical code, name their fault and change nothing.
#include <gmock/gmock.h>

#include "tests/server/served_fixture.h"

namespace sixhop::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

struct BadRequest {
  const char* method;
  std::string request;
  const char* message;
};

class Refusals : public ServedFixture {
 protected:
  void ExpectInvalid(const std::string& common, const std::vector<BadRequest>& requests) {
    const uint64_t commits = Commits();
    for (const BadRequest& bad : requests) {
      EXPECT_THAT(Call(bad.method, common + bad.request),
                  AllOf(StartsWith("INVALID_ARGUMENT: "), HasSubstr(bad.message)))
          << bad.request;
    }
    EXPECT_EQ(Commits(), commits);
  }

  uint64_t Commits() const {
    return store_.count(MemoryStore::Call::kCommit) +
           store_.count(MemoryStore::Call::kCommitCatalog);
  }
};

TEST_F(Refusals, BadVectorByEveryPath) {
  const std::vector<std::pair<std::string, const char*>> vectors = {
      {"values: [1, nan]", "vector[1] is NaN"},
      {R"(data: '\0\0\0\0\0\0\200\177')", "vector[1] is infinity"},
      {"values: [1, 1e30]", "would overflow"},
      {"values: [1, 2, 3]", "has 3 components"},
      {"data: '1234567'", "7 bytes of data, which is not a multiple of 4"},
      {"values: [1, 2] data: '12345678'", "has both values and data"},
  };
  for (const auto& [vector, message] : vectors) {
    const std::string row = "points { id: 'ok' } points { id: 'p' vector { " + vector + " } }";
    ExpectInvalid(
        "collection: 'c' ",
        {{kUpsert, row, message},
         {kUpsert, row, "INVALID_ARGUMENT: row 1 (id \"p\"): "},
         {kUpsert, "columns { ids: 'p' vectors { " + vector + " } }", message},
         {kBatch, "operations { delete { all: true } } operations { upsert { " + row + " } }",
          "operation 1: row 1 (id \"p\"): "},
         {kSearch, "vector { " + vector + " }", message},
         {kSearchBatch, "vectors { " + vector + " }", message}});
  }
}

TEST_F(Refusals, BadWrites) {
  ExpectInvalid(
      "collection: 'c' ",
      {{kUpsert, "points { id: 'p' vector {} }", "row 0 (id \"p\"): vector is set but empty"},
       {kUpsert, R"(points { id: 'x\n' vector {} })", R"(id "x\n")"},
       {kUpsert, "points {}", "row 0: id is empty"},
       {kUpsert, "points { id: 'p' payload: '[]' }", "payload"},
       {kUpsert, "points { id: 'p' } columns { ids: 'q' }", "points are set together with columns"},
       {kUpsert, "columns { ids: 'p' vectors {} }", "columns.vectors is set but empty"},
       {kUpsert, "columns { ids: ['p', 'q'] payloads: '{}' }", "2 ids but 1 payloads"},
       {kUpsert, "columns { ids: ['p', 'q'] vectors { values: [1, 2, 3] } }", "3 components"},
       {kUpsert, "columns { vectors { values: [1, 2] } }", "which 0 ids"},
       {kUpsert, "mode: 9", "mode is 9; use one of UPSERT_MODE_INSERT_ONLY, "},
       {kUpdatePayload, "ids: 'a'", "patch"},
       {kDelete, "filter: '{}'", "set all"},
       {kDelete, "ids: 'a' all: true", "together with all"},
       {kBatch, "operations { delete { all: true } } operations {}",
        "operation 1: kind is not set"},
       {kBatch, "operations { delete { collection: 'd' all: true } }",
        "operation 0: collection is \"d\", but the batch writes to \"c\""}});
}

TEST_F(Refusals, BadReads) {
  ExpectInvalid(
      "collection: 'c' ",
      {{kGet, "vectors: 3", "vectors is 3"},
       {kGet, "ids: ['a', '']", "row 1"},
       {kScroll, "vectors: -1", "vectors is -1"},
       {kScroll, "limit: 10001", "limit is 10001"},
       {kCount, R"(filter: '{"n":{"$near":1}}')", "$near"},
       {kSearch, "", "query is not set"},
       {kSearch, "vector {}", "vector has 0 components"},
       {kSearch, "id: ''", "id is empty"},
       {kSearch, "id: 'a' options { k: 0 }", "k is 0"},
       {kSearch, "id: 'a' options { k: 10001 }", "k is 10001"},
       {kSearch, "id: 'a' options { ef: 0 }", "ef is 0"},
       {kSearch, "id: 'a' options { ef: 9 exact: true }", "together with exact"},
       {kSearch, "id: 'a' options { vectors: 3 }", "vectors is 3"},
       {kSearch, "id: 'a' options { max_reply_bytes: 1073741825 }", "max_reply_bytes"},
       {kSearchBatch, "dimension: 4 vectors { values: [1, 2, 3, 4] }", "has 4 components"}});
}

TEST_F(Refusals, BadCatalogChanges) {
  ExpectInvalid("",
                {{kCreate, "name: 'd' dimension: 2", "metric is not set; use one of METRIC_COSINE"},
                 {kCreate, "name: 'd' dimension: 2 metric: 4", "metric is 4"},
                 {kCreate, "name: '../d' dimension: 2 metric: METRIC_L2", "name is \"../d\""},
                 {kCreate, "name: 'd' dimension: 16385 metric: METRIC_L2", "dimension is 16385"},
                 {kUpdate, "name: 'c' options { m: 0 }", "m is 0"},
                 {kUpdateAliases, "changes { alias: 'a b' collection: 'c' }", "\"a b\""}});
  EXPECT_THAT(Call(kCreate, "name: 'c' dimension: 2 metric: METRIC_L2"),
              StartsWith("ALREADY_EXISTS"));
}

TEST_F(Refusals, TextThatIsNotUtf8) {
  ExpectInvalid("",
                {{kUpsert, R"(points { id: 'a' } points { id: 'b\377' } points { id: 'c' })",
                  R"(points, row 1: id: "b\xff" is not valid UTF-8)"},
                 {kBatch, R"(operations { upsert { columns { ids: ['a', 'b', '\300', 'd'] } } })",
                  "operations, row 0: upsert: columns: ids, row 2: "},
                 {kSearch, R"(options { filter: '\377' })", "options: filter: "}});
}

TEST_F(Refusals, BytesThatAreNoRequest) {
  EXPECT_EQ(CallBytes(kSearch, "\x0a\x7f").status(),
            absl::InvalidArgumentError("the request is not a valid sixhop.v1.SearchRequest"));
  EXPECT_TRUE(absl::IsInvalidArgument(CallBytes(kUpsert, "\xff").status()));
  EXPECT_TRUE(absl::IsUnimplemented(CallBytes("sixhop.v1.PointService.Guess", "").status()));
}

TEST_F(Refusals, TooManyOperationsBeforeTheRestIsParsed) {
  std::string request = "\n\1c";
  for (int i = 0; i < 1'000; ++i) request += std::string("\x12\x02\x1a\x00", 4);  // A Delete.
  EXPECT_TRUE(CallBytes(kBatch, request).ok());
  request += std::string("\x12\x02\x1a\x00\xff", 5);  // Another, and then no field.
  EXPECT_EQ(CallBytes(kBatch, request).status(),
            absl::InvalidArgumentError("operations has more than 1000 entries; use at most 1000"));
}

TEST_F(Refusals, MissingCollectionByEveryMethod) {
  const auto expect_refused = [&](const char* method, const std::string& field) {
    EXPECT_THAT(Call(method, field + ": 'C'"), AllOf(StartsWith("NOT_FOUND"), HasSubstr("\"C\"")));
    EXPECT_THAT(Call(method, field + R"(: 'c\033')"),
                AllOf(StartsWith("INVALID_ARGUMENT"), HasSubstr(R"("c\x1b")")));
  };
  for (const char* method : {kDescribe, kUpdate, kRebuild, kDrop}) expect_refused(method, "name");
  for (const char* method :
       {kUpsert, kUpdatePayload, kDelete, kBatch, kGet, kScroll, kCount, kSearch, kSearchBatch}) {
    expect_refused(method, "collection");
  }
}

}  // namespace
}  // namespace sixhop::test
