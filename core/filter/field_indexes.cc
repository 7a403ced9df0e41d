#include "core/filter/field_indexes.h"

#include <algorithm>
#include <atomic>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "core/filter/evaluate.h"
#include "core/filter/field_values.h"
#include "core/filter/tree.h"
#include "core/filter/value_index.h"

namespace sixhop {
namespace {

// Time is counted in uses: one for each filter that is looked up. An index gives way to another
// only after going unused for the *patience*, which grows with every index dropped. So a workload
// that does not fit settles on some of its fields, and its rebuilds die out.
constexpr uint64_t kFirstPatienceUses = 2 * kMaxIndexedFields;
// A field that did not fit is tried again after this many times the patience.
constexpr uint64_t kRefusalPatiences = 16;
constexpr size_t kMaxRefusedFields = 256;

struct Field {
  Field(std::string name, uint64_t now) : name(std::move(name)), last_use(now) {}

  std::string name;
  ValueIndex index;
  bool ready = false;
  // While building: the slots whose payload the index has, and that Fill must leave alone.
  Bitset settled;
  std::atomic<uint64_t> last_use;
};

}  // namespace

struct FieldIndexes::Parts {
  auto LowerBound(std::string_view name) const {
    return std::ranges::partition_point(fields, [&](const auto& f) { return f->name < name; });
  }
  Field* Find(std::string_view name) const {
    const auto field = LowerBound(name);
    return field != fields.end() && (*field)->name == name ? field->get() : nullptr;
  }

  bool IsIdle(const Field& field) const { return field.last_use + patience <= now; }

  bool MayBuild(const std::string& name) const {
    if (name.size() > kMaxIndexedNameBytes) return false;
    if (const auto refusal = retry_times.find(name); refusal != retry_times.end()) {
      return refusal->second <= now;
    }
    return retry_times.size() < kMaxRefusedFields ||
           std::ranges::any_of(retry_times, [&](const auto& entry) { return entry.second <= now; });
  }

  template <class Predicate>
  void RemoveIf(Predicate predicate) {
    std::erase_if(fields, [&](const auto& field) { return predicate(*field); });
    RemakePaths();
  }
  void RemakePaths() {
    std::vector<std::string> names;
    names.reserve(fields.size());
    for (const auto& field : fields) names.push_back(field->name);
    paths = FieldPaths(names);
  }
  void Drop(const Field& victim) {
    patience += patience / kMaxIndexedFields;
    RemoveIf([&](const Field& field) { return &field == &victim; });
  }

  // Drops the index that has gone unused longest, if it is idle.
  bool DropIdle() {
    const auto age = [](const auto& field) { return field->last_use.load(); };
    const Field& oldest = **std::ranges::min_element(fields, {}, age);
    if (!IsIdle(oldest)) return false;
    Drop(oldest);
    return true;
  }

  // Drops the largest index, a building one before any that serves, and keeps its field out.
  void RefuseLargest() {
    const Field& largest = **std::ranges::max_element(fields, {}, [](const auto& field) {
      return std::pair(!field->ready, field->index.memory_bytes());
    });
    absl::erase_if(retry_times, [&](const auto& entry) { return entry.second <= now; });
    retry_times[largest.name] = now + kRefusalPatiences * patience;
    Drop(largest);
  }

  size_t memory_bytes() const {
    size_t bytes = 0;
    for (const auto& field : fields) {
      bytes += field->index.memory_bytes() + field->settled.words().size_bytes();
    }
    return bytes;
  }

  void Store(Slot slot, std::string_view payload, bool filling) {
    if (fields.empty()) return;
    slot_limit = std::max(slot_limit, size_t{slot} + 1);
    const FieldValues values(paths, payload);
    for (size_t i = 0; i < fields.size(); ++i) {
      Field& field = *fields[i];
      if (filling && (field.ready || field.settled.Contains(slot))) continue;
      if (!field.ready) {
        if (slot >= field.settled.size()) field.settled.Resize(slot_limit);
        field.settled.Set(slot);
      }
      field.index.Set(slot, values[i]);
    }
    while (memory_bytes() > kIndexBaseBytes + slot_limit * kIndexBytesPerSlot) {
      if (!DropIdle()) RefuseLargest();
    }
  }

  std::vector<std::unique_ptr<Field>> fields;  // Sorted by name.
  FieldPaths paths;                            // Of `fields`, in their order.
  size_t slot_limit = 0;
  std::atomic<uint64_t> now = 0;
  uint64_t patience = kFirstPatienceUses;
  absl::flat_hash_map<std::string, uint64_t> retry_times;
};

FieldIndexes::FieldIndexes() : parts_(std::make_unique<Parts>()) {}
FieldIndexes::FieldIndexes(FieldIndexes&&) noexcept = default;
FieldIndexes& FieldIndexes::operator=(FieldIndexes&&) noexcept = default;
FieldIndexes::~FieldIndexes() = default;

bool FieldIndexes::Covers(const Filter& filter) const {
  const uint64_t now = parts_->now.fetch_add(1, std::memory_order_relaxed) + 1;
  bool covered = filter.tree().longest_string_bytes <= kMaxIndexedStringBytes;
  for (const std::string& name : filter.fields()) {
    Field* field = parts_->Find(name);
    if (field != nullptr) field->last_use.store(now, std::memory_order_relaxed);
    covered = covered && field != nullptr && field->ready;
  }
  return covered;
}

Bitset FieldIndexes::Evaluate(const Filter& filter, const Bitset& live, const IdScan& ids) const {
  absl::InlinedVector<const ValueIndex*, 8> indexes;
  for (const std::string& name : filter.fields()) {
    const Field* field = parts_->Find(name);
    SIXHOP_CHECK(field != nullptr && field->ready);
    indexes.push_back(&field->index);
  }
  return EvaluateOnIndexes(filter.tree().root, indexes, live, ids);
}

std::vector<std::string> FieldIndexes::Missing(const Filter& filter) const {
  // An index helps only a filter that can have one for each of its fields.
  if (Covers(filter) || filter.tree().longest_string_bytes > kMaxIndexedStringBytes ||
      filter.fields().size() > kMaxIndexedFields) {
    return {};
  }
  std::vector<std::string> missing;
  for (const std::string& name : filter.fields()) {
    if (parts_->Find(name) != nullptr) continue;
    if (!parts_->MayBuild(name)) return {};
    missing.push_back(name);
  }
  const size_t in_use = std::ranges::count_if(
      parts_->fields, [&](const auto& field) { return !parts_->IsIdle(*field); });
  if (in_use + missing.size() > kMaxIndexedFields) return {};
  return missing;
}

void FieldIndexes::Begin(std::span<const std::string> fields) {
  Parts& parts = *parts_;
  for (const std::string& name : fields) {
    if (parts.Find(name) != nullptr || !parts.MayBuild(name)) continue;
    if (parts.fields.size() == kMaxIndexedFields && !parts.DropIdle()) break;
    parts.fields.insert(parts.LowerBound(name), std::make_unique<Field>(name, parts.now));
  }
  parts.RemakePaths();
}

void FieldIndexes::Fill(Slot slot, std::string_view payload) {
  if (!std::ranges::all_of(parts_->fields, &Field::ready)) {
    parts_->Store(slot, payload, /*filling=*/true);
  }
}

void FieldIndexes::Finish() {
  for (const auto& field : parts_->fields) {
    field->ready = true;
    field->settled = Bitset();
  }
}

void FieldIndexes::Abandon() {
  parts_->RemoveIf([](const Field& field) { return !field.ready; });
}

void FieldIndexes::Set(Slot slot, std::string_view payload) {
  parts_->Store(slot, payload, /*filling=*/false);
}

void FieldIndexes::Erase(Slot slot) { Set(slot, {}); }

FieldIndexes FieldIndexes::Renumbered(std::span<const Slot> new_slots) const {
  FieldIndexes renumbered;
  Parts& copy = *renumbered.parts_;
  for (const auto& field : parts_->fields) {
    SIXHOP_CHECK(field->ready);
    Field& twin = *copy.fields.emplace_back(std::make_unique<Field>(field->name, field->last_use));
    twin.index.CopyRenumbered(field->index, new_slots);
    twin.ready = true;
  }
  for (const Slot slot : new_slots) {
    if (slot != kNoSlot) copy.slot_limit = std::max(copy.slot_limit, size_t{slot} + 1);
  }
  copy.paths = parts_->paths;
  copy.now = parts_->now.load();
  copy.patience = parts_->patience;
  copy.retry_times = parts_->retry_times;
  return renumbered;
}

std::vector<std::string> FieldIndexes::Disagreeing(Slot slot, std::string_view payload) const {
  if (parts_->fields.empty()) return {};
  std::vector<std::string> names;
  const FieldValues values(parts_->paths, payload);
  for (size_t i = 0; i < parts_->fields.size(); ++i) {
    const Field& field = *parts_->fields[i];
    if (field.ready && !field.index.Holds(slot, values[i])) names.push_back(field.name);
  }
  return names;
}

void FieldIndexes::Prefetch(Slot slot) const {
  for (const auto& field : parts_->fields) field->index.Prefetch(slot);
}

bool FieldIndexes::IsSound(std::string_view field) const {
  const Field* found = parts_->Find(field);
  return found == nullptr || found->index.IsSound();
}

std::vector<std::string> FieldIndexes::fields() const {
  std::vector<std::string> names;
  for (const auto& field : parts_->fields) {
    if (field->ready) names.push_back(field->name);
  }
  return names;
}

size_t FieldIndexes::memory_bytes() const { return parts_->memory_bytes(); }

}  // namespace sixhop
