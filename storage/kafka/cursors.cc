#include "storage/kafka/cursors.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"

namespace sixhop::kafka {
namespace {

constexpr size_t kMaxReturnedBytes = size_t{16} << 20;
constexpr std::chrono::seconds kLookupTimeout{3};
// How soon a waiting cursor sees that its consumer is retired.
constexpr std::chrono::milliseconds kRetirementInterval{100};

}  // namespace

class Cursors::Cursor final : public LogCursor {
 public:
  Cursor(Cursors& owner, std::shared_ptr<Client> consumer, LogPartition partition, uint64_t offset)
      : owner_(owner),
        consumer_(std::move(consumer)),
        partition_(std::move(partition)),
        topic_(consumer_->Topic(partition_.topic)),
        fetched_(rd_kafka_queue_get_partition(consumer_->handle(), partition_.topic.c_str(),
                                              partition_.index)),
        queue_(rd_kafka_queue_new(consumer_->handle())),
        next_(offset) {
    SIXHOP_CHECK(fetched_ != nullptr);
    rd_kafka_queue_forward(fetched_.get(), queue_.get());
    // It fails only for a negative number, or in a consumer group.
    SIXHOP_CHECK(!rd_kafka_consume_start(topic_.get(), partition_.index,
                                         std::min<uint64_t>(offset, INT64_MAX)));
  }

  ~Cursor() override {
    rd_kafka_consume_stop(topic_.get(), partition_.index);
    // A fetch may still be under way. Left in the partition's queue, its records would keep the
    // partition alive once the topic is deleted, and the consumer could never be closed.
    const Owned<rd_kafka_queue_t> discard(rd_kafka_queue_get_background(consumer_->handle()));
    rd_kafka_queue_forward(fetched_.get(), discard.get());
    const std::lock_guard lock(owner_.mutex_);
    owner_.followed_.erase({partition_.topic, partition_.index});
  }

  absl::StatusOr<std::span<const LogRecord>> Next(std::chrono::milliseconds wait) override {
    records_.clear();
    events_.clear();
    const Clock::time_point deadline = Clock::now() + wait;
    size_t bytes = 0;
    while (status_.ok() && bytes < kMaxReturnedBytes && !consumer_->retired()) {
      const int wait_ms = records_.empty() ? MillisecondsUntil(deadline) : 0;
      Owned<rd_kafka_event_t> event(
          rd_kafka_queue_poll(queue_.get(), std::min<int>(wait_ms, kRetirementInterval.count())));
      if (event) {
        bytes += Take(std::move(event));
      } else if (wait_ms <= kRetirementInterval.count()) {
        break;
      }
    }
    // After the records were taken, so that none of them came over a later connection.
    if (consumer_->retired()) {
      return absl::UnavailableError("the connection to Kafka has been made again");
    }
    if (records_.empty() && !status_.ok()) return status_;
    if (bytes >= kPrefetchBytes || records_.size() >= kPrefetchRecords) WakeFetcher();
    return records_;
  }

 private:
  // Adds the event's record and returns its size, or sets status_.
  size_t Take(Owned<rd_kafka_event_t> event) {
    if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_FETCH) {
      status_ = Explain(rd_kafka_event_error(event.get()));
      return 0;
    }
    const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get());
    if (static_cast<uint64_t>(message->offset) != next_) {
      status_ = absl::OutOfRangeError(
          absl::StrCat(Name(), " skips from offset ", next_, " to ", message->offset));
      return 0;
    }
    records_.push_back({next_++, {static_cast<const char*>(message->payload), message->len}});
    events_.push_back(std::move(event));
    return message->len;
  }

  // An error may be left from an earlier cursor, or come from a broker that lags. So the verdicts
  // that give up on a log rest on a fresh look at it.
  absl::Status Explain(rd_kafka_resp_err_t error) const {
    const Clock::time_point deadline = Clock::now() + kLookupTimeout;
    const absl::StatusOr<uint64_t> start = owner_.offsets_.Start(partition_, deadline);
    if (absl::IsNotFound(start.status())) consumer_->NoteMissing(partition_.topic);
    SIXHOP_RETURN_IF_ERROR(start.status());
    SIXHOP_ASSIGN_OR_RETURN(const uint64_t end, owner_.offsets_.End(partition_, deadline));
    if (next_ < *start || next_ > end) {
      return absl::OutOfRangeError(absl::StrCat(Name(), " starts at offset ", *start,
                                                " and ends at ", end, ", and lacks ", next_));
    }
    const std::string message = absl::StrCat(Name(), ": ", rd_kafka_err2str(error));
    owner_.trouble_.Warn(message);
    return absl::UnavailableError(message);
  }

  // Once its queues are full, librdkafka's thread for a broker sleeps for a second, however soon
  // they are emptied. Any request to that broker wakes it, and the reply is of no use.
  void WakeFetcher() const {
    const Owned<rd_kafka_topic_partition_list_t> list(rd_kafka_topic_partition_list_new(1));
    rd_kafka_topic_partition_list_add(list.get(), partition_.topic.c_str(), partition_.index)
        ->offset = RD_KAFKA_OFFSET_END;
    rd_kafka_offsets_for_times(consumer_->handle(), list.get(), 0);
  }

  std::string Name() const {
    return absl::StrCat("partition ", partition_.index, " of Kafka topic ", partition_.topic);
  }

  Cursors& owner_;
  const std::shared_ptr<Client> consumer_;
  const LogPartition partition_;
  const Owned<rd_kafka_topic_t> topic_;
  const Owned<rd_kafka_queue_t> fetched_;  // The partition's own, which outlives the cursor.
  const Owned<rd_kafka_queue_t> queue_;
  uint64_t next_;
  absl::Status status_;
  std::vector<Owned<rd_kafka_event_t>> events_;  // They own the bytes of records_.
  std::vector<LogRecord> records_;
};

absl::StatusOr<std::unique_ptr<LogCursor>> Cursors::Follow(const LogPartition& partition,
                                                           uint64_t offset) {
  // A missing topic would spend the consumer that all cursors share.
  SIXHOP_RETURN_IF_ERROR(offsets_.Start(partition, Clock::now() + kLookupTimeout).status());
  SIXHOP_ASSIGN_OR_RETURN(std::shared_ptr<Client> consumer, clients_.Get(Role::kConsumer));
  {
    const std::lock_guard lock(mutex_);
    if (!followed_.emplace(partition.topic, partition.index).second) {
      return absl::FailedPreconditionError("the partition has a cursor");
    }
  }
  return std::make_unique<Cursor>(*this, std::move(consumer), partition, offset);
}

}  // namespace sixhop::kafka
