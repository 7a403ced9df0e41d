#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>
#include <string_view>

#include "core/base/rows.h"
#include "core/model/slot.h"

namespace sixhop {

// The id and the row version of each slot. Copies share the rows, under the rules of Rows: one
// handle writes, and only to slots that no reader can hold.
class PointTable {
 public:
  size_t size() const { return entries_.size(); }
  absl::Status Grow(size_t size) { return entries_.Grow(size); }
  // Only the writing handle may ask.
  size_t memory_bytes() const { return entries_.bytes() + long_ids_->bytes; }

  void Put(Slot slot, std::string_view id, uint64_t version);

  std::string_view id(Slot slot) const {
    const Entry& entry = *entries_[slot];
    return {entry.size <= kInlineIdBytes ? entry.id : LongId(entry), entry.size};
  }
  uint64_t version(Slot slot) const { return entries_[slot]->version; }
  void Prefetch(Slot slot) const { entries_.Prefetch(slot); }

 private:
  static constexpr size_t kInlineIdBytes = 22;

  struct Entry {
    uint64_t version;
    char id[kInlineIdBytes];  // The id, or the address of a longer one.
    uint16_t size;
  };

  // Owns the longer ids until the last handle has gone. Freeing them one by one would take longer
  // than all the rest of a shutdown.
  struct LongIds {
    std::pmr::unsynchronized_pool_resource pool;
    size_t bytes = 0;
  };

  static const char* LongId(const Entry& entry) {
    const char* address = nullptr;
    std::memcpy(static_cast<void*>(&address), entry.id, sizeof(address));
    return address;
  }

  Rows<Entry> entries_;
  std::shared_ptr<LongIds> long_ids_ = std::make_shared<LongIds>();
};

}  // namespace sixhop
