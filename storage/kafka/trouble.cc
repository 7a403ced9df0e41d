#include "storage/kafka/trouble.h"

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace sixhop::kafka {
namespace {

// librdkafka repeats a lasting failure every 30 s.
constexpr std::chrono::seconds kMemoryTime{45};

// The same for messages that differ in the broker before them, the timing after them, or a number.
std::string KindOf(std::string_view message) {
  message = message.substr(0, message.rfind(" (after "));
  if (const size_t colon = message.find(": "); colon != message.npos) message.remove_prefix(colon);
  std::string kind(message);
  std::erase_if(kind, absl::ascii_isdigit);
  return kind;
}

// A broker's words must not forge lines in our log.
std::string Printable(std::string_view message) {
  std::string text(message);
  for (char& c : text) c = absl::ascii_isprint(c) ? c : ' ';
  return text;
}

// Those versions send their nonce twice, which Kafka 4 refuses in the words for a wrong password.
std::string WithAdvice(std::string_view message) {
  std::string text = Printable(message);
  if (text.contains("invalid credentials with SASL mechanism SCRAM")) {
    absl::StrAppend(
        &text,
        "; Kafka 4 refuses even the right password from librdkafka before 2.6.1, "
        "and this server has ",
        rd_kafka_version_str(),
        "; use sasl.mechanism=PLAIN over TLS, a client certificate or a newer librdkafka");
  }
  return text;
}

}  // namespace

void Trouble::Warn(std::string_view message) {
  {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    std::erase_if(last_seen_, [&](const auto& seen) { return now - seen.second > kMemoryTime; });
    if (!last_seen_.insert_or_assign(KindOf(message), now).second) return;
  }
  if (on_warning_) on_warning_(WithAdvice(message));
}

void Trouble::NoteFailure(std::string_view cause) {
  const std::lock_guard lock(mutex_);
  failure_ = WithAdvice(cause);
  failed_at_ = Clock::now();
}

absl::Status Trouble::Unavailable(std::string_view what) const {
  std::string message(what);
  const std::lock_guard lock(mutex_);
  if (!failure_.empty() && Clock::now() - failed_at_ < kMemoryTime) {
    absl::StrAppend(&message, "; the last failure was ", failure_);
  }
  return absl::UnavailableError(message);
}

absl::Status Trouble::ToStatus(rd_kafka_resp_err_t error, const std::string& topic) const {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return absl::OkStatus();
  const std::string message = absl::StrCat("Kafka topic ", topic, ": ", rd_kafka_err2str(error));
  switch (error) {
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      return absl::NotFoundError(absl::StrCat("Kafka has no topic ", topic));
    case RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS:
      return absl::AlreadyExistsError(message);
    case RD_KAFKA_RESP_ERR_OFFSET_OUT_OF_RANGE:
      return absl::OutOfRangeError(message);
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_TOPIC_DELETION_DISABLED:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return absl::FailedPreconditionError(message);
    default:
      return Unavailable(message);
  }
}

}  // namespace sixhop::kafka
