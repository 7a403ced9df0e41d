#include "storage/cursor.h"

#include <rocksdb/db.h>

#include "storage/codec.h"

namespace sixhop::storage {

struct Cursor::Parts {
  std::shared_ptr<const Database> database;
  size_t prefix_bytes;
  std::string first;
  std::string end;
  rocksdb::Slice end_slice;
  std::unique_ptr<rocksdb::Iterator> iterator;
  bool begun = false;
};

Cursor::Cursor(std::shared_ptr<const Database> database, Family family, std::string_view prefix,
               const rocksdb::Snapshot* snapshot, IdBounds range)
    : parts_(new Parts{std::move(database), prefix.size(), std::string(prefix).append(range.first),
                       range.last.empty() ? codec::PrefixEnd(prefix)
                                          : std::string(prefix).append(range.last) + '\0'}) {
  parts_->end_slice = parts_->end;
  rocksdb::ReadOptions options;
  options.snapshot = snapshot;
  options.iterate_upper_bound = &parts_->end_slice;
  // A scan would push out the payloads that searches read.
  options.fill_cache = false;
  const Database& source = *parts_->database;
  parts_->iterator.reset(source.rocks().NewIterator(options, source.handle(family)));
}

Cursor::Cursor(Cursor&&) noexcept = default;
Cursor::~Cursor() = default;

absl::Status Cursor::Visit(Visitor visit) {
  while (true) {
    SIXHOP_ASSIGN_OR_RETURN(const bool found, Next());
    if (!found) return absl::OkStatus();
    SIXHOP_RETURN_IF_ERROR(visit(key(), value()));
  }
}

absl::StatusOr<bool> Cursor::Next() {
  rocksdb::Iterator& iterator = *parts_->iterator;
  if (std::exchange(parts_->begun, true)) {
    iterator.Next();
  } else {
    iterator.Seek(parts_->first);
  }
  if (iterator.Valid()) return true;
  SIXHOP_RETURN_IF_ERROR(FromRocks(iterator.status()));
  return false;
}

std::string_view Cursor::key() const {
  return parts_->iterator->key().ToStringView().substr(parts_->prefix_bytes);
}

std::string_view Cursor::value() const { return parts_->iterator->value().ToStringView(); }

}  // namespace sixhop::storage
