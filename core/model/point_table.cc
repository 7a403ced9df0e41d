#include "core/model/point_table.h"

namespace sixhop {

void PointTable::Put(Slot slot, std::string_view id, uint64_t version) {
  Entry& entry = *entries_[slot];
  if (entry.size > kInlineIdBytes) {
    long_ids_->bytes -= entry.size;
    long_ids_->pool.deallocate(const_cast<char*>(LongId(entry)), entry.size, 1);
  }
  entry.version = version;
  entry.size = id.size();
  char* text = entry.id;
  if (id.size() > kInlineIdBytes) {
    long_ids_->bytes += id.size();
    text = static_cast<char*>(long_ids_->pool.allocate(id.size(), 1));
    std::memcpy(entry.id, static_cast<const void*>(&text), sizeof(text));
  }
  id.copy(text, id.size());
}

}  // namespace sixhop
