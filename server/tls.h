#pragma once

#include <filesystem>
#include <memory>

#include "core/base/status.h"

namespace grpc {
class ServerCredentials;
}  // namespace grpc

namespace sixhop::server {

// PEM files. Without a certificate there is no TLS.
struct TlsFiles {
  std::filesystem::path certificate;  // With its chain.
  std::filesystem::path key;
  std::filesystem::path client_authority;  // If set, callers need a certificate that it signed.
};

// INVALID_ARGUMENT if a file is unusable or the key is not the certificate's. New connections use
// changed files within a second.
absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(const TlsFiles& files);

}  // namespace sixhop::server
