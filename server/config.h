// The server's settings. docs/api.md lists them.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "server/key_files.h"
#include "server/listen_address.h"
#include "server/logging.h"
#include "server/tls.h"

namespace sixhop::server {

// Without brokers, the server stands alone.
struct ClusterConfig {
  std::string brokers;
  std::filesystem::path kafka_config;
  std::string name = "sixhop";
  std::string node_id;
  std::string advertise;  // Empty for the address that the server binds.

  bool operator==(const ClusterConfig&) const = default;
};

struct Config {
  std::filesystem::path data_dir = "./data";
  ListenAddress listen;
  size_t threads = 0;  // 0 means one for each usable core.
  KeySources keys;
  TlsFiles tls;
  ClusterConfig cluster;
  // Where these are not set, the machine decides.
  std::optional<uint64_t> memory_budget_bytes;
  std::optional<uint64_t> min_free_disk_bytes;
  std::optional<ListenAddress> metrics_listen;
  LogLevel log_level = LogLevel::kInfo;
  LogFormat log_format = LogFormat::kText;
  std::chrono::milliseconds slow_query{1'000};

  // What to do in place of serving.
  bool salvage = false;
  std::string text_to_print;  // The answer to --help or --version.
};

// A flag beats a SIXHOP_* variable, which beats the file that either names. `arguments` has no
// program name, and `environment` holds NAME=VALUE. An unknown or bad setting is INVALID_ARGUMENT,
// and so is an address beyond loopback without a key. No message repeats a key.
absl::StatusOr<Config> ReadConfig(const std::vector<std::string>& arguments,
                                  const std::vector<std::string>& environment);

}  // namespace sixhop::server
