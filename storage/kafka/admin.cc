#include "storage/kafka/admin.h"

#include <algorithm>
#include <span>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

namespace sixhop::kafka {
namespace {

constexpr size_t kFullReplicas = 3;
// Kafka frees trimmed records a segment at a time.
constexpr size_t kSegmentBytes = size_t{128} << 20;

struct TopicRule {
  const char* name;
  std::string value;
  bool or_more = false;

  bool Allows(const std::string& actual) const {
    int64_t number = 0;
    return actual == value ||
           (or_more && absl::SimpleAtoi(actual, &number) && number > std::stoll(value));
  }
};

// What a topic needs in order to lose and refuse nothing.
std::vector<TopicRule> RulesFor(size_t replicas) {
  std::vector<TopicRule> rules = {
      {"cleanup.policy", "delete"},
      {"retention.ms", "-1"},
      {"retention.bytes", "-1"},
      {"unclean.leader.election.enable", "false"},
      {"max.message.bytes", absl::StrCat(kMaxBatchBytes), true},
      {"segment.bytes", absl::StrCat(kSegmentBytes), true},
      {"min.insync.replicas", replicas >= kFullReplicas ? "2" : "1", true},
  };
  // With three copies, an operator may choose to rely on them in place of the disk.
  if (replicas < kFullReplicas) rules.push_back({"flush.messages", "1"});
  return rules;
}

absl::Status YetToLearn(const std::string& topic) {
  return absl::UnavailableError("a Kafka broker has yet to learn of " + topic);
}

// One request of the admin API, about one topic.
class Request {
 public:
  Request(const Client& client, const Trouble& trouble, const std::string& topic,
          Clock::time_point deadline)
      : client_(client),
        trouble_(trouble),
        topic_(topic),
        options_(rd_kafka_AdminOptions_new(client.handle(), RD_KAFKA_ADMIN_OP_ANY)),
        queue_(rd_kafka_queue_new(client.handle())) {
    const int timeout_ms = std::max(1, MillisecondsUntil(deadline));
    rd_kafka_AdminOptions_set_request_timeout(options_.get(), timeout_ms, nullptr, 0);
    rd_kafka_AdminOptions_set_operation_timeout(options_.get(), timeout_ms, nullptr, 0);
  }

  void ValidateOnly() { rd_kafka_AdminOptions_set_validate_only(options_.get(), 1, nullptr, 0); }

  // Calls a function such as rd_kafka_CreateTopics. The reply lives as long as this.
  template <typename Function, typename Subject>
  absl::StatusOr<rd_kafka_event_t*> Send(Function function, const Owned<Subject>& subject) {
    Subject* subjects = subject.get();
    function(client_.handle(), &subjects, 1, options_.get(), queue_.get());
    // The request's own timeout ends the wait.
    while (!reply_) reply_.reset(rd_kafka_queue_poll(queue_.get(), -1));
    SIXHOP_RETURN_IF_ERROR(trouble_.ToStatus(rd_kafka_event_error(reply_.get()), topic_));
    return reply_.get();
  }

  // The same, for a reply that `results` turns into one rd_kafka_topic_result_t.
  template <typename Function, typename Subject, typename Results>
  absl::Status Change(Function function, const Owned<Subject>& subject, Results results) {
    SIXHOP_ASSIGN_OR_RETURN(const rd_kafka_event_t* reply, Send(function, subject));
    size_t count = 0;
    const rd_kafka_topic_result_t** result = results(reply, &count);
    if (count != 1) return Malformed();
    absl::Status status = trouble_.ToStatus(rd_kafka_topic_result_error(*result), topic_);
    const char* detail = rd_kafka_topic_result_error_string(*result);
    if (status.ok() || detail == nullptr) return status;
    return {status.code(), absl::StrCat(status.message(), ": ", Quote(detail))};
  }

  absl::Status Malformed() const { return trouble_.ToStatus(RD_KAFKA_RESP_ERR__BAD_MSG, topic_); }

 private:
  const Client& client_;
  const Trouble& trouble_;
  const std::string& topic_;
  const Owned<rd_kafka_AdminOptions_t> options_;
  const Owned<rd_kafka_queue_t> queue_;
  Owned<rd_kafka_event_t> reply_;
};

}  // namespace

absl::Status Admin::Create(const std::string& topic, uint32_t partitions,
                           Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(const auto client, clients_.Connected(Role::kAdmin, deadline));
  SIXHOP_ASSIGN_OR_RETURN(const TopicShape shape, client->Describe(topic, deadline));
  // A broker that is down for now is not among `brokers`, but the topic keeps its copies for good.
  const size_t replicas = std::min(std::max(shape.brokers, most_replicas_.load()), kFullReplicas);
  const Owned<rd_kafka_NewTopic_t> subject(
      rd_kafka_NewTopic_new(topic.c_str(), partitions, replicas, nullptr, 0));
  if (!subject) return trouble_.ToStatus(RD_KAFKA_RESP_ERR_INVALID_PARTITIONS, topic);
  Settings settings = {{"flush.messages", "1"}};
  for (const TopicRule& rule : RulesFor(replicas)) settings[rule.name] = rule.value;
  for (const auto& [name, value] : settings) {
    rd_kafka_NewTopic_set_config(subject.get(), name.c_str(), value.c_str());
  }
  absl::Status status =
      Request(*client, trouble_, topic, deadline)
          .Change(rd_kafka_CreateTopics, subject, rd_kafka_CreateTopics_result_topics);
  if (!status.ok() && !absl::IsAlreadyExists(status)) return status;
  client->Describe(topic, deadline).IgnoreError();  // So that it no longer counts as missing.
  return absl::OkStatus();
}

absl::Status Admin::Check(const std::string& topic, Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(const auto client, clients_.Connected(Role::kAdmin, deadline));
  SIXHOP_ASSIGN_OR_RETURN(const TopicShape shape, Find(*client, topic, deadline));
  Request request(*client, trouble_, topic, deadline);
  const Owned<rd_kafka_ConfigResource_t> subject(
      rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  SIXHOP_ASSIGN_OR_RETURN(const auto* reply, request.Send(rd_kafka_DescribeConfigs, subject));
  size_t count = 0;
  const auto** resource = rd_kafka_DescribeConfigs_result_resources(reply, &count);
  if (count != 1) return request.Malformed();
  const absl::Status status = trouble_.ToStatus(rd_kafka_ConfigResource_error(*resource), topic);
  // Find may have asked another broker.
  SIXHOP_RETURN_IF_ERROR(absl::IsNotFound(status) ? YetToLearn(topic) : status);

  Settings actual;
  const auto** entries = rd_kafka_ConfigResource_configs(*resource, &count);
  for (const rd_kafka_ConfigEntry_t* entry : std::span(entries, count)) {
    const char* value = rd_kafka_ConfigEntry_value(entry);
    actual[rd_kafka_ConfigEntry_name(entry)] = value ? value : "";
  }
  if (const size_t wanted = std::min(shape.brokers, kFullReplicas); shape.replicas < wanted) {
    trouble_.Warn(absl::StrCat("Kafka topic ", topic, " is kept on only ", shape.replicas, " of ",
                               shape.brokers, " brokers. Give it ", wanted,
                               " copies with kafka-reassign-partitions.sh"));
  }
  for (const TopicRule& rule : RulesFor(shape.replicas)) {
    if (rule.Allows(actual[rule.name])) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        "Kafka topic ", topic, " has ", rule.name, "=", Quote(actual[rule.name]),
        ", and could lose or refuse writes. Run: kafka-configs.sh --bootstrap-server BROKER "
        "--alter --topic ",
        topic, " --add-config ", rule.name, "=", rule.value));
  }
  return absl::OkStatus();
}

absl::Status Admin::Delete(const std::string& topic, Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(const auto client, clients_.Connected(Role::kAdmin, deadline));
  const Owned<rd_kafka_DeleteTopic_t> subject(rd_kafka_DeleteTopic_new(topic.c_str()));
  const absl::Status status =
      Request(*client, trouble_, topic, deadline)
          .Change(rd_kafka_DeleteTopics, subject, rd_kafka_DeleteTopics_result_topics);
  return absl::IsNotFound(status) ? absl::OkStatus() : status;
}

absl::Status Admin::Trim(const LogPartition& partition, uint64_t offset,
                         Clock::time_point deadline) {
  const std::string& topic = partition.topic;
  // As a negative number it would mean the end.
  if (offset > INT64_MAX) return trouble_.ToStatus(RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE, topic);
  SIXHOP_ASSIGN_OR_RETURN(const auto client, clients_.Connected(Role::kAdmin, deadline));
  SIXHOP_RETURN_IF_ERROR(Find(*client, topic, deadline).status());
  const Owned<rd_kafka_topic_partition_list_t> before(rd_kafka_topic_partition_list_new(1));
  rd_kafka_topic_partition_list_add(before.get(), topic.c_str(), partition.index)->offset = offset;
  Request request(*client, trouble_, topic, deadline);
  const Owned<rd_kafka_DeleteRecords_t> subject(rd_kafka_DeleteRecords_new(before.get()));
  SIXHOP_ASSIGN_OR_RETURN(const auto* reply, request.Send(rd_kafka_DeleteRecords, subject));
  const rd_kafka_topic_partition_list_t* results = rd_kafka_DeleteRecords_result_offsets(reply);
  if (results->cnt != 1) return request.Malformed();
  return trouble_.ToStatus(results->elems[0].err, topic);
}

absl::StatusOr<TopicShape> Admin::Find(Client& client, const std::string& topic,
                                       Clock::time_point deadline) {
  SIXHOP_ASSIGN_OR_RETURN(const TopicShape shape, client.Describe(topic, deadline));
  if (shape.partitions > 0) {
    for (size_t most = most_replicas_; most < shape.replicas;) {
      if (most_replicas_.compare_exchange_weak(most, shape.replicas)) break;
    }
    return shape;
  }

  // Brokers pass a trial creation on to the controller.
  SIXHOP_ASSIGN_OR_RETURN(const auto admin, clients_.Get(Role::kAdmin));
  Request request(*admin, trouble_, topic, deadline);
  request.ValidateOnly();
  const Owned<rd_kafka_NewTopic_t> subject(rd_kafka_NewTopic_new(topic.c_str(), 1, 1, nullptr, 0));
  absl::Status trial =
      request.Change(rd_kafka_CreateTopics, subject, rd_kafka_CreateTopics_result_topics);
  if (absl::IsUnavailable(trial)) return trial;
  if (absl::IsAlreadyExists(trial)) return YetToLearn(topic);
  return trouble_.ToStatus(RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC, topic);
}

}  // namespace sixhop::kafka
