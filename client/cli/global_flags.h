// The flags that every command takes, and the environment variables that stand in for them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/command.h"

namespace sixhop::cli {

// A flag beats its variable, and an empty variable counts as not set.
class GlobalFlags {
 public:
  // They point into this object.
  std::vector<Parameter> Parameters();

  bool json() const { return json_; }
  std::string Address() const;
  // Reads the key's file. No message shows the key. `lengthy` is Command::lengthy.
  absl::StatusOr<client::ClientOptions> ClientOptions(bool lengthy) const;

 private:
  using Text = std::optional<std::string>;

  absl::StatusOr<std::string> ApiKey() const;
  absl::StatusOr<std::optional<client::TlsOptions>> Tls() const;

  Text address_;
  bool json_ = false;
  std::optional<float> timeout_seconds_;
  Text api_key_;
  Text api_key_file_;
  bool tls_ = false;
  Text ca_cert_;
  Text client_cert_;
  Text client_key_;
  Text server_name_;
};

}  // namespace sixhop::cli
