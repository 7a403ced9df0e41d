#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "core/base/status.h"
#include "storage/database.h"

namespace sixhop::storage {

// The entries whose keys begin with a prefix, as of `snapshot` or else of the cursor's making.
// `range` bounds what follows the prefix.
class Cursor {
 public:
  using Visitor = absl::FunctionRef<absl::Status(std::string_view key, std::string_view value)>;

  Cursor(std::shared_ptr<const Database> database, Family family, std::string_view prefix,
         const rocksdb::Snapshot* snapshot = nullptr, IdBounds range = {});
  Cursor(Cursor&&) noexcept;
  ~Cursor();

  // Goes in order of key, and passes keys without the prefix. A visitor's error ends it.
  absl::Status Visit(Visitor visit);

  // In place of Visit: moves to the first entry or the next, and returns false past the last.
  absl::StatusOr<bool> Next();
  std::string_view key() const;
  std::string_view value() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace sixhop::storage
