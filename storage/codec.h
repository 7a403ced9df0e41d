// Every stored key and value, with core/model/records.h. docs/storage.md has the byte tables. A
// change to any of them needs a new kFormatVersion.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/model/records.h"
#include "core/model/store.h"

namespace sixhop::storage::codec {

inline constexpr uint32_t kFormatVersion = 1;

// Begins every key of a shard's rows, payloads and cache chunks. A row's key goes on with its id.
std::string ShardPrefix(ShardId shard);
// The least key above all those that begin with `prefix`.
std::string PrefixEnd(std::string_view prefix);

// Keys of the meta family.
inline constexpr std::string_view kAliasesKey = "a";
inline constexpr std::string_view kCollectionPrefix = "c";
inline constexpr std::string_view kDroppedPrefix = "d";
inline constexpr std::string_view kNextShardKey = "n";
inline constexpr std::string_view kMembershipKey = "p";
inline constexpr std::string_view kReservedPrefix = "r";
inline constexpr std::string_view kStatePrefix = "s";
std::string CollectionKey(ShardId shard);
std::string DroppedKey(ShardId shard);
std::string ManifestKey(ShardId shard, Cache cache);
std::string ReceiptPrefix(ShardId shard);
std::string ReceiptKey(ShardId shard, uint32_t place);
std::string ReservedKey(ShardId shard);
std::string StateKey(ShardId shard);

// Where a cache's chunks lie. A new cache goes into the bank that the old one does not use.
enum class Bank : uint8_t { kInline = 0, kFirst = 1, kSecond = 2 };
std::string BankPrefix(ShardId shard, Cache cache, Bank bank);
std::string ChunkKey(ShardId shard, Cache cache, Bank bank, uint32_t index);

struct CacheManifest {
  Bank bank = Bank::kInline;
  uint32_t chunk_count = 0;
  std::vector<std::string> inline_chunks;  // All of them, for Bank::kInline.

  bool operator==(const CacheManifest&) const = default;
};

std::string EncodeAliases(const Aliases& aliases);
std::string EncodeManifest(const CacheManifest& manifest);
// A row's value is this header and then the vector's own bytes, so that writing copies them once.
std::array<char, 8> EncodeRowHeader(uint64_t version);

// Each returns DATA_LOSS for bytes that its encoder cannot have written.
absl::StatusOr<ShardId> DecodeShard(std::string_view shard_prefix);
absl::StatusOr<uint32_t> DecodeReceiptPlace(std::string_view key_after_prefix);
absl::StatusOr<Aliases> DecodeAliases(std::string_view bytes);
absl::StatusOr<CacheManifest> DecodeManifest(std::string_view bytes);
// Returns the row's version, and replaces `vector`.
absl::StatusOr<uint64_t> DecodeRow(std::string_view bytes, std::vector<float>& vector);

}  // namespace sixhop::storage::codec
