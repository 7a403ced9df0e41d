#pragma once

#include <string>

#include "bench/driver/timing.h"

namespace sixhop::bench {

// The yardstick for imports: writes each vector under its row number into a new RocksDB, in synced
// batches of `batch_points`, without compression. Returns the seconds until the last sync.
double WriteRawRocksDb(const std::string& folder, const Matrix& vectors, size_t batch_points);

std::string RocksDbVersion();

}  // namespace sixhop::bench
