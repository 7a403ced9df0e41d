#include "storage/kafka/offsets.h"

#include <algorithm>
#include <span>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace sixhop::kafka {
namespace {

// A request to a leader that has died waits for its return, so the next leader is looked up.
constexpr std::chrono::seconds kAttemptTimeout{1};
constexpr std::chrono::milliseconds kFirstPause{1};
constexpr std::chrono::milliseconds kLongestPause{50};

// How long after its limit a wait has ended. This process stood still for that time, so it does not
// count against Kafka. Or a node that had been paused would take Kafka to be down, and serve what
// it has to reads without a token.
Clock::duration Overrun(Clock::time_point limit) {
  return std::max(Clock::now() - limit, Clock::duration());
}

Clock::time_point AttemptLimit(Clock::time_point deadline) {
  return std::min(deadline, Clock::now() + kAttemptTimeout);
}

}  // namespace

absl::StatusOr<std::vector<uint64_t>> Offsets::Ends(const std::string& topic, uint32_t partitions,
                                                    Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  const auto place = lines_.try_emplace({topic, partitions}).first;
  Line& line = place->second;
  ++line.callers;
  const absl::Cleanup leave = [&] {
    if (--line.callers == 0) lines_.erase(place);
  };
  const uint64_t needed = line.asked + 1;
  while (line.answered < needed && line.asking) {
    if (Clock::now() >= deadline) return trouble_.ToStatus(RD_KAFKA_RESP_ERR__TIMED_OUT, topic);
    const Clock::time_point limit = AttemptLimit(deadline);
    line.changed.wait_until(lock, limit);
    deadline += Overrun(limit);
  }
  if (line.answered >= needed) return line.ends;

  line.asking = true;
  ++line.asked;
  lock.unlock();
  auto ends = Ask({topic, 0, partitions, RD_KAFKA_OFFSET_END}, deadline);
  lock.lock();
  line.asking = false;
  if (ends.ok()) {
    line.answered = line.asked;
    line.ends = *ends;
  }
  line.changed.notify_all();
  return ends;
}

absl::StatusOr<uint64_t> Offsets::Start(const LogPartition& partition, Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(
      const auto starts,
      Ask({partition.topic, partition.index, 1, RD_KAFKA_OFFSET_BEGINNING}, deadline));
  return starts[0];
}

absl::StatusOr<uint64_t> Offsets::End(const LogPartition& partition, Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(
      const auto ends, Ask({partition.topic, partition.index, 1, RD_KAFKA_OFFSET_END}, deadline));
  return ends[0];
}

absl::StatusOr<std::vector<uint64_t>> Offsets::Ask(const Question& question,
                                                   Clock::time_point deadline) {
  const std::string& topic = question.topic;
  bool failed = false;
  for (auto pause = kFirstPause;; pause = std::min(2 * pause, kLongestPause)) {
    SIXHOP_ASSIGN_OR_RETURN(const auto client, clients_.Connected(Role::kOffsets, deadline));
    const Clock::time_point limit = AttemptLimit(deadline);
    absl::Status status;
    if (failed || !client->Knows(topic)) {
      const absl::StatusOr<TopicShape> shape = admin_.Find(*client, topic, limit);
      status = shape.status();
      if (!status.ok() && !absl::IsUnavailable(status)) return status;
      if (status.ok() && shape->partitions < question.first + question.count) {
        return absl::NotFoundError(
            absl::StrCat("Kafka topic ", topic, " has only ", shape->partitions, " partitions"));
      }
    }
    if (status.ok()) {
      auto offsets = AskOnce(*client, question, limit);
      if (offsets.ok()) return offsets;
      status = offsets.status();
    }
    deadline += Overrun(limit);
    if (Clock::now() + pause >= deadline) {
      // Only Find can tell that a topic is gone.
      return absl::IsNotFound(status) ? trouble_.ToStatus(RD_KAFKA_RESP_ERR__TIMED_OUT, topic)
                                      : status;
    }
    if (std::exchange(failed, true)) std::this_thread::sleep_for(pause);
  }
}

absl::StatusOr<std::vector<uint64_t>> Offsets::AskOnce(const Client& client,
                                                       const Question& question,
                                                       Clock::time_point deadline) const {
  const auto& [topic, first, count, which] = question;
  const Owned<rd_kafka_topic_partition_list_t> list(rd_kafka_topic_partition_list_new(count));
  for (uint32_t i = 0; i < count; ++i) {
    rd_kafka_topic_partition_list_add(list.get(), topic.c_str(), first + i)->offset = which;
  }
  // The protocol takes the two logical offsets in place of a time.
  SIXHOP_RETURN_IF_ERROR(trouble_.ToStatus(
      rd_kafka_offsets_for_times(client.handle(), list.get(), MillisecondsUntil(deadline)), topic));
  std::vector<uint64_t> offsets;
  offsets.reserve(count);
  for (const rd_kafka_topic_partition_t& answer : std::span(list->elems, count)) {
    SIXHOP_RETURN_IF_ERROR(trouble_.ToStatus(answer.err, topic));
    if (answer.offset < 0) return trouble_.ToStatus(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, topic);
    offsets.push_back(answer.offset);
  }
  return offsets;
}

}  // namespace sixhop::kafka
