#include "core/engine/field_build.h"

#include <algorithm>
#include <utility>

#include "core/engine/selection.h"

namespace sixhop {
namespace {

// How much is indexed in one hold of the index lock.
constexpr size_t kFillBatchPayloads = 128;
constexpr size_t kFillBatchBytes = size_t{128} << 10;
// Leads each field's chunk, which may not be empty.
constexpr char kFieldListVersion = 1;

absl::Status Fill(const ShardContext& context, const Reading& reading,
                  std::span<const Slot> ordered) {
  std::vector<std::pair<Slot, std::string>> batch;
  size_t bytes = 0;
  const auto flush = [&] {
    const std::lock_guard lock(context.memory.index_mutex);
    for (const auto& [slot, payload] : batch) context.memory.contents().fields.Fill(slot, payload);
    batch.clear();
    bytes = 0;
  };
  SIXHOP_RETURN_IF_ERROR(ScanPayloads(reading, ordered, [&](Slot slot, std::string_view payload) {
    if (!payload.empty()) batch.emplace_back(slot, payload);
    bytes += payload.size();
    if (batch.size() == kFillBatchPayloads || bytes >= kFillBatchBytes) flush();
    return context.stopping.Check();
  }));
  flush();
  return absl::OkStatus();
}

absl::Status Remember(const ShardContext& context, std::span<const std::string> fields) {
  size_t next = 0;
  return context.store.WriteCache(context.record.shard, Cache::kIndexedFields, [&] {
    return next < fields.size() ? kFieldListVersion + fields[next++] : std::string();
  });
}

}  // namespace

absl::Status BuildFieldIndexes(const ShardContext& context, std::vector<std::string> fields) {
  std::unique_lock lock(context.memory.index_mutex);
  FieldIndexes& indexes = context.memory.contents().fields;
  const std::vector<std::string> ready = indexes.fields();
  std::erase_if(fields,
                [&](const auto& field) { return std::ranges::binary_search(ready, field); });
  if (fields.empty()) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(const Reading reading, context.memory.Read(/*with_payloads=*/true));
  const std::vector<Slot> ordered = context.memory.contents().ids.Ordered(*reading.view->live);
  indexes.Begin(fields);
  lock.unlock();

  context.Announce(UpkeepStep::kIndexField);
  absl::Status status = Fill(context, reading, ordered);

  lock.lock();
  if (!status.ok()) {
    indexes.Abandon();
    return status;
  }
  indexes.Finish();
  fields = indexes.fields();
  lock.unlock();
  return fields == RememberedFields(context) ? absl::OkStatus() : Remember(context, fields);
}

std::vector<std::string> RememberedFields(const ShardContext& context) {
  std::vector<std::string> fields;
  // Without the list, each index is built when a filter next names its field.
  context.store
      .ReadCache(context.record.shard, Cache::kIndexedFields,
                 [&](std::string_view chunk) {
                   if (chunk.starts_with(kFieldListVersion)) fields.emplace_back(chunk.substr(1));
                   return absl::OkStatus();
                 })
      .IgnoreError();
  return fields;
}

}  // namespace sixhop
