#include "core/cluster/record.h"

#include <xxhash.h>

#include <algorithm>

#include "core/cluster/follower.h"
#include "core/cluster/map.h"
#include "core/model/bytes.h"

namespace sixhop::cluster {
namespace {

enum class OperationKind : char { kUpsert = 'U', kUpdatePayload = 'P', kDelete = 'D' };

constexpr size_t kHeaderBytes = sizeof(kRecordFormat) + sizeof(uint64_t);
constexpr size_t kFramingBytesPerPoint = 4 * sizeof(uint32_t);

static_assert(static_cast<int>(UpsertMode::kUpsert) == 0 &&
              static_cast<int>(UpsertMode::kInsertOnly) == 1 &&
              static_cast<int>(UpsertMode::kSkipExisting) == 2 &&
              static_cast<int>(UpsertMode::kUpdateOnly) == 3);

void AppendUpsert(std::string& out, const Upsert& upsert) {
  size_t bytes = out.size() + kFramingBytesPerPoint;
  for (const PointInput& point : upsert.points) {
    bytes +=
        kFramingBytesPerPoint + point.id.size() + point.vector.size_bytes() + point.payload.size();
  }
  out.reserve(bytes);
  AppendNumber(out, static_cast<uint8_t>(upsert.mode));
  AppendNumber<uint32_t>(out, upsert.points.size());
  for (size_t i = 0; i < upsert.points.size(); ++i) {
    const PointInput& point = upsert.points[i];
    AppendNumber<uint32_t>(out, upsert.rows.empty() ? i : upsert.rows[i]);
    AppendText(out, point.id);
    AppendText(out,
               {reinterpret_cast<const char*>(point.vector.data()), point.vector.size_bytes()});
    AppendText(out, point.payload);
  }
}

Upsert ReadUpsert(ByteReader& reader, std::vector<float>& components) {
  Upsert upsert = {.mode = static_cast<UpsertMode>(reader.Read<uint8_t>())};
  reader.Require(upsert.mode <= UpsertMode::kUpdateOnly);
  std::vector<std::string_view> vectors;
  size_t bytes = 0;
  for (auto left = reader.Read<uint32_t>(); left > 0 && reader.valid(); --left) {
    upsert.rows.push_back(reader.Read<uint32_t>());
    PointInput& point = upsert.points.emplace_back(PointInput{.id = reader.ReadText()});
    bytes += vectors.emplace_back(reader.ReadText()).size();
    reader.Require(bytes % sizeof(float) == 0);
    point.payload = reader.ReadText();
  }
  if (!reader.valid() || bytes == 0) return upsert;
  components.resize(bytes / sizeof(float));
  float* free = components.data();
  for (size_t i = 0; i < vectors.size(); ++i) {
    vectors[i].copy(reinterpret_cast<char*>(free), vectors[i].size());
    upsert.points[i].vector = {free, vectors[i].size() / sizeof(float)};
    free += upsert.points[i].vector.size();
  }
  return upsert;
}

void AppendSelector(std::string& out, const Selector& selector) {
  AppendNumber(out, static_cast<uint8_t>(selector.all));
  AppendText(out, selector.filter);
  AppendNumber<uint32_t>(out, selector.ids.size());
  for (const std::string_view id : selector.ids) AppendText(out, id);
}

Selector ReadSelector(ByteReader& reader) {
  Selector selector;
  selector.all = reader.ReadFlag();
  selector.filter = reader.ReadText();
  for (auto left = reader.Read<uint32_t>(); left > 0 && reader.valid(); --left) {
    selector.ids.push_back(reader.ReadText());
  }
  return selector;
}

// The operation without its points and ids.
Operation Emptied(const Operation& operation) {
  if (const auto* upsert = std::get_if<Upsert>(&operation)) return Upsert{.mode = upsert->mode};
  const Selector selector = {{}, SelectorOf(operation)->filter, SelectorOf(operation)->all};
  const auto* update = std::get_if<UpdatePayload>(&operation);
  return update != nullptr ? Operation(UpdatePayload{selector, update->patch}) : Delete{selector};
}

std::vector<std::string_view>& IdsOf(Operation& operation) {
  auto* update = std::get_if<UpdatePayload>(&operation);
  return update != nullptr ? update->selector.ids : std::get<Delete>(operation).selector.ids;
}

}  // namespace

std::string EncodeRecord(uint64_t floor, std::string_view request_id,
                         std::span<const Operation> operations) {
  std::string out;
  AppendNumber(out, kRecordFormat);
  AppendNumber(out, floor);
  AppendText(out, request_id);
  for (const Operation& operation : operations) {
    if (const auto* upsert = std::get_if<Upsert>(&operation)) {
      AppendNumber(out, OperationKind::kUpsert);
      AppendUpsert(out, *upsert);
      continue;
    }
    const auto* update = std::get_if<UpdatePayload>(&operation);
    AppendNumber(out, update != nullptr ? OperationKind::kUpdatePayload : OperationKind::kDelete);
    AppendSelector(out, *SelectorOf(operation));
    if (update != nullptr) AppendText(out, update->patch);
  }
  return out;
}

std::string NewRequestId() { return Hex(RandomNumber()) + Hex(RandomNumber()); }

absl::StatusOr<Record> DecodeRecord(std::string_view bytes) {
  ByteReader reader(bytes);
  SIXHOP_RETURN_IF_ERROR(CheckFormat(reader.Read<uint8_t>(), kRecordFormat));
  Record record = {.floor = reader.Read<uint64_t>()};
  reader.ReadText();
  if (reader.valid()) {
    const XXH128_hash_t hash =
        XXH3_128bits(bytes.data() + kHeaderBytes, bytes.size() - kHeaderBytes);
    record.request = {hash.low64, hash.high64};
  }
  while (reader.more()) {
    const auto kind = OperationKind{reader.Read<char>()};
    if (kind == OperationKind::kUpsert) {
      record.operations.emplace_back(ReadUpsert(reader, record.vectors.emplace_back()));
    } else if (kind == OperationKind::kUpdatePayload) {
      record.operations.emplace_back(UpdatePayload{ReadSelector(reader), reader.ReadText()});
    } else {
      reader.Require(kind == OperationKind::kDelete);
      record.operations.emplace_back(Delete{ReadSelector(reader)});
    }
  }
  return reader.Finish("record of the log", std::move(record));
}

uint32_t ShardOf(std::string_view id, uint32_t shards) {
  return XXH3_64bits(id.data(), id.size()) % shards;
}

std::vector<std::vector<Operation>> SplitByShard(std::span<const Operation> operations,
                                                 uint32_t shards) {
  std::vector<std::vector<Operation>> parts(shards);
  const auto reach = [&](uint32_t shard) -> std::vector<Operation>& {
    if (parts[shard].empty()) {
      std::ranges::transform(operations, std::back_inserter(parts[shard]), Emptied);
    }
    return parts[shard];
  };
  for (size_t i = 0; i < operations.size(); ++i) {
    if (const auto* upsert = std::get_if<Upsert>(&operations[i])) {
      for (uint32_t row = 0; row < upsert->points.size(); ++row) {
        auto& part = std::get<Upsert>(reach(ShardOf(upsert->points[row].id, shards))[i]);
        part.points.push_back(upsert->points[row]);
        part.rows.push_back(row);
      }
      continue;
    }
    const Selector& selector = *SelectorOf(operations[i]);
    for (const std::string_view id : selector.ids)
      IdsOf(reach(ShardOf(id, shards))[i]).push_back(id);
    if (!selector.all && selector.filter.empty()) continue;
    for (uint32_t shard = 0; shard < shards; ++shard) reach(shard);
  }
  return parts;
}

bool NeedsAtomicity(std::span<const Operation> operations) {
  if (operations.size() != 1) return !operations.empty();
  const auto* upsert = std::get_if<Upsert>(&operations.front());
  return upsert != nullptr &&
         (upsert->mode == UpsertMode::kInsertOnly || upsert->mode == UpsertMode::kUpdateOnly);
}

bool Grows(std::span<const Operation> operations) {
  return !std::ranges::all_of(
      operations, [](const Operation& each) { return std::holds_alternative<Delete>(each); });
}

}  // namespace sixhop::cluster
