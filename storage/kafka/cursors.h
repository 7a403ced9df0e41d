#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "core/model/log.h"
#include "storage/kafka/offsets.h"

namespace sixhop::kafka {

// Opens cursors, which share one consumer and have a queue each. Thread-safe.
class Cursors {
 public:
  Cursors(Clients& clients, Offsets& offsets, Trouble& trouble)
      : clients_(clients), offsets_(offsets), trouble_(trouble) {}

  // FAILED_PRECONDITION if the partition has a cursor.
  absl::StatusOr<std::unique_ptr<LogCursor>> Follow(const LogPartition& partition, uint64_t offset);

 private:
  class Cursor;

  Clients& clients_;
  Offsets& offsets_;
  Trouble& trouble_;

  std::mutex mutex_;
  std::set<std::pair<std::string, uint32_t>> followed_;
};

}  // namespace sixhop::kafka
