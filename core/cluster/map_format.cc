#include "core/cluster/map_format.h"

#include "core/model/bytes.h"
#include "core/model/records.h"

namespace sixhop::cluster {
namespace {

enum class EntryKind : char { kAlias = 'a', kCollection = 'c', kKey = 'k', kNode = 'n' };

std::string KeyOf(EntryKind kind, std::string_view rest) {
  return static_cast<char>(kind) + std::string(rest);
}

std::string Bytes(uint64_t number) {
  std::string out;
  AppendNumber(out, number);
  return out;
}

std::string EncodeNode(const NodeEntry& node) {
  std::string out;
  AppendText(out, node.address);
  AppendNumber(out, node.run);
  AppendNumber(out, node.state);
  return out;
}

NodeEntry ReadNode(ByteReader& reader) {
  NodeEntry node = {std::string(reader.ReadText()), reader.Read<uint64_t>(),
                    reader.Read<NodeState>()};
  reader.Require(node.state <= NodeState::kRetired);
  return node;
}

std::string EncodeCollection(const CollectionEntry& entry) {
  std::string out;
  AppendText(out, EncodeConfig(entry.config));
  AppendNumber(out, entry.replicas);
  AppendNumber(out, entry.stage);
  AppendNumber(out, entry.filler);
  for (const Placement& placement : entry.shards) {
    const Move move = placement.move.value_or(Move());
    AppendNumber(out, static_cast<uint8_t>(placement.rewound));
    AppendText(out, move.from);
    AppendText(out, move.to);
    AppendNumber<uint32_t>(out, placement.nodes.size());
    for (const std::string& node : placement.nodes) AppendText(out, node);
  }
  return out;
}

CollectionEntry ReadCollection(ByteReader& reader) {
  const absl::StatusOr<CollectionConfig> config = DecodeConfig(reader.ReadText());
  CollectionEntry entry = {config.value_or(CollectionConfig()), reader.Read<uint32_t>(),
                           reader.Read<Stage>(), reader.Read<uint64_t>()};
  while (reader.more()) {
    Placement& placement = entry.shards.emplace_back();
    placement.rewound = reader.ReadFlag();
    Move move = {std::string(reader.ReadText()), std::string(reader.ReadText())};
    if (!move.to.empty()) placement.move = std::move(move);
    for (auto left = reader.Read<uint32_t>(); left > 0 && reader.valid(); --left) {
      placement.nodes.emplace_back(reader.ReadText());
    }
    reader.Require(!placement.nodes.empty());
  }
  reader.Require(config.ok() && entry.stage <= Stage::kDropped &&
                 entry.shards.empty() == (entry.stage == Stage::kDropped));
  return entry;
}

void AppendEntries(std::string& out, const MapEntries& entries) {
  for (const auto& [key, value] : entries) {
    AppendText(out, key);
    AppendText(out, value);
  }
}

MapEntries ReadEntries(ByteReader& reader) {
  MapEntries entries;
  while (reader.more()) {
    std::string key(reader.ReadText());
    entries.emplace(std::move(key), reader.ReadText());
  }
  return entries;
}

}  // namespace

MapEntries Flatten(const ClusterMap& map) {
  MapEntries entries;
  if (!map.key.empty()) entries[KeyOf(EntryKind::kKey, "")] = map.key;
  for (const auto& [id, node] : map.nodes) entries[KeyOf(EntryKind::kNode, id)] = EncodeNode(node);
  for (const auto& [id, entry] : map.collections) {
    entries[KeyOf(EntryKind::kCollection, Bytes(id))] = EncodeCollection(entry);
  }
  for (const auto& [alias, id] : map.table.aliases)
    entries[KeyOf(EntryKind::kAlias, alias)] = Bytes(id);
  return entries;
}

absl::StatusOr<ClusterMap> Unflatten(const MapEntries& entries) {
  ClusterMap map;
  for (const auto& [key, value] : entries) {
    ByteReader key_reader(key);
    ByteReader reader(value);
    const auto kind = EntryKind{key_reader.Read<char>()};
    if (kind == EntryKind::kKey) {
      map.key = reader.Take(value.size());
    } else if (kind == EntryKind::kNode) {
      map.nodes[key.substr(1)] = ReadNode(reader);
    } else if (kind == EntryKind::kAlias) {
      map.table.aliases[key.substr(1)] = reader.Read<CollectionId>();
    } else {
      const auto id = key_reader.Read<CollectionId>();
      reader.Require(kind == EntryKind::kCollection && key_reader.valid());
      const CollectionEntry& entry = map.collections[id] = ReadCollection(reader);
      if (entry.stage == Stage::kServing) map.table.names[entry.config.name] = id;
    }
    SIXHOP_RETURN_IF_ERROR(reader.Finish("entry of the cluster's map", true).status());
  }
  return map;
}

MapEntries Difference(const MapEntries& before, const MapEntries& after) {
  MapEntries changed;
  for (const auto& [key, value] : before) {
    if (!after.contains(key)) changed[key] = "";
  }
  for (const auto& [key, value] : after) {
    const auto old = before.find(key);
    if (old == before.end() || old->second != value) changed[key] = value;
  }
  return changed;
}

bool Membership::Apply(const MapChange& change) {
  if (change.expected != changes) return false;
  ++changes;
  for (const auto& [key, value] : change.entries) {
    if (value.empty()) {
      entries.erase(key);
    } else {
      entries[key] = value;
    }
  }
  return true;
}

std::string Encode(const MapChange& change) {
  std::string out;
  AppendNumber(out, kControlFormat);
  AppendNumber(out, change.expected);
  AppendNumber(out, change.nonce);
  AppendEntries(out, change.entries);
  return out;
}

std::string Encode(const Membership& membership) {
  std::string out;
  AppendNumber(out, kControlFormat);
  AppendText(out, membership.cluster);
  AppendText(out, membership.node);
  AppendNumber(out, membership.mark.position);
  AppendNumber(out, membership.mark.last_hash);
  AppendNumber(out, membership.changes);
  AppendEntries(out, membership.entries);
  return out;
}

absl::StatusOr<MapChange> DecodeMapChange(std::string_view bytes) {
  ByteReader reader(bytes);
  SIXHOP_RETURN_IF_ERROR(CheckFormat(reader.Read<uint8_t>(), kControlFormat));
  MapChange change = {reader.Read<uint64_t>(), reader.Read<uint64_t>(), ReadEntries(reader)};
  return reader.Finish("change of the cluster's map", std::move(change));
}

absl::StatusOr<Membership> DecodeMembership(std::string_view bytes) {
  ByteReader reader(bytes);
  SIXHOP_RETURN_IF_ERROR(CheckFormat(reader.Read<uint8_t>(), kControlFormat));
  Membership membership = {std::string(reader.ReadText()),
                           std::string(reader.ReadText()),
                           {reader.Read<uint64_t>(), reader.Read<uint64_t>()},
                           reader.Read<uint64_t>(),
                           ReadEntries(reader)};
  return reader.Finish("map of the cluster", std::move(membership));
}

}  // namespace sixhop::cluster
