#include "server/key_check.h"

#include <grpc/grpc.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/server_interceptor.h>

namespace sixhop::server {
namespace {

namespace hooks = grpc::experimental;

class Guard final : public hooks::Interceptor {
 public:
  Guard(grpc::ServerContextBase& call, const Keyring& keys) : call_(call), keys_(keys) {}

  void Intercept(hooks::InterceptorBatchMethods* batch) override {
    if (batch->QueryInterceptionHookPoint(
            hooks::InterceptionHookPoints::POST_RECV_INITIAL_METADATA)) {
      if (const absl::Status status = CheckKey(call_, &keys_); !status.ok()) {
        grpc_call_cancel_with_status(call_.c_call(), GRPC_STATUS_UNAUTHENTICATED,
                                     std::string(status.message()).c_str(), nullptr);
      }
    }
    batch->Proceed();
  }

 private:
  grpc::ServerContextBase& call_;
  const Keyring& keys_;
};

class Guards final : public hooks::ServerInterceptorFactoryInterface {
 public:
  explicit Guards(const Keyring& keys) : keys_(keys) {}

  hooks::Interceptor* CreateServerInterceptor(hooks::ServerRpcInfo* call) override {
    if (std::string_view(call->method()).starts_with("/grpc.health.v1.Health/")) return nullptr;
    return new Guard(*call->server_context(), keys_);
  }

 private:
  const Keyring& keys_;
};

}  // namespace

absl::Status CheckKey(const grpc::ServerContextBase& call, const Keyring* keys) {
  if (keys == nullptr) return absl::OkStatus();
  const auto header = call.client_metadata().find({kKeyHeader.data(), kKeyHeader.size()});
  if (header == call.client_metadata().end()) return keys->Authenticate("").status();
  return keys->Authenticate({header->second.data(), header->second.size()}).status();
}

void RequireKeys(const Keyring& keys, grpc::ServerBuilder& builder) {
  std::vector<std::unique_ptr<hooks::ServerInterceptorFactoryInterface>> factories;
  factories.push_back(std::make_unique<Guards>(keys));
  builder.experimental().SetInterceptorCreators(std::move(factories));
}

}  // namespace sixhop::server
