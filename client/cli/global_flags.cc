#include "client/cli/global_flags.h"

#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"

namespace sixhop::cli {
namespace {

using formats::Invalid;

constexpr float kMaxTimeoutSeconds = 1e6;
constexpr size_t kMaxKeyFileBytes = size_t{64} << 10;

std::optional<std::string> Variable(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::string> FlagOr(const std::optional<std::string>& flag, const char* variable) {
  return flag ? flag : Variable(variable);
}

absl::StatusOr<std::string> ReadKeyFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, client::ReadSmallFile(path, kMaxKeyFileBytes));
  // Editors add a line break, and some a byte order mark.
  std::string key(absl::StripAsciiWhitespace(absl::StripPrefix(text, "\xEF\xBB\xBF")));
  if (key.empty() || key.find_first_of(" \t\r\n") != std::string::npos) {
    return Invalid(formats::ShowPath(path), " must hold one API key and nothing else");
  }
  return key;
}

}  // namespace

std::vector<Parameter> GlobalFlags::Parameters() {
  return {
      {"--address", "HOST:PORT", &address_,
       "The server, or nodes a,b,c (default: SIXHOP_ADDRESS, or 127.0.0.1:6606)"},
      {"--json", "", &json_, "Print results and errors as JSON"},
      {"--timeout", "SECONDS", &timeout_seconds_,
       "The deadline of each request (default 120, or none for long work)"},
      {"--api-key", "KEY", &api_key_, "The key; shows in `ps`, so prefer SIXHOP_API_KEY or a file"},
      {"--api-key-file", "FILE", &api_key_file_, "A file that holds the key (SIXHOP_API_KEY_FILE)"},
      {"--tls", "", &tls_, "Use TLS; the next four imply it (SIXHOP_TLS=1)"},
      {"--ca-cert", "FILE", &ca_cert_,
       "Trust these authorities, not the system's (SIXHOP_CA_CERT)"},
      {"--client-cert", "FILE", &client_cert_,
       "The certificate for mutual TLS (SIXHOP_CLIENT_CERT)"},
      {"--client-key", "FILE", &client_key_, "Its private key (SIXHOP_CLIENT_KEY)"},
      {"--server-name", "NAME", &server_name_,
       "The name in the server's certificate (SIXHOP_SERVER_NAME)"},
  };
}

std::string GlobalFlags::Address() const {
  return FlagOr(address_, "SIXHOP_ADDRESS").value_or(std::string(client::kDefaultAddress));
}

absl::StatusOr<std::string> GlobalFlags::ApiKey() const {
  if (api_key_ && api_key_file_) return Invalid("give --api-key or --api-key-file");
  if (api_key_) return *api_key_;
  if (api_key_file_) return ReadKeyFile(*api_key_file_);
  // The key wins, so that one command can override the file that a container or a profile names.
  if (const Text key = Variable("SIXHOP_API_KEY")) return *key;
  if (const Text path = Variable("SIXHOP_API_KEY_FILE")) return ReadKeyFile(*path);
  return std::string();
}

absl::StatusOr<std::optional<client::TlsOptions>> GlobalFlags::Tls() const {
  bool wanted = tls_;
  if (const Text value = Variable("SIXHOP_TLS");
      !wanted && value && !absl::SimpleAtob(*value, &wanted)) {
    return Invalid("SIXHOP_TLS is ", formats::Quote(*value), "; use 1 or 0");
  }
  // Even an empty flag asks for TLS: an unset shell variable must not send a key in the clear.
  const auto read = [&](const Text& flag, const char* variable) {
    const Text value = FlagOr(flag, variable);
    wanted = wanted || value.has_value();
    return value.value_or("");
  };
  const client::TlsOptions tls{.ca_cert = read(ca_cert_, "SIXHOP_CA_CERT"),
                               .client_cert = read(client_cert_, "SIXHOP_CLIENT_CERT"),
                               .client_key = read(client_key_, "SIXHOP_CLIENT_KEY"),
                               .server_name = read(server_name_, "SIXHOP_SERVER_NAME")};
  return wanted ? std::optional(tls) : std::nullopt;
}

absl::StatusOr<client::ClientOptions> GlobalFlags::ClientOptions(bool lengthy) const {
  client::ClientOptions options;
  std::optional<float> seconds = timeout_seconds_;
  if (lengthy && !seconds) seconds = kMaxTimeoutSeconds;
  if (seconds) {
    if (!(*seconds > 0 && *seconds <= kMaxTimeoutSeconds)) {
      return Invalid("--timeout must be above 0 and at most 1000000 seconds");
    }
    options.timeout =
        std::chrono::round<std::chrono::milliseconds>(std::chrono::duration<double>(*seconds));
  }
  ASSIGN_OR_RETURN(options.api_key, ApiKey());
  ASSIGN_OR_RETURN(options.tls, Tls());
  return options;
}

}  // namespace sixhop::cli
