#include "storage/codec.h"

#include <gtest/gtest.h>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"

namespace sixhop::storage::codec {
namespace {

std::string Bytes(const char* hex) {
  return absl::HexStringToBytes(absl::StrReplaceAll(hex, {{" ", ""}}));
}

// These are the bytes of format 1. If one must change, the format needs a new version.
TEST(Codec, KeysHaveFixedBytes) {
  EXPECT_EQ(kFormatVersion, 1);
  EXPECT_EQ(ShardPrefix(0x102), Bytes("0000000000000102"));
  EXPECT_EQ(DecodeShard(Bytes("0000000000000102")).value(), 0x102);
  EXPECT_EQ(kAliasesKey, Bytes("61"));
  EXPECT_EQ(kNextShardKey, Bytes("6e"));
  EXPECT_EQ(CollectionKey(0x102), Bytes("63 0000000000000102"));
  EXPECT_EQ(DroppedKey(0x102), Bytes("64 0000000000000102"));
  EXPECT_EQ(ManifestKey(0x102, Cache::kGraph), Bytes("6d 0000000000000102 67"));
  EXPECT_EQ(ManifestKey(0x102, Cache::kIndexedFields), Bytes("6d 0000000000000102 66"));
  EXPECT_EQ(ManifestKey(0x102, Cache::kCalibration), Bytes("6d 0000000000000102 63"));
  EXPECT_EQ(ReservedKey(0x102), Bytes("72 0000000000000102"));
  EXPECT_EQ(StateKey(0x102), Bytes("73 0000000000000102"));
  EXPECT_EQ(ChunkKey(0x102, Cache::kGraph, Bank::kSecond, 0x304),
            Bytes("0000000000000102 67 02 00000304"));
}

template <class Value, class Encode, class Decode>
void ExpectBytes(const Value& value, const char* hex, Encode encode, Decode decode) {
  const std::string bytes = Bytes(hex);
  EXPECT_EQ(encode(value), bytes);
  EXPECT_EQ(decode(bytes).value(), value);
  EXPECT_TRUE(absl::IsDataLoss(decode(bytes.substr(0, bytes.size() - 1)).status()));
  EXPECT_TRUE(absl::IsDataLoss(decode(bytes + 'x').status()));
}

TEST(Codec, ValuesHaveFixedBytes) {
  ExpectBytes(CollectionConfig{"ab", 384, Metric::kCosine, {16, 128, 10'000, 0.75, true}},
              "02000000 6162 80010000 01 10000000 80000000 1027000000000000 0000403f 01 00",
              EncodeConfig, DecodeConfig);
  EXPECT_EQ(EncodeConfig({.options = {.memory = Memory::kCompact}}).back(), 1);
  EXPECT_EQ(EncodeConfig({.metric = Metric::kL2})[8], 2);
  EXPECT_EQ(EncodeConfig({.metric = Metric::kDot})[8], 3);
  ExpectBytes(Aliases{{"a", 1}, {"bc", 2}},
              "01000000 61 0100000000000000 02000000 6263 0200000000000000", EncodeAliases,
              DecodeAliases);
  ExpectBytes(ShardState{1, 2, 3, 0x405},
              "0100000000000000 0200000000000000 0300000000000000 0504000000000000", EncodeState,
              DecodeState);
  ExpectBytes(CacheManifest{Bank::kFirst, 7}, "01 07000000", EncodeManifest, DecodeManifest);
  ExpectBytes(CacheManifest{Bank::kInline, 2, {"a", "bc"}}, "00 02000000 01000000 61 02000000 6263",
              EncodeManifest, DecodeManifest);
}

TEST(Codec, RowHasFixedBytes) {
  EXPECT_EQ(std::string(EncodeRowHeader(0x102).data(), 8), Bytes("0201000000000000"));
  std::vector<float> vector;
  EXPECT_EQ(DecodeRow(Bytes("0201000000000000 0000803f 000000c0"), vector).value(), 0x102);
  EXPECT_EQ(vector, (std::vector<float>{1, -2}));
  EXPECT_TRUE(absl::IsDataLoss(DecodeRow(Bytes("0201000000000000 0000"), vector).status()));
  EXPECT_TRUE(absl::IsDataLoss(DecodeRow(Bytes("0201"), vector).status()));
}

TEST(Codec, RefusesUnknownCodes) {
  for (const char code : {0, 4}) {
    std::string config = EncodeConfig({});
    config[8] = code;
    EXPECT_TRUE(absl::IsDataLoss(DecodeConfig(config).status()));
  }
  EXPECT_TRUE(absl::IsDataLoss(DecodeManifest(Bytes("03 00000000")).status()));
}

TEST(Codec, PrefixEndCarries) {
  EXPECT_EQ(PrefixEnd(Bytes("0001")), Bytes("0002"));
  EXPECT_EQ(PrefixEnd(Bytes("00ffff")), Bytes("01"));
}

}  // namespace
}  // namespace sixhop::storage::codec
