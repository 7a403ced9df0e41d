#include "core/engine/staging.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "core/base/invalid.h"
#include "core/model/limits.h"
#include "core/model/payload.h"
#include "core/model/validate.h"

namespace sixhop {
namespace {

constexpr size_t kPatchedPayloadsPerRead = 256;
// What a patched payload takes beside its text.
constexpr size_t kBytesPerPatch = 64;

template <class T>
void SortUnique(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

absl::StatusOr<std::optional<Filter>> Check(const Operation& operation, uint32_t dimension,
                                            Metric metric) {
  SIXHOP_RETURN_IF_ERROR(ValidateOperation(operation, dimension, metric));
  const Selector* selector = SelectorOf(operation);
  if (selector == nullptr) return std::nullopt;
  SIXHOP_ASSIGN_OR_RETURN(std::optional<Filter> filter, ParseFilter(selector->filter));
  if (filter && selector->all) {
    return Invalid("filter is set together with all; use one of them");
  }
  if (!filter && !selector->filter.empty() && !selector->all) {
    return Invalid("filter has no condition, so it matches every point; set all if you mean that");
  }
  return filter;
}

// In a write of several operations, says which of them failed.
absl::Status InOperation(const absl::Status& status, size_t index, size_t count) {
  return count > 1 && !status.ok() ? Annotate(status, absl::StrCat("operation ", index)) : status;
}

}  // namespace

absl::StatusOr<std::vector<std::optional<Filter>>> CheckWrite(std::span<const Operation> operations,
                                                              uint32_t dimension, Metric metric) {
  if (operations.size() > kMaxBatchOperations) {
    return Invalid("operations has ", operations.size(), " entries; use at most ",
                   kMaxBatchOperations);
  }
  std::vector<std::optional<Filter>> filters;
  for (size_t i = 0; i < operations.size(); ++i) {
    absl::StatusOr<std::optional<Filter>> filter = Check(operations[i], dimension, metric);
    SIXHOP_RETURN_IF_ERROR(InOperation(filter.status(), i, operations.size()));
    filters.push_back(*std::move(filter));
  }
  return filters;
}

absl::StatusOr<std::vector<uint64_t>> Staging::Add(const WriteRequest& request) {
  undo_.clear();
  first_entry_ = entries_.size();
  earlier_operations_ = operation_;
  patched_bytes_ = 0;
  const uint64_t version_before = last_version_;
  const size_t first_patched = patched_.size();
  std::vector<uint64_t> changed;
  for (size_t i = 0; i < request.operations.size(); ++i) {
    const absl::StatusOr<uint64_t> count =
        Resolve(request.operations[i], request.filters[i], request.cancellation);
    if (count.ok()) {
      changed.push_back(*count);
      continue;
    }
    for (const auto& [index, entry] : undo_ | std::views::reverse) {
      entries_[index] = entry;
      unindexed_.push_back(index);
    }
    for (; entries_.size() > first_entry_; entries_.pop_back()) index_of_.erase(entries_.back().id);
    patched_.resize(first_patched);
    last_version_ = version_before;
    return InOperation(count.status(), i, request.operations.size());
  }
  return changed;
}

absl::StatusOr<uint64_t> Staging::Resolve(const Operation& operation,
                                          const std::optional<Filter>& filter,
                                          const Cancellation& cancellation) {
  SIXHOP_RETURN_IF_ERROR(cancellation.Check());
  ++operation_;
  if (const auto* upsert = std::get_if<Upsert>(&operation)) return Store(*upsert);

  SIXHOP_ASSIGN_OR_RETURN(Selected selected, Select(*SelectorOf(operation), filter, cancellation));
  const uint64_t count = selected.staged.size() + selected.stored.size();
  if (const auto* update = std::get_if<UpdatePayload>(&operation)) {
    SIXHOP_RETURN_IF_ERROR(Patch(std::move(selected), update->patch, cancellation));
  } else {
    for (const size_t index : selected.staged) Edit(index).exists = false;
    for (const Slot slot : selected.stored) Stage(view_->points.id(slot), slot).exists = false;
  }
  return count;
}

absl::StatusOr<uint64_t> Staging::Store(const Upsert& upsert) {
  uint64_t count = 0;
  for (size_t i = 0; i < upsert.points.size(); ++i) {
    const PointInput& point = upsert.points[i];
    const size_t row = upsert.rows.empty() ? i : upsert.rows[i];
    const auto found = index_of_.find(point.id);
    const bool staged = found != index_of_.end();
    const Slot old_slot = staged ? kNoSlot : memory_.contents().ids.Find(point.id);
    // An id that this operation repeats has met the mode's condition already.
    if (!staged || entries_[found->second].operation != operation_) {
      const bool exists = staged ? entries_[found->second].exists : old_slot != kNoSlot;
      if (exists && upsert.mode == UpsertMode::kSkipExisting) continue;
      if (exists && upsert.mode == UpsertMode::kInsertOnly) {
        return absl::AlreadyExistsError(absl::StrCat("row ", row, ": id ", Quote(point.id),
                                                     " exists, and the mode is insert-only"));
      }
      if (!exists && upsert.mode == UpsertMode::kUpdateOnly) {
        return absl::NotFoundError(absl::StrCat("row ", row, ": id ", Quote(point.id),
                                                " does not exist, and the mode is update-only"));
      }
      ++count;
    }
    // A point that this very request has deleted can come back with its node.
    const bool has_row = staged ? entries_[found->second].exists ||
                                      entries_[found->second].operation > earlier_operations_
                                : old_slot != kNoSlot;
    Entry& entry = staged ? Edit(found->second) : Stage(point.id, old_slot);
    if (!has_row || !HasVector(entry, point.vector)) {
      entry.vector = point.vector;
      entry.version = ++last_version_;
    }
    entry.exists = true;
    entry.payload = point.payload;
  }
  return count;
}

bool Staging::HasVector(const Entry& entry, std::span<const float> vector) const {
  const Contents& contents = memory_.contents();
  thread_local std::vector<float> buffer;
  std::span<const float> own = entry.vector.value_or(std::span<const float>());
  if (!entry.vector && contents.searchable.Test(entry.old_slot)) {
    own = contents.vectors.original(entry.old_slot, buffer);
    if (!contents.vectors.status().ok()) return false;
  }
  return own.size() == vector.size() &&
         (own.empty() || std::memcmp(own.data(), vector.data(), own.size_bytes()) == 0);
}

absl::Status Staging::Patch(Selected selected, std::string_view patch,
                            const Cancellation& cancellation) {
  const auto apply = [&](Entry& entry, std::string_view payload) -> absl::Status {
    absl::StatusOr<std::string> patched = MergePatch(payload, patch);
    if (!patched.ok()) return Annotate(patched.status(), "id " + Quote(entry.id));
    patched_bytes_ += patched->size() + kBytesPerPatch;
    if (patched_bytes_ > kMaxPatchedBytes) {
      return Invalid("the patched payloads pass ", kMaxPatchedBytes,
                     " bytes; patch fewer points a call");
    }
    entry.payload = patched_.emplace_back(*std::move(patched));
    return absl::OkStatus();
  };
  for (const size_t index : selected.staged) {
    SIXHOP_RETURN_IF_ERROR(apply(Edit(index), entries_[index].payload));
  }

  SIXHOP_ASSIGN_OR_RETURN(const Reading reading, memory_.Read(/*with_payloads=*/true));
  // In the store's order, each block of it is read once.
  std::ranges::sort(selected.stored, {}, [&](Slot slot) { return view_->points.id(slot); });
  for (std::span<const Slot> rest = selected.stored; !rest.empty();) {
    SIXHOP_RETURN_IF_ERROR(cancellation.Check());
    const std::span<const Slot> slots = rest.first(std::min(rest.size(), kPatchedPayloadsPerRead));
    SIXHOP_ASSIGN_OR_RETURN(const std::vector<std::string> payloads, reading.Payloads(slots));
    for (size_t i = 0; i < slots.size(); ++i) {
      SIXHOP_RETURN_IF_ERROR(apply(Stage(view_->points.id(slots[i]), slots[i]), payloads[i]));
    }
    rest = rest.subspan(slots.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<Staging::Selected> Staging::Select(const Selector& selector,
                                                  const std::optional<Filter>& filter,
                                                  const Cancellation& cancellation) {
  Selected selected;
  if (!filter && !selector.all) {
    for (const std::string_view id : selector.ids) {
      if (const auto found = index_of_.find(id); found != index_of_.end()) {
        if (entries_[found->second].exists) selected.staged.push_back(found->second);
      } else if (const Slot slot = memory_.contents().ids.Find(id); slot != kNoSlot) {
        selected.stored.push_back(slot);
      }
    }
    SortUnique(selected.staged);
    SortUnique(selected.stored);
    return selected;
  }

  SIXHOP_ASSIGN_OR_RETURN(const Selection selection,
                          selecting_.Select(filter, /*with_payloads=*/false, cancellation));
  Bitset stored = selection.slots();
  Bitset existing(entries_.size());
  for (size_t index = 0; index < entries_.size(); ++index) {
    if (entries_[index].old_slot != kNoSlot) stored.Reset(entries_[index].old_slot);
    if (entries_[index].exists) existing.Set(index);
  }
  return Selected{(filter ? MatchStaged(*filter, existing) : existing).Members(), stored.Members()};
}

Bitset Staging::MatchStaged(const Filter& filter, const Bitset& existing) {
  if (entries_.empty()) return existing;
  for (const size_t index : std::exchange(unindexed_, {})) {
    if (existing.Contains(index)) staged_fields_.Set(index, entries_[index].payload);
  }
  if (const std::vector<std::string> missing = staged_fields_.Missing(filter); !missing.empty()) {
    staged_fields_.Begin(missing);
    existing.ForEach([&](uint32_t index) {
      if (!entries_[index].payload.empty()) staged_fields_.Fill(index, entries_[index].payload);
    });
    staged_fields_.Finish();
  }
  bool indexed = staged_fields_.Covers(filter);
  Bitset matches;
  // Staged ids are in no order, so a condition on them is left to the plain evaluator.
  const auto no_ids = [&](std::string_view, const auto&) { indexed = false; };
  if (indexed) matches = staged_fields_.Evaluate(filter, existing, no_ids);
  if (indexed) return matches;
  matches = existing;
  existing.ForEach([&](uint32_t index) {
    if (!filter.Matches(entries_[index].id, entries_[index].payload)) matches.Reset(index);
  });
  return matches;
}

Staging::Entry& Staging::Edit(size_t index) {
  if (index < first_entry_) undo_.emplace_back(index, entries_[index]);
  unindexed_.push_back(index);
  entries_[index].operation = operation_;
  return entries_[index];
}

Staging::Entry& Staging::Stage(std::string_view id, Slot old_slot) {
  unindexed_.push_back(entries_.size());
  index_of_.emplace(id, entries_.size());
  return entries_.emplace_back(
      Entry{.id = id, .old_slot = old_slot, .exists = true, .operation = operation_});
}

}  // namespace sixhop
