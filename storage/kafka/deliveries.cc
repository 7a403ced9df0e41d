#include "storage/kafka/deliveries.h"

#include <thread>

#include "absl/strings/str_cat.h"

namespace sixhop::kafka {
namespace {

constexpr std::chrono::milliseconds kCancellationInterval{20};
constexpr std::chrono::seconds kRefreshTimeout{1};

}  // namespace

std::vector<absl::StatusOr<uint64_t>> Deliveries::Append(Client& producer,
                                                         std::span<const LogEntry> entries,
                                                         const Cancellation& cancellation) {
  const Clock::time_point deadline = Clock::now() + kAppendTimeout;
  const Cancellation patience([&] {
    return Clock::now() < deadline ? cancellation.Check()
                                   : trouble_.Unavailable("Kafka did not take the write in time");
  });
  Call call{.results = std::vector<absl::StatusOr<uint64_t>>(entries.size()),
            .undelivered = entries.size()};
  std::unique_lock lock(mutex_);
  const uintptr_t first = std::exchange(next_ticket_, next_ticket_ + entries.size());
  for (size_t i = 0; i < entries.size(); ++i) waiters_[first + i] = {&call, i};
  for (size_t i = 0; i < entries.size(); ++i) {
    lock.unlock();
    const absl::Status status = Produce(producer, entries[i], first + i, patience);
    lock.lock();
    if (!status.ok()) Settle(first + i, status);
  }
  while (!call.delivered.wait_for(lock, kCancellationInterval,
                                  [&] { return call.undelivered == 0; })) {
    lock.unlock();
    const absl::Status status = patience.Check();
    lock.lock();
    for (size_t i = 0; i < entries.size(); ++i) {
      const std::string& topic = entries[i].partition.topic;
      // librdkafka would let a record wait out its time for a topic that was deleted under it.
      if (producer.Misses(topic)) {
        Settle(first + i, trouble_.ToStatus(RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, topic));
      } else if (!status.ok()) {
        Settle(first + i, status);
      }
    }
  }
  return std::move(call.results);
}

absl::Status Deliveries::Produce(Client& producer, const LogEntry& entry, uintptr_t ticket,
                                 const Cancellation& patience) const {
  if (entry.bytes.size() > kMaxLogRecordBytes) {
    return absl::InvalidArgumentError(
        absl::StrCat("a write to a cluster is at most ", kMaxLogRecordBytes >> 20, " MiB"));
  }
  const std::string& topic = entry.partition.topic;
  const Owned<rd_kafka_topic_t> handle = producer.Topic(topic);
  // It may have been created since.
  if (producer.Misses(topic))
    producer.Describe(topic, Clock::now() + kRefreshTimeout).IgnoreError();
  while (true) {
    SIXHOP_RETURN_IF_ERROR(patience.Check());
    // A copy, because the record may outlive a call that is cancelled.
    if (rd_kafka_produce(handle.get(), entry.partition.index, RD_KAFKA_MSG_F_COPY,
                         const_cast<char*>(entry.bytes.data()), entry.bytes.size(), nullptr, 0,
                         // NOLINTNEXTLINE(performance-no-int-to-ptr)
                         reinterpret_cast<void*>(ticket)) == 0) {
      return absl::OkStatus();
    }
    const rd_kafka_resp_err_t error = rd_kafka_last_error();
    if (error != RD_KAFKA_RESP_ERR__QUEUE_FULL) return trouble_.ToStatus(error, topic);
    std::this_thread::sleep_for(kCancellationInterval);
  }
}

void Deliveries::OnDelivery(const rd_kafka_message_t& message) {
  absl::StatusOr<uint64_t> result = static_cast<uint64_t>(message.offset);
  if (message.err) {
    result = trouble_.ToStatus(message.err, rd_kafka_topic_name(message.rkt));
  } else if (message.offset < 0) {
    result = absl::UnavailableError("Kafka's reply to the write was lost");
  }
  const std::lock_guard lock(mutex_);
  Settle(reinterpret_cast<uintptr_t>(message._private), std::move(result));
}

void Deliveries::Settle(uintptr_t ticket, absl::StatusOr<uint64_t> result) {
  const auto waiter = waiters_.extract(ticket);
  if (waiter.empty()) return;
  Call& call = *waiter.mapped().call;
  call.results[waiter.mapped().entry] = std::move(result);
  if (--call.undelivered == 0) call.delivered.notify_one();
}

}  // namespace sixhop::kafka
