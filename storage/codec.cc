#include "storage/codec.h"

#include <algorithm>
#include <bit>

#include "core/model/bytes.h"

namespace sixhop::storage::codec {
namespace {

char CacheCode(Cache cache) {
  switch (cache) {
    case Cache::kGraph:
      return 'g';
    case Cache::kIndexedFields:
      return 'f';
    case Cache::kCalibration:
      return 'c';
  }
  FailInvariant("a known cache", __FILE__, __LINE__);
}

// Keys hold numbers big-endian, so that they sort by value.
template <class Number>
std::string BigEndian(Number number) {
  std::string out;
  AppendNumber(out, std::byteswap(number));
  return out;
}

template <class Number>
absl::StatusOr<Number> FromBigEndian(const char* what, std::string_view bytes) {
  ByteReader reader(bytes);
  const auto number = std::byteswap(reader.Read<Number>());
  return reader.Finish(what, number);
}

}  // namespace

std::string ShardPrefix(ShardId shard) { return BigEndian<uint64_t>(shard); }

std::string PrefixEnd(std::string_view prefix) {
  std::string end(prefix.substr(0, prefix.find_last_not_of('\xff') + 1));
  SIXHOP_CHECK(!end.empty());
  ++end.back();
  return end;
}

std::string CollectionKey(ShardId shard) {
  return std::string(kCollectionPrefix) + ShardPrefix(shard);
}

std::string DroppedKey(ShardId shard) { return std::string(kDroppedPrefix) + ShardPrefix(shard); }

std::string ManifestKey(ShardId shard, Cache cache) {
  return 'm' + ShardPrefix(shard) + CacheCode(cache);
}

std::string ReceiptPrefix(ShardId shard) { return 't' + ShardPrefix(shard); }

std::string ReceiptKey(ShardId shard, uint32_t place) {
  return ReceiptPrefix(shard) + BigEndian(place);
}

std::string ReservedKey(ShardId shard) { return std::string(kReservedPrefix) + ShardPrefix(shard); }

std::string StateKey(ShardId shard) { return std::string(kStatePrefix) + ShardPrefix(shard); }

std::string BankPrefix(ShardId shard, Cache cache, Bank bank) {
  return ShardPrefix(shard) + CacheCode(cache) + static_cast<char>(bank);
}

std::string ChunkKey(ShardId shard, Cache cache, Bank bank, uint32_t index) {
  return BankPrefix(shard, cache, bank) + BigEndian(index);
}

std::string EncodeAliases(const Aliases& aliases) {
  std::string out;
  for (const auto& [alias, shard] : aliases) {
    AppendText(out, alias);
    AppendNumber<uint64_t>(out, shard);
  }
  return out;
}

absl::StatusOr<Aliases> DecodeAliases(std::string_view bytes) {
  ByteReader reader(bytes);
  Aliases aliases;
  while (reader.more()) {
    std::string alias(reader.ReadText());
    aliases.emplace(std::move(alias), reader.Read<uint64_t>());
  }
  return reader.Finish("list of aliases", std::move(aliases));
}

std::string EncodeManifest(const CacheManifest& manifest) {
  std::string out;
  AppendNumber(out, manifest.bank);
  AppendNumber<uint32_t>(out, manifest.chunk_count);
  for (const std::string& chunk : manifest.inline_chunks) AppendText(out, chunk);
  return out;
}

absl::StatusOr<CacheManifest> DecodeManifest(std::string_view bytes) {
  ByteReader reader(bytes);
  CacheManifest manifest;
  manifest.bank = reader.Read<Bank>();
  manifest.chunk_count = reader.Read<uint32_t>();
  while (reader.more()) manifest.inline_chunks.emplace_back(reader.ReadText());
  reader.Require(manifest.bank <= Bank::kSecond);
  reader.Require(manifest.inline_chunks.size() ==
                 (manifest.bank == Bank::kInline ? manifest.chunk_count : 0));
  return reader.Finish("cache manifest", std::move(manifest));
}

std::array<char, 8> EncodeRowHeader(uint64_t version) {
  return std::bit_cast<std::array<char, 8>>(version);
}

absl::StatusOr<uint64_t> DecodeRow(std::string_view bytes, std::vector<float>& vector) {
  ByteReader reader(bytes);
  const auto version = reader.Read<uint64_t>();
  // A copy, because RocksDB does not align values.
  vector.resize((bytes.size() - std::min(bytes.size(), sizeof version)) / sizeof(float));
  reader.ReadInto(vector.data(), vector.size() * sizeof(float));
  return reader.Finish("row", version);
}

absl::StatusOr<ShardId> DecodeShard(std::string_view shard_prefix) {
  return FromBigEndian<ShardId>("shard number", shard_prefix);
}

absl::StatusOr<uint32_t> DecodeReceiptPlace(std::string_view key_after_prefix) {
  return FromBigEndian<uint32_t>("receipt's key", key_after_prefix);
}

}  // namespace sixhop::storage::codec
