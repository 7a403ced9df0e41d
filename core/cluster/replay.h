#pragma once

#include <span>
#include <vector>

#include "core/cluster/receipts.h"
#include "core/engine/collection.h"

namespace sixhop::cluster {

// Applies the first of the records, and as many more as can share its sync, and returns their
// receipts for the caller to add. They follow the mark of `receipts`. What it does depends on the
// log alone.
//
// It applies nothing that grows while `room` is an error. After any error, call Settle.
absl::StatusOr<std::vector<Receipt>> Replay(const Collection& collection, const Receipts& receipts,
                                            std::span<const LogRecord> records,
                                            const absl::Status& room,
                                            const Cancellation& cancellation);

// Waits for the collection to load, finds out what became of a failed commit, and reads the
// receipts.
absl::StatusOr<Receipts> Settle(const Collection& collection, const Cancellation& cancellation);

std::shared_ptr<const ShardSnapshot> StoredRows(const Collection& collection);

}  // namespace sixhop::cluster
