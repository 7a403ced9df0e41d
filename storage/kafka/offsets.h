#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "storage/kafka/admin.h"

namespace sixhop::kafka {

// Asks where partitions start and end. Thread-safe.
class Offsets {
 public:
  Offsets(Clients& clients, Admin& admin, Trouble& trouble)
      : clients_(clients), admin_(admin), trouble_(trouble) {}

  // Calls that ask the same share requests, but each is answered by one sent after it began.
  absl::StatusOr<std::vector<uint64_t>> Ends(const std::string& topic, uint32_t partitions,
                                             Clock::time_point deadline);
  absl::StatusOr<uint64_t> Start(const LogPartition& partition, Clock::time_point deadline);
  absl::StatusOr<uint64_t> End(const LogPartition& partition, Clock::time_point deadline);

 private:
  struct Question {
    const std::string& topic;
    uint32_t first;
    uint32_t count;
    int64_t which;  // RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END.
  };

  // The callers of Ends for one topic.
  struct Line {
    size_t callers = 0;
    bool asking = false;
    uint64_t asked = 0;     // Requests begun.
    uint64_t answered = 0;  // The request that gave `ends`.
    std::vector<uint64_t> ends;
    std::condition_variable changed;
  };

  absl::StatusOr<std::vector<uint64_t>> Ask(const Question& question, Clock::time_point deadline);
  absl::StatusOr<std::vector<uint64_t>> AskOnce(const Client& client, const Question& question,
                                                Clock::time_point deadline) const;

  Clients& clients_;
  Admin& admin_;
  Trouble& trouble_;

  std::mutex mutex_;
  std::map<std::pair<std::string, uint32_t>, Line> lines_;
};

}  // namespace sixhop::kafka
