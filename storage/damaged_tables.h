// One table that is missing, or whose index is damaged, keeps the whole database from opening.
// These find it and give it up. The caller holds the folder's lock.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/base/status.h"
#include "storage/database.h"

namespace rocksdb {
struct DBOptions;
}  // namespace rocksdb

namespace sixhop::storage {

// The number in the file name of the table that a failed opening blames, if any.
std::optional<std::string> BlamedTable(const absl::Status& error);

// OK if these families open, and the table belongs to none of them. The first is kMeta.
absl::Status CheckFamiliesSpared(const rocksdb::DBOptions& options, const std::string& path,
                                 std::span<const Family> families, const std::string& number);

// Takes the table out of RocksDB's manifest. The next opening deletes its file.
absl::Status ForgetTable(const rocksdb::DBOptions& options, const std::string& path,
                         const std::string& number);

}  // namespace sixhop::storage
