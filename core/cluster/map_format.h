// The bytes of the control log, and of what a node stores of it. docs/storage.md has the tables. A
// change needs a new kControlFormat.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "core/cluster/follower.h"
#include "core/cluster/map.h"

namespace sixhop::cluster {

inline constexpr uint8_t kControlFormat = 1;

// A map as keys and values. Nodes apply changes in this form, so they agree even if their rules for
// placing shards differ.
using MapEntries = std::map<std::string, std::string, std::less<>>;

MapEntries Flatten(const ClusterMap& map);
absl::StatusOr<ClusterMap> Unflatten(const MapEntries& entries);

// A record of the control log.
struct MapChange {
  uint64_t expected = 0;  // It is passed over unless the map has had just this many changes.
  uint64_t nonce = 0;     // By which its proposer knows it.
  MapEntries entries;     // An empty value removes its key.
};

// The entries of a change from one map to the other.
MapEntries Difference(const MapEntries& before, const MapEntries& after);

struct Membership {
  std::string cluster;
  std::string node;
  LogMark mark;
  uint64_t changes = 0;
  MapEntries entries;

  // False if it is passed over.
  bool Apply(const MapChange& change);
};

std::string Encode(const MapChange& change);
std::string Encode(const Membership& membership);
// Both give FAILED_PRECONDITION for another format, and DATA_LOSS for other bytes.
absl::StatusOr<MapChange> DecodeMapChange(std::string_view bytes);
absl::StatusOr<Membership> DecodeMembership(std::string_view bytes);

}  // namespace sixhop::cluster
