#include "tests/client/cpp/fake_server.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace sixhop::client {

class FakeServer::Service : public grpc::CallbackGenericService {
 public:
  Service() {
    int port = 0;
    server_ = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port)
                  .RegisterCallbackGenericService(this)
                  .BuildAndStart();
    address_ = "127.0.0.1:" + std::to_string(port);
  }

  ~Service() override { server_->Shutdown(); }

  const std::string& address() const { return address_; }

  void On(const std::string& method, BytesHandler handler) {
    const std::lock_guard lock(mutex_);
    handlers_["/" + method] = std::move(handler);
  }

  void SetToken(const std::string& token) {
    const std::lock_guard lock(mutex_);
    token_ = token;
  }

  std::vector<std::string> Headers(const std::string& method, const std::string& key) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> values;
    for (auto& headers : calls_["/" + method]) values.push_back(headers[key]);
    return values;
  }

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const std::lock_guard lock(mutex_);
    auto& headers = calls_[context->method()].emplace_back();
    for (const auto& [key, value] : context->client_metadata()) {
      headers[{key.data(), key.size()}] = {value.data(), value.size()};
    }
    if (!token_.empty()) context->AddTrailingMetadata("sixhop-token", token_);
    const auto found = handlers_.find(context->method());
    if (found == handlers_.end()) return CallbackGenericService::CreateReactor(context);
    return new Call(*this, found->second);
  }

 private:
  class Call : public grpc::ServerGenericBidiReactor {
   public:
    Call(Service& service, BytesHandler handler) : service_(service), handler_(std::move(handler)) {
      StartRead(&buffer_);
    }

    void OnReadDone(bool ok) override {
      if (!ok) return Finish(grpc::Status::CANCELLED);
      const std::lock_guard lock(service_.mutex_);
      service_.threads_.emplace_back([this] { Answer(); });
    }

    void OnDone() override { delete this; }

   private:
    void Answer() {
      grpc::Slice request;
      if (!buffer_.DumpToSingleSlice(&request).ok()) return Finish(grpc::Status::CANCELLED);
      std::string reply;
      const absl::Status status = handler_({request.begin(), request.end()}, reply);
      if (!status.ok()) {
        return Finish(
            {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())});
      }
      const grpc::Slice slice(reply);
      buffer_ = grpc::ByteBuffer(&slice, 1);
      StartWriteAndFinish(&buffer_, {}, grpc::Status::OK);
    }

    Service& service_;
    BytesHandler handler_;
    grpc::ByteBuffer buffer_;
  };

  std::string address_;
  std::unique_ptr<grpc::Server> server_;
  std::mutex mutex_;
  std::map<std::string, BytesHandler> handlers_;
  std::string token_;
  std::map<std::string, std::vector<std::map<std::string, std::string>>> calls_;
  std::vector<std::jthread> threads_;
};

FakeServer::FakeServer() : service_(std::make_unique<Service>()) {}
FakeServer::~FakeServer() = default;

const std::string& FakeServer::address() const { return service_->address(); }

void FakeServer::SetToken(const std::string& token) { service_->SetToken(token); }

std::vector<std::string> FakeServer::Headers(const std::string& method,
                                             const std::string& key) const {
  return service_->Headers(method, key);
}

void FakeServer::OnBytes(const std::string& method, BytesHandler handler) {
  service_->On(method, std::move(handler));
}

}  // namespace sixhop::client
