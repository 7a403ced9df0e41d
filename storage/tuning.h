// RocksDB's settings. None of them is part of the stored format, except the families' names.
#pragma once

#include <cstddef>
#include <vector>

namespace rocksdb {
struct ColumnFamilyDescriptor;
struct DBOptions;
}  // namespace rocksdb

namespace sixhop::storage {

inline constexpr size_t kKiB = 1024;
inline constexpr size_t kMiB = 1024 * kKiB;

rocksdb::DBOptions TunedDatabase();
// In the order of Family.
std::vector<rocksdb::ColumnFamilyDescriptor> TunedFamilies();

// The most that the memtables and the block cache hold.
size_t MaxBufferBytes();

}  // namespace sixhop::storage
