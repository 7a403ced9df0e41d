#include "server/tls.h"

#include <grpcpp/security/credentials.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/security/tls_credentials_options.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <cerrno>
#include <fstream>

namespace sixhop::server {
namespace {

constexpr unsigned kReloadIntervalSeconds = 1;

absl::Status Unusable(const std::filesystem::path& path, const std::string& expected) {
  ERR_clear_error();
  if (!std::ifstream(path)) {
    const std::string cause = std::generic_category().message(errno);
    return absl::InvalidArgumentError("cannot read " + Quote(path.native()) + ": " + cause);
  }
  return absl::InvalidArgumentError(Quote(path.native()) + " is not " + expected);
}

// gRPC would start with any files, and then fail every handshake.
absl::Status Check(const TlsFiles& files) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> owner(SSL_CTX_new(TLS_server_method()),
                                                           SSL_CTX_free);
  SSL_CTX* context = owner.get();
  // OpenSSL would ask for a password on the terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1) {
    return Unusable(files.certificate, "a PEM certificate of a strength that OpenSSL accepts");
  }
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1) {
    return Unusable(files.key, "the unencrypted PEM key of " + Quote(files.certificate.native()));
  }
  for (const std::filesystem::path& authority : {files.client_authority, files.peer_authority}) {
    if (!authority.empty() && SSL_CTX_load_verify_file(context, authority.c_str()) != 1) {
      return Unusable(authority, "a PEM certificate");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> MakeCredentials(const TlsFiles& files) {
  namespace tls = grpc::experimental;
  if (files.certificate.empty()) return grpc::InsecureServerCredentials();
  SIXHOP_RETURN_IF_ERROR(Check(files));
  tls::TlsServerCredentialsOptions options(std::make_shared<tls::FileWatcherCertificateProvider>(
      files.key, files.certificate, files.client_authority, kReloadIntervalSeconds));
  options.watch_identity_key_cert_pairs();
  if (!files.client_authority.empty()) {
    options.watch_root_certs();
    options.set_cert_request_type(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  }
  return tls::TlsServerCredentials(options);
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> MakePeerCredentials(
    const TlsFiles& files) {
  namespace tls = grpc::experimental;
  if (files.certificate.empty()) return grpc::InsecureChannelCredentials();
  SIXHOP_RETURN_IF_ERROR(Check(files));
  const auto& authority =
      files.peer_authority.empty() ? files.client_authority : files.peer_authority;
  tls::TlsChannelCredentialsOptions options;
  options.set_certificate_provider(std::make_shared<tls::FileWatcherCertificateProvider>(
      files.key, files.certificate, authority, kReloadIntervalSeconds));
  options.watch_identity_key_cert_pairs();
  if (!authority.empty()) options.watch_root_certs();
  return tls::TlsCredentials(options);
}

}  // namespace sixhop::server
