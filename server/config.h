// The server's settings. docs/api.md lists them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "server/listen_address.h"
#include "server/logging.h"

namespace sixhop::server {

struct Config {
  std::filesystem::path data_dir = "./data";
  ListenAddress listen;
  size_t threads = 0;  // 0 means one for each usable core.
  LogLevel log_level = LogLevel::kInfo;

  // What to do in place of serving.
  bool salvage = false;
  std::string text_to_print;  // The answer to --help or --version.
};

// A flag beats a SIXHOP_* variable, which beats the file that either names. `arguments` has no
// program name, and `environment` holds NAME=VALUE. An unknown or bad setting is INVALID_ARGUMENT,
// and so is an address beyond loopback.
absl::StatusOr<Config> ReadConfig(const std::vector<std::string>& arguments,
                                  const std::vector<std::string>& environment);

}  // namespace sixhop::server
