#pragma once

#include <filesystem>

#include "core/base/status.h"

namespace sixhop::storage {

// RocksDB takes a record that runs past the end of a log for one that a crash cut short, and drops
// it with all that follows. DATA_LOSS if the record is whole, and it is its length that is wrong.
absl::Status CheckLogTail(const std::filesystem::path& log);

}  // namespace sixhop::storage
