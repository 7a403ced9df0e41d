#include "core/model/point_table.h"

namespace sixhop {

void PointTable::Put(Slot slot, std::string_view id, uint64_t version) {
  Entry& entry = *entries_[slot];
  auto& by_slot = long_ids_->by_slot;
  if (entry.size > kInlineIdBytes) {
    long_ids_->bytes -= entry.size;
    by_slot[slot].reset();
  }
  entry.version = version;
  entry.size = id.size();
  char* text = entry.id;
  if (id.size() > kInlineIdBytes) {
    if (slot >= by_slot.size()) by_slot.resize(slot + 1);
    by_slot[slot] = std::make_unique<char[]>(id.size());
    long_ids_->bytes += id.size();
    text = by_slot[slot].get();
    std::memcpy(entry.id, static_cast<const void*>(&text), sizeof(text));
  }
  id.copy(text, id.size());
}

}  // namespace sixhop
