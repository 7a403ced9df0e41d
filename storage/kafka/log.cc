#include "storage/kafka/cursors.h"
#include "storage/kafka/deliveries.h"
#include "storage/kafka_log.h"

namespace sixhop {
namespace kafka {
namespace {

constexpr std::chrono::seconds kCallTimeout{8};
constexpr size_t kMaxPrefixBytes = 100;  // Kafka takes topic names of 249.

Clock::time_point Deadline() { return Clock::now() + kCallTimeout; }

class KafkaLog final : public Log {
 public:
  KafkaLog(const KafkaOptions& options, Settings settings)
      : prefix_(options.topic_prefix + "."),
        trouble_(options.on_warning),
        clients_(std::move(settings), trouble_,
                 [this](const rd_kafka_message_t& message) { deliveries_.OnDelivery(message); }) {}

  absl::Status OpenClients() {
    for (const Role role : {Role::kOffsets, Role::kAdmin, Role::kProducer, Role::kConsumer}) {
      SIXHOP_RETURN_IF_ERROR(clients_.Get(role).status());
    }
    return absl::OkStatus();
  }

  absl::Status CreateTopic(const std::string& topic, uint32_t partitions) override {
    const Clock::time_point deadline = Deadline();
    SIXHOP_RETURN_IF_ERROR(admin_.Create(prefix_ + topic, partitions, deadline));
    return offsets_.Ends(prefix_ + topic, partitions, deadline).status();
  }

  absl::Status CheckTopic(const std::string& topic) override {
    return admin_.Check(prefix_ + topic, Deadline());
  }

  absl::Status DeleteTopic(const std::string& topic) override {
    return admin_.Delete(prefix_ + topic, Deadline());
  }

  std::vector<absl::StatusOr<uint64_t>> Append(std::span<const LogEntry> entries,
                                               const Cancellation& cancellation) override {
    const absl::StatusOr<std::shared_ptr<Client>> producer = clients_.Get(Role::kProducer);
    if (!producer.ok()) return {entries.size(), absl::StatusOr<uint64_t>(producer.status())};
    std::vector<LogEntry> named;
    named.reserve(entries.size());
    for (const LogEntry& entry : entries) named.push_back({Named(entry.partition), entry.bytes});
    auto results = deliveries_.Append(**producer, named, cancellation);
    const Clock::time_point deadline = Deadline();
    for (size_t i = 0; i < results.size(); ++i) {
      const LogPartition& partition = named[i].partition;
      // The records that wait for a topic when it is deleted fail with errors of other kinds.
      const bool was_deleted =
          absl::IsUnavailable(results[i].status()) && (*producer)->Misses(partition.topic);
      if (!was_deleted && !absl::IsNotFound(results[i].status())) continue;
      (*producer)->NoteMissing(partition.topic);
      const absl::Status checked = offsets_.End(partition, deadline).status();
      results[i] = checked.ok()
                       ? trouble_.ToStatus(RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE, partition.topic)
                       : checked;
    }
    return results;
  }

  absl::StatusOr<std::vector<uint64_t>> Ends(const std::string& topic, uint32_t partitions,
                                             std::chrono::milliseconds timeout) override {
    return offsets_.Ends(prefix_ + topic, partitions, Clock::now() + timeout);
  }

  absl::StatusOr<uint64_t> End(const LogPartition& partition,
                               std::chrono::milliseconds timeout) override {
    return offsets_.End(Named(partition), Clock::now() + timeout);
  }

  absl::StatusOr<uint64_t> Start(const LogPartition& partition) override {
    return offsets_.Start(Named(partition), Deadline());
  }

  absl::Status Trim(const LogPartition& partition, uint64_t offset) override {
    return admin_.Trim(Named(partition), offset, Deadline());
  }

  absl::StatusOr<std::unique_ptr<LogCursor>> Follow(const LogPartition& partition,
                                                    uint64_t offset) override {
    return cursors_.Follow(Named(partition), offset);
  }

 private:
  LogPartition Named(const LogPartition& partition) const {
    return {prefix_ + partition.topic, partition.index};
  }

  const std::string prefix_;
  Trouble trouble_;
  Deliveries deliveries_{trouble_};
  Clients clients_;
  Admin admin_{clients_, trouble_};
  Offsets offsets_{clients_, admin_, trouble_};
  Cursors cursors_{clients_, offsets_, trouble_};
};

}  // namespace
}  // namespace kafka

absl::StatusOr<std::unique_ptr<Log>> OpenKafkaLog(const KafkaOptions& options) {
  if (options.topic_prefix.size() > kafka::kMaxPrefixBytes) {
    return absl::InvalidArgumentError("the cluster's name is too long for a Kafka topic");
  }
  kafka::Settings settings;
  if (!options.config_file.empty()) {
    SIXHOP_ASSIGN_OR_RETURN(settings, kafka::ReadSettings(options.config_file));
  }
  settings.emplace("bootstrap.servers", options.brokers);
  settings.emplace("client.id", options.client_id);
  auto log = std::make_unique<kafka::KafkaLog>(options, std::move(settings));
  SIXHOP_RETURN_IF_ERROR(log->OpenClients());
  return log;
}

}  // namespace sixhop
