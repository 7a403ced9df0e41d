// RocksDB's settings. None of them is part of the stored format, except the families' names.
#pragma once

#include <vector>

namespace rocksdb {
struct ColumnFamilyDescriptor;
struct DBOptions;
}  // namespace rocksdb

namespace sixhop::storage {

rocksdb::DBOptions TunedDatabase();
// In the order of Family.
std::vector<rocksdb::ColumnFamilyDescriptor> TunedFamilies();

}  // namespace sixhop::storage
