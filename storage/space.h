// How much disk and memory a database takes, and how much disk it must leave free.
#pragma once

#include <cstdint>

#include "core/base/status.h"
#include "core/model/store.h"
#include "storage/database.h"

namespace sixhop::storage {

// As Store::CheckRoom.
absl::Status CheckRoom(const Database& database, uint64_t bytes);

// What cannot be measured counts as zero.
StoreUsage MeasureUsage(const Database& database);

}  // namespace sixhop::storage
