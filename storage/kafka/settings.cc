#include "storage/kafka/settings.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "storage/kafka/handles.h"

namespace sixhop::kafka {
namespace {

constexpr size_t kMaxFileBytes = size_t{1} << 20;
constexpr size_t kFetchBytes = size_t{32} << 20;
constexpr size_t kMaxUndeliveredBytes = size_t{512} << 20;

// Every other setting decides what is kept, repeated or waited for.
constexpr std::array kOpenPrefixes = {"security.protocol",
                                      "ssl.",
                                      "sasl.",
                                      "enable.ssl.",
                                      "enable.sasl.",
                                      "socket.",
                                      "compression.",
                                      "broker.address.",
                                      "client.id",
                                      "fetch.wait.max.ms",
                                      "connections.max.idle.ms"};

absl::Status CheckSetting(const std::string& name, const std::string& value) {
  const auto refuse = [&](const char* reason) {
    return absl::InvalidArgumentError(absl::StrCat(name, reason));
  };
  if (name == "bootstrap.servers") return refuse(" is given by --kafka; remove the line");
  if (name == "sasl.jaas.config") return refuse(" is Java's; use sasl.username and sasl.password");
  if (absl::StartsWith(name, "ssl.truststore.")) return refuse(" is Java's; use ssl.ca.location");
  if (std::ranges::none_of(kOpenPrefixes,
                           [&](const char* prefix) { return absl::StartsWith(name, prefix); })) {
    return refuse(
        " cannot be set here: the file is for security.protocol, ssl.*, sasl.*, socket.* and "
        "compression.*, and Sixhop's promises depend on librdkafka's other settings");
  }
  const Owned<rd_kafka_conf_t> conf(rd_kafka_conf_new());
  const auto result = rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), nullptr, 0);
  if (result == RD_KAFKA_CONF_UNKNOWN) return refuse(" is not a setting of librdkafka");
  if (result != RD_KAFKA_CONF_OK) return refuse(" has a value that librdkafka refuses");
  return absl::OkStatus();
}

absl::Status AddLine(absl::string_view line, Settings& settings) {
  const size_t equals = line.find('=');
  const std::string name =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(line.substr(0, equals)));
  // A line of another shape may be part of a password or a key, and is not repeated.
  if (equals == line.npos || name.empty() ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz._") != name.npos ||
      absl::StrContains(line, '\0')) {
    return absl::InvalidArgumentError("expected NAME=VALUE, in UTF-8");
  }
  const std::string value(absl::StripAsciiWhitespace(line.substr(equals + 1)));
  SIXHOP_RETURN_IF_ERROR(CheckSetting(name, value));
  if (!settings.emplace(name, value).second) {
    return absl::InvalidArgumentError(absl::StrCat(name, " is set twice"));
  }
  return absl::OkStatus();
}

}  // namespace

Settings DefaultSettings(Role role) {
  Settings settings = {
      {"allow.auto.create.topics", "false"},
      {"socket.nagle.disable", "true"},
      {"socket.keepalive.enable", "true"},
      {"socket.timeout.ms", "15000"},
      {"socket.connection.setup.timeout.ms", "5000"},
      {"reconnect.backoff.ms", "50"},
      {"reconnect.backoff.max.ms", "250"},
      // A broker that has lost the controller goes on answering as a leader, and reports no error.
      {"topic.metadata.refresh.interval.ms", "2000"},
      {"metadata.max.age.ms", "900000"},
      {"topic.metadata.refresh.fast.interval.ms", "20"},
      {"topic.metadata.propagation.max.ms", "1500"},
      {"retry.backoff.ms", "20"},
      {"isolation.level", "read_uncommitted"},
      {"log.thread.name", "false"},
  };
  if (role == Role::kOffsets) {
    // It keeps trying every broker, and so knows at once whether Kafka is down.
    settings["enable.sparse.connections"] = "false";
    settings["socket.timeout.ms"] = "5000";
  } else if (role == Role::kProducer) {
    settings.insert({
        {"acks", "all"},
        {"enable.idempotence", "true"},
        {"linger.ms", "0"},
        {"message.timeout.ms", absl::StrCat(kAppendTimeout.count())},
        {"request.timeout.ms", absl::StrCat(kAppendTimeout.count())},
        {"message.max.bytes", absl::StrCat(kMaxBatchBytes)},
        {"queue.buffering.max.kbytes", absl::StrCat(kMaxUndeliveredBytes >> 10)},
    });
  } else if (role == Role::kConsumer) {
    settings.insert({
        {"auto.offset.reset", "error"},
        {"check.crcs", "true"},
        {"enable.auto.commit", "false"},
        {"enable.auto.offset.store", "false"},
        // A record ends the wait at once. A new cursor, though, joins only the next fetch.
        {"fetch.wait.max.ms", "25"},
        {"fetch.error.backoff.ms", "50"},
        {"fetch.max.bytes", absl::StrCat(kFetchBytes)},
        {"max.partition.fetch.bytes", absl::StrCat(kPrefetchBytes)},
        {"receive.message.max.bytes", absl::StrCat(kMaxBatchBytes + kFetchBytes)},
        {"queued.max.messages.kbytes", absl::StrCat(kPrefetchBytes >> 10)},
        {"queued.min.messages", absl::StrCat(kPrefetchRecords)},
    });
  }
  return settings;
}

absl::StatusOr<Settings> ReadSettings(const std::filesystem::path& file) {
  const std::string where = Quote(file.string());
  std::ifstream stream(file, std::ios::binary);
  std::string text(kMaxFileBytes + 1, '\0');
  text.resize(stream.read(text.data(), text.size()).gcount());
  if (text.size() > kMaxFileBytes) {
    return absl::InvalidArgumentError(where + " is over 1 MiB, too large for Kafka's settings");
  }
  if (!stream.eof()) {
    return absl::InvalidArgumentError(
        absl::StrCat("cannot read ", where, ": ", std::generic_category().message(errno)));
  }
  Settings settings;
  size_t number = 0;
  for (absl::string_view line : absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || absl::StrContains("#!;", line.front())) continue;
    SIXHOP_RETURN_IF_ERROR(
        Annotate(AddLine(line, settings), absl::StrCat(where, ", line ", number)));
  }
  return settings;
}

}  // namespace sixhop::kafka
