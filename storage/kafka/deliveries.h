#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "core/model/log.h"
#include "storage/kafka/client.h"

namespace sixhop::kafka {

// Produces records, and hands each delivery report to the call that waits for it. Thread-safe.
class Deliveries {
 public:
  explicit Deliveries(const Trouble& trouble) : trouble_(trouble) {}

  // As Log::Append, but NOT_FOUND is only what `producer` believes.
  std::vector<absl::StatusOr<uint64_t>> Append(Client& producer, std::span<const LogEntry> entries,
                                               const Cancellation& cancellation);

  void OnDelivery(const rd_kafka_message_t& message);

 private:
  struct Call {
    std::vector<absl::StatusOr<uint64_t>> results;
    size_t undelivered = 0;
    std::condition_variable delivered;
  };
  struct Waiter {
    Call* call;
    size_t entry;
  };

  // OK if a delivery report with the ticket will follow.
  absl::Status Produce(Client& producer, const LogEntry& entry, uintptr_t ticket,
                       const Cancellation& patience) const;
  void Settle(uintptr_t ticket, absl::StatusOr<uint64_t> result);  // Needs mutex_.

  const Trouble& trouble_;

  std::mutex mutex_;
  // A record carries a ticket and not a pointer, since its call may give up before its report.
  std::unordered_map<uintptr_t, Waiter> waiters_;
  uintptr_t next_ticket_ = 0;
};

}  // namespace sixhop::kafka
