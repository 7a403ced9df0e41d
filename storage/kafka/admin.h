#pragma once

#include <atomic>
#include <cstdint>
#include <string>

#include "core/model/log.h"
#include "storage/kafka/clients.h"

namespace sixhop::kafka {

// Creates, checks, trims and deletes topics, as core/model/log.h describes. Here and in the rest of
// this folder, a topic has its full name. Thread-safe.
class Admin {
 public:
  Admin(Clients& clients, Trouble& trouble) : clients_(clients), trouble_(trouble) {}

  // Returns when Kafka's controller has the topic, which its brokers learn a moment later.
  absl::Status Create(const std::string& topic, uint32_t partitions, Clock::time_point deadline);
  absl::Status Check(const std::string& topic, Clock::time_point deadline);
  absl::Status Delete(const std::string& topic, Clock::time_point deadline);
  absl::Status Trim(const LogPartition& partition, uint64_t offset, Clock::time_point deadline);

  // Describes a topic that exists. A broker can lag, so NOT_FOUND is the controller's word, and
  // UNAVAILABLE means that the two disagree.
  absl::StatusOr<TopicShape> Find(Client& client, const std::string& topic,
                                  Clock::time_point deadline);

 private:
  Clients& clients_;
  Trouble& trouble_;
  std::atomic<size_t> most_replicas_ = 0;  // Of any topic that Find has seen.
};

}  // namespace sixhop::kafka
