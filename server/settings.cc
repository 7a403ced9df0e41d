#include "server/settings.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "core/model/validate.h"

namespace sixhop::server {
namespace {

constexpr size_t kMaxThreads = 1'024;
constexpr size_t kMaxSlowQueryMilliseconds = 86'400'000;
constexpr double kMaxSizeBytes = 0x1p60;
// A size without a unit is in bytes. One this small has lost its unit.
constexpr double kMinSizeBytes = 1'000'000;

absl::StatusOr<size_t> ParseNumber(const std::string& value, size_t most) {
  size_t number = 0;
  if (absl::SimpleAtoi(value, &number) && number <= most) return number;
  return absl::InvalidArgumentError(
      absl::StrCat(Quote(value), " is not a number from 0 to ", most));
}

// GB is a power of 1,000. GiB, Gi and G are powers of 1,024, as for Kubernetes and Docker.
absl::StatusOr<uint64_t> ParseSize(const std::string& value) {
  constexpr absl::string_view kPrefixes = "kmgt";
  const std::string lower = absl::AsciiStrToLower(value);
  absl::string_view text = absl::StripAsciiWhitespace(lower);
  const bool has_b = absl::ConsumeSuffix(&text, "b");
  const bool has_i = absl::ConsumeSuffix(&text, "i");
  const size_t power = text.empty() ? 0 : kPrefixes.find(text.back()) + 1;  // 0 if it has none.
  if (power > 0) text.remove_suffix(1);
  if (double number = 0; absl::SimpleAtod(text, &number)) {
    const double bytes = number * std::pow(has_b && !has_i ? 1'000 : 1'024, power);
    if (bytes == 0 || (bytes >= kMinSizeBytes && bytes <= kMaxSizeBytes)) {
      return static_cast<uint64_t>(bytes);
    }
  }
  return absl::InvalidArgumentError(Quote(value) +
                                    " is not 0 or a size from 1MB, such as 512MiB or 1.5GB");
}

// `names` are in the order of the enum's values.
template <class Enum>
absl::Status Choose(const std::string& value, std::initializer_list<absl::string_view> names,
                    Enum& choice) {
  const auto* name = std::ranges::find(names, absl::AsciiStrToLower(value));
  if (name == names.end()) {
    return absl::InvalidArgumentError(
        absl::StrCat(Quote(value), " is not ", absl::StrJoin(names.begin(), names.end() - 1, ", "),
                     " or ", *(names.end() - 1)));
  }
  choice = static_cast<Enum>(name - names.begin());
  return absl::OkStatus();
}

absl::Status SetDataDir(const std::string& value, Config& config) {
  if (value.empty()) return absl::InvalidArgumentError("is empty; name a folder");
  config.data_dir = value;
  return absl::OkStatus();
}

absl::Status SetListen(const std::string& value, Config& config) {
  SIXHOP_ASSIGN_OR_RETURN(config.listen, ParseListenAddress(value));
  return absl::OkStatus();
}

absl::Status SetMetricsListen(const std::string& value, Config& config) {
  if (value.empty()) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(config.metrics_listen, ParseListenAddress(value));
  return absl::OkStatus();
}

absl::Status SetThreads(const std::string& value, Config& config) {
  SIXHOP_ASSIGN_OR_RETURN(config.threads, ParseNumber(value, kMaxThreads));
  return absl::OkStatus();
}

// An empty value is most often a shell variable that was not set, and must not lift a protection.
absl::Status CheckNotEmpty(const std::string& value) {
  if (!value.empty()) return absl::OkStatus();
  return absl::InvalidArgumentError("is empty; give it a value, or leave the setting out");
}

absl::Status SetApiKey(const std::string& value, Config& config) {
  SIXHOP_RETURN_IF_ERROR(CheckNotEmpty(value));
  config.keys.api_key = value;
  return ValidateKey(value);
}

// It may be empty, which is how a container turns off the file that the image names.
absl::Status SetApiKeyFile(const std::string& value, Config& config) {
  config.keys.api_key_file = value;
  return absl::OkStatus();
}

template <auto group, auto member>
absl::Status SetText(const std::string& value, Config& config) {
  SIXHOP_RETURN_IF_ERROR(CheckNotEmpty(value));
  config.*group.*member = value;
  return absl::OkStatus();
}

template <auto member>
absl::Status SetName(const std::string& value, Config& config) {
  config.cluster.*member = value;
  return ValidateName("the name", value);
}

absl::Status SetAdvertise(const std::string& value, Config& config) {
  config.cluster.advertise = value;
  return ValidatePeerAddress(value);
}

template <auto size>
absl::Status SetSize(const std::string& value, Config& config) {
  if (value.empty()) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(config.*size, ParseSize(value));
  return absl::OkStatus();
}

absl::Status SetLogLevel(const std::string& value, Config& config) {
  return Choose(value, {"debug", "info", "warning", "error"}, config.log_level);
}

absl::Status SetLogFormat(const std::string& value, Config& config) {
  return Choose(value, {"text", "json"}, config.log_format);
}

absl::Status SetSlowQuery(const std::string& value, Config& config) {
  SIXHOP_ASSIGN_OR_RETURN(const size_t count, ParseNumber(value, kMaxSlowQueryMilliseconds));
  config.slow_query = std::chrono::milliseconds(count);
  return absl::OkStatus();
}

absl::Status CheckCluster(const Config& config) {
  const ClusterConfig& cluster = config.cluster;
  if (cluster.brokers.empty()) {
    if (cluster == ClusterConfig() && config.tls.peer_authority.empty()) return absl::OkStatus();
    return absl::InvalidArgumentError("a cluster's settings need --kafka");
  }
  if (cluster.node_id.empty()) return absl::InvalidArgumentError("--kafka needs --node-id");
  if (cluster.advertise.empty() && !ValidatePeerAddress(config.listen.host + ":1").ok()) {
    return absl::InvalidArgumentError("other nodes cannot call " + config.listen.host +
                                      "; add --advertise HOST:PORT");
  }
  return absl::OkStatus();
}

constexpr std::array kSettings = {
    Setting{"data-dir", "DIR", "The folder of the stored data (default ./data)", SetDataDir},
    Setting{"listen", "HOST:PORT",
            "Beyond loopback it needs a key; port 0 picks a free one (default 127.0.0.1:6606)",
            SetListen},
    Setting{"threads", "N", "Threads for calls, and as many for indexing (default: one a core)",
            SetThreads},
    Setting{"api-key", "KEY", "An admin key; as a flag, other users of the machine can see it",
            SetApiKey},
    Setting{"api-key-file", "FILE", "Holds an admin key; if it is missing, a random one is made",
            SetApiKeyFile},
    Setting{"keys-file", "FILE", "Lines of: KEY admin|read-write|read-only [COLLECTION...]",
            SetText<&Config::keys, &KeySources::keys_file>},
    Setting{"tls-cert", "FILE", "The server's certificate chain in PEM, which turns TLS on",
            SetText<&Config::tls, &TlsFiles::certificate>},
    Setting{"tls-key", "FILE", "That certificate's private key",
            SetText<&Config::tls, &TlsFiles::key>},
    Setting{"tls-client-ca", "FILE", "Admit only callers whose certificates this authority signed",
            SetText<&Config::tls, &TlsFiles::client_authority>},
    Setting{"kafka", "BROKERS", "Join the cluster on these Kafka brokers: HOST:PORT[,HOST:PORT...]",
            SetText<&Config::cluster, &ClusterConfig::brokers>},
    Setting{"node-id", "ID", "This server's name in the cluster", SetName<&ClusterConfig::node_id>},
    Setting{"advertise", "HOST:PORT", "Where the cluster's nodes reach it (default: --listen)",
            SetAdvertise},
    Setting{"cluster-name", "NAME", "Begins the names of the cluster's topics (default sixhop)",
            SetName<&ClusterConfig::name>},
    Setting{"kafka-config", "FILE", "Lines of NAME=VALUE for librdkafka, as for TLS and SASL",
            SetText<&Config::cluster, &ClusterConfig::kafka_config>},
    Setting{"tls-peer-ca", "FILE", "Signed the nodes' certificates (default: --tls-client-ca)",
            SetText<&Config::tls, &TlsFiles::peer_authority>},
    Setting{"memory-budget", "SIZE",
            "Add no data past it; 0 for none (default: 80% of the container or machine)",
            SetSize<&Config::memory_budget_bytes>},
    Setting{"min-free-disk", "SIZE",
            "Add no data below it; 0 for none (default: 256MiB, at most 10% of the disk)",
            SetSize<&Config::min_free_disk_bytes>},
    Setting{"metrics-listen", "HOST:PORT",
            "Serve /metrics for Prometheus over HTTP, without a key (default: off)",
            SetMetricsListen},
    Setting{"log-level", "LEVEL", "debug, info, warning or error (default info)", SetLogLevel},
    Setting{"log-format", "FORMAT", "text or json (default text)", SetLogFormat},
    Setting{"slow-query-ms", "N", "Log the reads that take this long; 0 for none (default 1000)",
            SetSlowQuery},
    Setting{kConfigSetting, "FILE", "A file of lines such as: data-dir = \"/var/lib/sixhop\"",
            [](const std::string& /*value*/, Config& /*config*/) { return absl::OkStatus(); }},
};

}  // namespace

std::span<const Setting> AllSettings() { return kSettings; }

absl::Status CheckTogether(const Config& config) {
  if (!config.listen.IsLoopback() && !config.keys.any()) {
    return absl::InvalidArgumentError(
        Quote(config.listen.ToString()) +
        " is not a loopback address, and without an API key anyone could call the server; use "
        "127.0.0.1, or add --api-key-file FILE, which makes a key if FILE is missing");
  }
  const TlsFiles& tls = config.tls;
  if ((!tls.certificate.empty() || !tls.key.empty() || !tls.client_authority.empty() ||
       !tls.peer_authority.empty()) &&
      (tls.certificate.empty() || tls.key.empty())) {
    return absl::InvalidArgumentError("TLS needs both --tls-cert and --tls-key");
  }
  return CheckCluster(config);
}

}  // namespace sixhop::server
