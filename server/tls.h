#pragma once

#include <filesystem>
#include <memory>

#include "core/base/status.h"

namespace grpc {
class ChannelCredentials;
class ServerCredentials;
}  // namespace grpc

namespace sixhop::server {

// PEM files. Without a certificate there is no TLS.
struct TlsFiles {
  std::filesystem::path certificate;  // With its chain.
  std::filesystem::path key;
  std::filesystem::path client_authority;  // If set, callers need a certificate that it signed.
  // Signed the certificates of a cluster's nodes. By default the one above, or else the system's.
  std::filesystem::path peer_authority;
};

// INVALID_ARGUMENT if a file is unusable or the key is not the certificate's. New connections use
// changed files within a second.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(const TlsFiles& files);
// The same for calling the other nodes of a cluster, to which it shows the server's certificate.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> MakePeerCredentials(
    const TlsFiles& files);

}  // namespace sixhop::server
