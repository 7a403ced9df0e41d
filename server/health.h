#pragma once

#include <memory>
#include <string>
#include <vector>

#include "server/keys.h"

namespace grpc {
class Service;
}  // namespace grpc

namespace sixhop::server {

// The standard grpc.health.v1.Health, which reports SERVING until Stop. Thread-safe.
//
// gRPC's own cannot be described through reflection. It also starts threads that poll every
// socket, and a request that one of them reads must be handed over to ours.
class Health {
 public:
  // It knows these services, and "" for the whole server. If there are `keys`, a caller without one
  // is told about the whole server, and its request is never read: it could be of any size.
  Health(std::vector<std::string> services, const Keyring* keys);
  ~Health();

  grpc::Service* service() const;
  // Reports NOT_SERVING from now on. Watch calls say so, and end.
  void Stop();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace sixhop::server
