// The bytes that a cluster keeps in Kafka and on disk, and the text of its tokens.
#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "core/cluster/map_format.h"
#include "core/cluster/receipts.h"
#include "core/cluster/token.h"
#include "core/model/records.h"
#include "tests/support/engine/must.h"

namespace sixhop::test {
namespace {

using namespace cluster;  // NOLINT(google-build-using-namespace)

std::string Bytes(const std::string& hex) {
  return absl::HexStringToBytes(absl::StrReplaceAll(hex, {{" ", ""}}));
}

const std::string kRecord = Bytes(
    "01 0700000000000000 01000000 72"
    "55 01 01000000 05000000 01000000 61 04000000 0000803f 02000000 7b7d"
    "50 00 00000000 01000000 01000000 62 02000000 7b7d"
    "44 01 00000000 00000000");

TEST(ClusterFormat, RecordHasFixedBytes) {
  const std::vector<float> vector = {1};
  const std::vector<Operation> operations = {
      Upsert{{{"a", vector, "{}"}}, UpsertMode::kInsertOnly, {5}},
      UpdatePayload{{.ids = {"b"}}, "{}"}, Delete{{.all = true}}};
  EXPECT_EQ(EncodeRecord(7, "r", operations), kRecord);
  const Record record = Must(DecodeRecord(kRecord));
  EXPECT_EQ(EncodeRecord(record.floor, "r", record.operations), kRecord);
  // A repeat has another floor.
  EXPECT_EQ(Must(DecodeRecord(EncodeRecord(9, "r", operations))).request, record.request);
}

TEST(ClusterFormat, CutRecordsAreDamagedOrHaveFewerOperations) {
  for (size_t size = 1; size < kRecord.size(); ++size) {
    const absl::StatusOr<Record> record = DecodeRecord(std::string_view(kRecord).substr(0, size));
    EXPECT_TRUE(record.ok() ? record->operations.size() < 3 : IsDataLoss(record.status())) << size;
  }
}

TEST(ClusterFormat, NewerFormatsAskForAnUpgrade) {
  const auto code = absl::StatusCode::kFailedPrecondition;
  EXPECT_TRUE(Fails(DecodeRecord("\x02"), code, {"upgrade"}));
  EXPECT_TRUE(Fails(DecodeMapChange("\x02"), code, {"upgrade"}));
  EXPECT_TRUE(Fails(DecodeMembership("\x02"), code, {"upgrade"}));
}

TEST(ClusterFormat, IdsKeepTheirShards) {
  // XXH3 of "a" is 0xe6c632b61e964e1f.
  EXPECT_EQ(ShardOf("a", 256), 0x1f);
  EXPECT_EQ(ShardOf("a", 7), 0xe6c632b61e964e1fULL % 7);
}

TEST(ClusterFormat, ReceiptHasFixedBytes) {
  const std::string head = "0300020000000000 0400000000000000 0500000000000000 0600000000000000";
  const LogMark mark = {kRememberedRecords + 3, 4};
  const StoredReceipt applied = Encode(Receipt{mark, {5, 6}, std::vector<uint64_t>{9}});
  EXPECT_EQ(applied.place, 2);
  EXPECT_EQ(applied.bytes, Bytes(head + "00 0900000000000000"));
  const StoredReceipt refused = Encode(Receipt{mark, {5, 6}, absl::NotFoundError("x")});
  EXPECT_EQ(refused.bytes, Bytes(head + "05 01000000 78"));
  for (const std::string& bytes : {applied.bytes, refused.bytes}) {
    EXPECT_EQ(Encode(Must(DecodeReceipt(bytes))).bytes, bytes);
  }
}

TEST(ClusterFormat, MapHasFixedBytes) {
  const CollectionConfig config = {"c", 2, Metric::kDot};
  ClusterMap map = {.key = "K"};
  map.nodes["n"] = {"h:1", 8, NodeState::kRetiring};
  map.collections[9] = {config, 1, Stage::kServing, 0, {{{"n", "o"}, Move{"n", "o"}}}};
  map.table.aliases["x"] = 9;
  const MapEntries entries = {
      {"ax", Bytes("0900000000000000")},
      {Bytes("63 0900000000000000"),
       Bytes("20000000") + EncodeConfig(config) +
           Bytes("01000000 01 0000000000000000"
                 "00 01000000 6e 01000000 6f 02000000 01000000 6e 01000000 6f")},
      {"k", "K"},
      {"nn", Bytes("03000000 683a31 0800000000000000 01")}};
  EXPECT_EQ(Flatten(map), entries);
  const ClusterMap read = Must(Unflatten(entries));
  EXPECT_EQ(Flatten(read), entries);
  EXPECT_EQ(Must(read.table.Find("c")), 9);
  EXPECT_TRUE(Fails(Unflatten({{"z", "?"}}), kDataLoss));

  const std::string change = Bytes("01 0200000000000000 0300000000000000 01000000 6b 00000000");
  EXPECT_EQ(Encode(MapChange{2, 3, {{"k", ""}}}), change);
  EXPECT_EQ(Encode(Must(DecodeMapChange(change))), change);
  const std::string stored = Bytes(
      "01 01000000 73 01000000 6e"
      "0400000000000000 0500000000000000 0200000000000000 01000000 6b 01000000 4b");
  EXPECT_EQ(Encode(Membership{"s", "n", {4, 5}, 2, {{"k", "K"}}}), stored);
  EXPECT_EQ(Encode(Must(DecodeMembership(stored))), stored);
}

TEST(ClusterFormat, OfTwoChangesToOneMapTheFirstWins) {
  const MapEntries before = {{"gone", "1"}, {"kept", "2"}};
  const MapEntries after = {{"kept", "2"}, {"new", "3"}};
  Membership membership = {.entries = before};
  EXPECT_TRUE(membership.Apply({0, 1, Difference(before, after)}));
  EXPECT_FALSE(membership.Apply({0, 2, Difference(before, {})}));
  EXPECT_EQ(membership.entries, after);
}

TEST(ClusterFormat, TokensMergeAndRefuseOtherText) {
  EXPECT_EQ(Must(Token::Parse("")).ToString(), "0=0");
  EXPECT_EQ(Must(Token::Parse("ab=5.0.7, 0=3,AB=1.2.3,")).ToString(), "0=3,00000000000000ab=5.2.7");
  for (const char* text :
       {"0", "ab", "ab=", "=1", "xy=1", "0=1.", "0=-1", "0=99999999999999999999"}) {
    EXPECT_TRUE(Fails(Token::Parse(text), kInvalid, {"sixhop-token"})) << text;
  }
}

}  // namespace
}  // namespace sixhop::test
