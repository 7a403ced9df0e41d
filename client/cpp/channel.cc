#include "client/cpp/channel.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"

namespace sixhop::client {
namespace {

constexpr int kMaxReconnectPauseMilliseconds = 2'000;
// A server takes a ping every 5 s. While a stream's reader is busy, gRPC may take 5 s to see the
// answer.
constexpr int kPingPauseMilliseconds = 6'000;
constexpr int kPingTimeoutMilliseconds = 6'000;
// A server takes 8 KiB of headers in all.
constexpr size_t kMaxApiKeyBytes = 4'096;
// Several times a system's bundle of authorities.
constexpr size_t kMaxPemBytes = size_t{4} << 20;

// gRPC would take a port modulo 65,536, and so reach another server.
absl::Status CheckAddress(absl::string_view address) {
  const size_t colon = address.rfind(':');
  uint32_t port = 0;
  if (colon > 0 && !absl::StrContains(address, '/') &&
      absl::SimpleAtoi(address.substr(colon + 1), &port) && port >= 1 && port <= UINT16_MAX) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("the address is \"", absl::CHexEscape(address),
                                                 "\"; use HOST:PORT, with a port from 1 to 65535"));
}

// gRPC aborts the process on a header that it cannot send.
absl::Status CheckApiKey(const std::string& key) {
  if (key.size() > kMaxApiKeyBytes) {
    return absl::InvalidArgumentError(absl::StrCat("the API key has ", key.size(),
                                                   " bytes; a key has at most ", kMaxApiKeyBytes));
  }
  const auto bad = std::ranges::find_if_not(key, absl::ascii_isgraph);
  if (bad == key.end()) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("character ", bad - key.begin() + 1,
                   " of the API key is a space, a line break or not ASCII; copy the key again"));
}

// `label` ends the PEM header that the file must hold. gRPC would only log a wrong file.
absl::StatusOr<std::string> ReadPem(const std::string& path, const char* label) {
  if (path.empty()) return std::string();
  ASSIGN_OR_RETURN(std::string text, ReadSmallFile(path, kMaxPemBytes));
  // OpenSSL would ask for the password on the terminal.
  if (text.contains("ENCRYPTED")) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is encrypted; decrypt it with `openssl pkey`"));
  }
  if (text.contains(absl::StrCat(label, "-----"))) return text;
  return absl::InvalidArgumentError(
      absl::StrCat(path, " holds no ", absl::AsciiStrToLower(label), " in PEM form"));
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> Credentials(
    const std::optional<TlsOptions>& tls) {
  if (!tls) return grpc::InsecureChannelCredentials();
  if (tls->client_cert.empty() != tls->client_key.empty()) {
    return absl::InvalidArgumentError("mutual TLS needs both a certificate and its private key");
  }
  grpc::SslCredentialsOptions pems;
  ASSIGN_OR_RETURN(pems.pem_root_certs, ReadPem(tls->ca_cert, "CERTIFICATE"));
  ASSIGN_OR_RETURN(pems.pem_cert_chain, ReadPem(tls->client_cert, "CERTIFICATE"));
  ASSIGN_OR_RETURN(pems.pem_private_key, ReadPem(tls->client_key, "PRIVATE KEY"));
  return grpc::SslCredentials(pems);
}

}  // namespace

std::string WithPort(std::string_view address) {
  std::string result(address);
  // Without a port gRPC would try 443.
  if (!address.contains(':') || address.ends_with(']')) {
    result += kDefaultAddress.substr(kDefaultAddress.find(':'));
  }
  return result;
}

absl::StatusOr<std::shared_ptr<grpc::Channel>> OpenChannel(const std::string& address,
                                                           const ClientOptions& options,
                                                           bool keepalive) {
  RETURN_IF_ERROR(CheckAddress(address));
  RETURN_IF_ERROR(CheckApiKey(options.api_key));
  ASSIGN_OR_RETURN(const auto credentials, Credentials(options.tls));
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(kMaxReplyBytes);
  // Despite its name, this is the time that gRPC gives an attempt to connect.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                   static_cast<int>(options.connect_timeout.count()));
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kMaxReconnectPauseMilliseconds);
  // The retry layer costs time on every call and keeps a copy of each request.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  // A proxy that the environment names for the web must not receive database traffic.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Two clients get two sockets.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (keepalive) {
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingPauseMilliseconds);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingTimeoutMilliseconds);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  if (options.tls && !options.tls->server_name.empty()) {
    arguments.SetSslTargetNameOverride(options.tls->server_name);
  }
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

const char* TlsHint(const std::string& reason, const ClientOptions& options) {
  const auto says = [&](const char* words) { return reason.contains(words); };
  if (says("failed to connect") &&
      (says("Socket closed") || says("reset by peer") || says("Broken pipe"))) {
    return options.tls ? "; perhaps it needs a client certificate from an authority that it trusts"
                       : "; perhaps it needs TLS";
  }
  if (!options.tls) return "";
  if (says("wrong version number")) return "; it does not seem to use TLS";
  if (says("verify failed")) return "; give the authority that signed its certificate";
  // With credentials that OpenSSL refuses, gRPC tries no address.
  if (says("empty address list")) return "; check that the private key belongs to the certificate";
  return "";
}

}  // namespace sixhop::client
