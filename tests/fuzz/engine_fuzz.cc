// Feeds arbitrary bytes to the readers of filters, graph snapshots and backups. Whatever they
// accept must be safe to use. Input: a letter for the reader, and then its bytes.
#include <array>
#include <string>

#include "core/engine/backup_format.h"
#include "core/engine/graph_snapshot.h"
#include "core/filter/field_indexes.h"
#include "core/model/bytes.h"
#include "core/model/validate.h"
#include "tests/support/memory_store.h"

namespace sixhop {
namespace {

// In order of id.
constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kPoints = {{
    {"a", R"({"a":1,"b":"x","c":{"d":[1,2.5,"y",null]}})"},
    {"ab", R"({"a":[9007199254740993,true],"b":"xy","c":[{"d":0}]})"},
    {"b", R"({"a":null,"b":[],"c":-1e300})"},
    {"c", "{}"},
    {"d", ""},
}};

// Indexes must answer as the plain evaluator does.
void FuzzFilter(std::string_view json) {
  const absl::StatusOr<Filter> filter = Filter::Parse(json);
  if (!filter.ok()) return;
  FieldIndexes indexes;
  indexes.Begin(filter->fields());
  Bitset live(kPoints.size());
  for (Slot slot = 0; slot < kPoints.size(); ++slot) {
    indexes.Set(slot, kPoints[slot].second);
    live.Set(slot);
  }
  indexes.Finish();
  if (!indexes.Covers(*filter)) return;
  const Bitset found = indexes.Evaluate(*filter, live, [](std::string_view from, auto& visit) {
    for (Slot slot = 0; slot < kPoints.size(); ++slot) {
      if (kPoints[slot].first >= from && !visit(kPoints[slot].first, slot)) return;
    }
  });
  for (Slot slot = 0; slot < kPoints.size(); ++slot) {
    SIXHOP_CHECK(found.Test(slot) == filter->Matches(kPoints[slot].first, kPoints[slot].second));
  }
}

// The bytes are the header's length, the header, and the one other chunk.
void FuzzGraph(ByteReader bytes, size_t size) {
  const size_t header_bytes = bytes.Read<uint8_t>();
  const std::array<std::string_view, 3> chunks = {bytes.Take(header_bytes),
                                                  bytes.Take(size - header_bytes - 1)};
  MemoryStore store;
  size_t next = 0;
  SIXHOP_CHECK(
      store.WriteCache(1, Cache::kGraph, [&] { return std::string(chunks[next++]); }).ok());
  const absl::StatusOr<GraphSnapshot> snapshot = ReadGraphSnapshot(store, 1, {"fuzz", 1});
  if (!snapshot.ok()) return;
  const Graph& graph = snapshot->graph;
  SIXHOP_CHECK(snapshot->versions.size() == graph.size());
  SIXHOP_CHECK(graph.entry() == kNoSlot || graph.role(graph.entry()) == Graph::Role::kNode);
  for (Slot node = 0; node < graph.size(); ++node) {
    if (graph.role(node) != Graph::Role::kNode) continue;
    for (int layer = 0; layer <= graph.level(node); ++layer) {
      graph.links(node, layer).ForEach([&](Link link) {
        SIXHOP_CHECK(graph.role(link.target()) == Graph::Role::kNode &&
                     graph.level(link.target()) >= layer);
      });
    }
    size_t copies = 0;
    for (Slot copy = node; (copy = graph.next_copy(copy)) != kNoSlot;) {
      SIXHOP_CHECK(graph.role(copy) == Graph::Role::kCopy && ++copies < graph.size());
    }
  }
}

// What it returns must be fit for an upsert.
absl::Status FuzzBackup(std::string_view bytes) {
  const Store::ChunkSource next = [&] {
    const std::string piece(bytes.substr(0, 100));
    bytes.remove_prefix(piece.size());
    return piece;
  };
  BackupReader reader(next);
  SIXHOP_ASSIGN_OR_RETURN(const CollectionConfig config, reader.ReadConfig());
  for (const FrameKind kind : {FrameKind::kGraph, FrameKind::kIndexedField}) {
    for (bool more = true; more;) {
      SIXHOP_ASSIGN_OR_RETURN(const std::string chunk, reader.ReadChunk(kind));
      more = !chunk.empty();
    }
  }
  uint64_t count = 0;
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(const std::span<const StoredPoint> points, reader.ReadPoints());
    if (points.empty()) break;
    Upsert upsert;
    for (const StoredPoint& point : points) {
      upsert.points.push_back({point.id, point.vector, point.payload});
    }
    SIXHOP_CHECK(ValidateOperation(upsert, config.dimension, config.metric).ok());
    count += points.size();
  }
  SIXHOP_ASSIGN_OR_RETURN(const ShardState state, reader.ReadEnd());
  SIXHOP_CHECK(state.row_count == count && bytes.empty());
  return absl::OkStatus();
}

// No mutation gets past a checksum, so this makes frames of a kind, a length (1) and a body.
std::string Framed(ByteReader bytes) {
  std::string backup;
  BackupWriter writer([&](std::string_view frame) {
    backup += frame;
    return absl::OkStatus();
  });
  while (bytes.more()) {
    const auto kind = FrameKind{bytes.Read<char>()};
    SIXHOP_CHECK(writer.AddFrame(kind, bytes.Take(bytes.Read<uint8_t>())).ok());
  }
  return backup;
}

void Fuzz(char reader, std::string_view bytes) {
  if (reader == 'f') FuzzFilter(bytes);
  if (reader == 'g') FuzzGraph(ByteReader(bytes), bytes.size());
  if (reader == 'b') FuzzBackup(bytes).IgnoreError();
  if (reader == 'c') FuzzBackup(Framed(ByteReader(bytes))).IgnoreError();
}

}  // namespace
}  // namespace sixhop

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size > 0) sixhop::Fuzz(data[0], {reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
