#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/status.h"
#include "core/model/log.h"

namespace sixhop {

struct KafkaOptions {
  std::string brokers;       // HOST:PORT, with commas between several.
  std::string topic_prefix;  // Topic "control" is "PREFIX.control" in Kafka.
  std::string client_id;
  // If set, lines of NAME=VALUE for librdkafka, such as those of TLS and SASL.
  std::filesystem::path config_file;
  // Called on any thread, and seldom: not again while the same trouble lasts.
  std::function<void(std::string_view message)> on_warning;
};

// Needs no broker to be up. INVALID_ARGUMENT for a setting that is unknown or bad, or that the
// Log's promises depend on. No message repeats a setting's value.
absl::StatusOr<std::unique_ptr<Log>> OpenKafkaLog(const KafkaOptions& options);

}  // namespace sixhop
