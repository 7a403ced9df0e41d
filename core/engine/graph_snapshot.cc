#include "core/engine/graph_snapshot.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

namespace sixhop {
namespace {

static_assert(std::endian::native == std::endian::little,
              "numbers are stored as they lie in memory");

constexpr uint32_t kSnapshotVersion = 1;
constexpr size_t kChunkBytes = size_t{1} << 20;
constexpr size_t kMaxSlotBytes = (Graph::kMaxLevel + 2) * kMaxLinks * sizeof(Link);

struct Header {
  uint32_t layout_version;
  uint32_t dimension;
  uint32_t m;
  uint32_t slot_count;
  uint64_t seed;
  uint64_t entry;
  uint64_t unchecked_changes;
};

enum RepairFlag : uint8_t { kToRelink = 1, kToFind = 2 };

absl::Status InvalidGraph() {
  return absl::DataLossError("the graph snapshot is not a valid graph");
}

template <class T>
void Put(std::string& chunk, const T& value) {
  chunk.append(reinterpret_cast<const char*>(&value), sizeof(value));
}

template <class T>
bool Take(std::string_view& chunk, T& value) {
  if (chunk.size() < sizeof(value)) return false;
  std::memcpy(static_cast<void*>(&value), chunk.data(), sizeof(value));
  chunk.remove_prefix(sizeof(value));
  return true;
}

void PutSlot(std::string& chunk, const Graph& graph, Slot slot, uint64_t version, Slot node,
             uint8_t repair_flags) {
  Put(chunk, graph.role(slot));
  Put<uint8_t>(chunk, graph.level(slot));
  if (graph.role(slot) == Graph::Role::kAbsent) return;
  Put(chunk, version);
  if (graph.role(slot) == Graph::Role::kCopy) return Put(chunk, node);
  Put(chunk, repair_flags);
  for (int layer = 0; layer <= graph.level(slot); ++layer) {
    Link links[kMaxLinks];
    uint8_t count = 0;
    graph.links(slot, layer).ForEach([&](Link link) { links[count++] = link; });
    Put(chunk, count);
    chunk.append(reinterpret_cast<const char*>(links), count * sizeof(Link));
  }
}

class Decoder {
 public:
  explicit Decoder(const CollectionConfig& config) : config_(config) {}

  absl::Status Add(std::string_view chunk) {
    if (!snapshot_) return TakeHeader(chunk);
    while (!chunk.empty()) SIXHOP_RETURN_IF_ERROR(TakeSlot(chunk));
    return absl::OkStatus();
  }

  absl::StatusOr<GraphSnapshot> Finish() {
    if (!snapshot_ || snapshot_->graph.size() != header_.slot_count) return InvalidGraph();
    Graph& graph = snapshot_->graph;
    const auto is_node = [&](uint64_t slot, int layer) {
      return slot < graph.size() && graph.role(slot) == Graph::Role::kNode &&
             graph.level(slot) >= layer;
    };
    bool valid = header_.entry == kNoSlot || is_node(header_.entry, 0);
    for (Slot slot = 0; slot < graph.size(); ++slot) {
      if (!is_node(slot, 0)) continue;
      valid &= is_node(header_.entry, graph.level(slot));
      for (int layer = 0; layer <= graph.level(slot); ++layer) {
        graph.links(slot, layer).ForEach([&](Link link) {
          valid &= is_node(link.target(), layer);
        });
      }
    }
    for (const auto& [copy, node] : copies_) valid &= is_node(node, 0);
    if (!valid) return InvalidGraph();
    for (const auto& [copy, node] : copies_) graph.AddCopy(node, copy);
    graph.set_entry(header_.entry);
    return *std::move(snapshot_);
  }

 private:
  absl::Status TakeHeader(std::string_view chunk) {
    if (!Take(chunk, header_) || header_.layout_version != kSnapshotVersion ||
        header_.dimension != config_.dimension || header_.m < kMinM || header_.m > kMaxM ||
        header_.slot_count > kMaxShardPoints) {
      return InvalidGraph();
    }
    std::vector<float> centre(config_.dimension);
    for (float& component : centre) {
      if (!Take(chunk, component) || !(std::abs(component) <= 2 * kMaxVectorNorm))
        return InvalidGraph();
    }
    snapshot_ = {std::make_shared<Codebook>(config_.metric, std::move(centre), header_.seed),
                 Graph(header_.m)};
    snapshot_->repairs.unchecked_changes = header_.unchecked_changes;
    return absl::OkStatus();
  }

  absl::Status TakeSlot(std::string_view& chunk) {
    Graph& graph = snapshot_->graph;
    const Slot slot = graph.size();
    Graph::Role role{};
    uint8_t level = 0;
    if (slot == header_.slot_count || !Take(chunk, role) || !Take(chunk, level) ||
        role > Graph::Role::kCopy || level > Graph::kMaxLevel) {
      return InvalidGraph();
    }
    SIXHOP_RETURN_IF_ERROR(graph.Append(level));
    uint64_t& version = snapshot_->versions.emplace_back();
    if (role == Graph::Role::kAbsent) return absl::OkStatus();
    if (!Take(chunk, version) || version == 0) return InvalidGraph();
    if (role == Graph::Role::kCopy) {
      return Take(chunk, copies_.emplace_back(slot, 0).second) ? absl::OkStatus() : InvalidGraph();
    }
    uint8_t repair_flags = 0;
    if (!Take(chunk, repair_flags)) return InvalidGraph();
    if ((repair_flags & kToRelink) != 0) snapshot_->repairs.to_relink.push_back(slot);
    if ((repair_flags & kToFind) != 0) snapshot_->repairs.to_find.push_back(slot);
    graph.AddNode(slot);
    for (int layer = 0; layer <= level; ++layer) {
      const LinkList list = graph.links(slot, layer);
      uint8_t count = 0;
      if (!Take(chunk, count) || count > list.capacity()) return InvalidGraph();
      for (size_t i = 0; i < count; ++i) {
        Link link;
        if (!Take(chunk, link) || link.end()) return InvalidGraph();
        list.Set(i, link);
      }
    }
    return absl::OkStatus();
  }

  const CollectionConfig& config_;
  Header header_{};
  std::optional<GraphSnapshot> snapshot_;
  std::vector<std::pair<Slot, Slot>> copies_;  // With their nodes.
};

}  // namespace

absl::Status WriteGraphSnapshot(Store& store, ShardId shard, const Graph& graph,
                                const Repairs& repairs, const View& view,
                                const Cancellation& cancellation) {
  std::vector<Slot> node_of(graph.size());
  for (Slot node = 0; node < graph.size(); ++node) {
    if (graph.role(node) != Graph::Role::kNode) continue;
    for (Slot copy = node; (copy = graph.next_copy(copy)) != kNoSlot;) node_of[copy] = node;
  }
  std::vector<uint8_t> repair_flags(graph.size());
  for (const Slot node : repairs.to_relink) repair_flags[node] |= kToRelink;
  for (const Slot node : repairs.to_find) repair_flags[node] |= kToFind;
  const Codebook& codebook = view.vectors.codebook();
  std::optional<Slot> next;
  return store.WriteCache(shard, Cache::kGraph, [&]() -> absl::StatusOr<std::string> {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    std::string chunk;
    if (!next) {
      Put(chunk, Header{kSnapshotVersion, static_cast<uint32_t>(codebook.dimension()), graph.m(),
                        static_cast<uint32_t>(graph.size()), codebook.seed(), graph.entry(),
                        repairs.unchecked_changes});
      for (const float component : codebook.centre()) Put(chunk, component);
      next = 0;
      return chunk;
    }
    chunk.reserve(kChunkBytes + kMaxSlotBytes);
    for (Slot& slot = *next; slot < graph.size() && chunk.size() < kChunkBytes; ++slot) {
      // An absent slot may be free, and the writer filling it.
      const bool absent = graph.role(slot) == Graph::Role::kAbsent;
      PutSlot(chunk, graph, slot, absent ? 0 : view.points.version(slot), node_of[slot],
              repair_flags[slot]);
    }
    return chunk;
  });
}

absl::StatusOr<GraphSnapshot> ReadGraphSnapshot(Store& store, ShardId shard,
                                                const CollectionConfig& config) {
  Decoder decoder(config);
  SIXHOP_RETURN_IF_ERROR(store.ReadCache(
      shard, Cache::kGraph, [&](std::string_view chunk) { return decoder.Add(chunk); }));
  return decoder.Finish();
}

}  // namespace sixhop
