// Keys for the standard services, health and reflection, which the dispatcher does not serve.
#pragma once

#include "core/base/status.h"
#include "server/keys.h"

namespace grpc {
class ServerBuilder;
class ServerContextBase;
}  // namespace grpc

namespace sixhop::server {

// UNAUTHENTICATED unless the call has one of the keys, or `keys` is null.
absl::Status CheckKey(const grpc::ServerContextBase& call, const Keyring* keys);

// Ends each call that fails CheckKey before its requests are read, unless it asks for health.
// `keys` must outlive the server.
void RequireKeys(const Keyring& keys, grpc::ServerBuilder& builder);

}  // namespace sixhop::server
