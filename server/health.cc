#include "server/health.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "core/base/status.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace sixhop::server {
namespace {

using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

// How long a Watch whose caller has gone may keep its thread.
constexpr std::chrono::milliseconds kWatchPollInterval{250};

}  // namespace

class Health::Implementation final : public grpc::health::v1::Health::Service {
 public:
  explicit Implementation(std::vector<std::string> services) : services_(std::move(services)) {}

  grpc::Status Check(grpc::ServerContext* /*context*/, const Request* request,
                     Response* response) override {
    *response = Report(request->service());
    if (response->status() != Response::SERVICE_UNKNOWN) return grpc::Status::OK;
    return {grpc::NOT_FOUND, "there is no service " + Quote(request->service())};
  }

  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override {
    const Response first = Report(request->service());
    writer->Write(first);
    while (!WaitForStop()) {
      if (context->IsCancelled()) return grpc::Status::CANCELLED;
    }
    if (first.status() == Response::SERVING) writer->Write(Report(request->service()));
    return {grpc::UNAVAILABLE, "the server is shutting down"};
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }

 private:
  Response Report(const std::string& service) {
    const bool known = service.empty() || std::ranges::count(services_, service) > 0;
    const std::lock_guard lock(mutex_);
    Response response;
    response.set_status(stopped_ ? Response::NOT_SERVING : Response::SERVING);
    if (!known) response.set_status(Response::SERVICE_UNKNOWN);
    return response;
  }

  bool WaitForStop() {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, kWatchPollInterval, [&] { return stopped_; });
  }

  const std::vector<std::string> services_;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopped_ = false;
};

Health::Health(std::vector<std::string> services)
    : implementation_(std::make_unique<Implementation>(std::move(services))) {}

Health::~Health() = default;

grpc::Service* Health::service() const { return implementation_.get(); }

void Health::Stop() { implementation_->Stop(); }

}  // namespace sixhop::server
