#include "core/cluster/map.h"

#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace sixhop::cluster {
namespace {

// Leaves room for the rest of a local name.
constexpr size_t kMaxNameCharactersKept = 100;

}  // namespace

bool Placement::Has(std::string_view node) const { return std::ranges::contains(nodes, node); }

const Placement* ClusterMap::Find(ShardKey key) const {
  const auto found = collections.find(key.collection);
  if (found == collections.end() || key.shard >= found->second.shards.size()) return nullptr;
  return &found->second.shards[key.shard];
}

void ClusterMap::Drop(CollectionId id) {
  if (const auto found = collections.find(id); found != collections.end()) {
    found->second.stage = Stage::kDropped;
    found->second.shards.clear();
  }
}

uint64_t RandomNumber() {
  uint64_t number = 0;
  while (number == 0) SIXHOP_CHECK(getentropy(&number, sizeof number) == 0);
  return number;
}

std::string Hex(uint64_t number) { return absl::StrCat(absl::Hex(number, absl::kZeroPad16)); }

std::string TopicOf(CollectionId id) { return Hex(id); }

LogPartition PartitionOf(ShardKey key) { return {TopicOf(key.collection), key.shard}; }

std::string LocalName(ShardKey key, std::string_view collection) {
  return absl::StrCat(std::string(collection.substr(0, kMaxNameCharactersKept)), ".", key.shard,
                      ".", Hex(key.collection));
}

std::string ShardName(std::string_view collection, uint32_t shard) {
  return absl::StrCat("shard ", shard, " of collection ", Quote(collection));
}

}  // namespace sixhop::cluster
