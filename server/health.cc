#include "server/health.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "core/base/status.h"
#include "grpc/health/v1/health.grpc.pb.h"
#include "server/key_check.h"

namespace sixhop::server {
namespace {

using Request = grpc::health::v1::HealthCheckRequest;
using Response = grpc::health::v1::HealthCheckResponse;

// How long a Watch whose caller has gone may keep its thread.
constexpr std::chrono::milliseconds kWatchPollInterval{250};
// Each takes one of the threads that Check needs too.
constexpr int kMaxWatches = 256;

grpc::Status NoRequest() { return {grpc::INVALID_ARGUMENT, "the call has no valid request"}; }

}  // namespace

class Health::Implementation final : public grpc::health::v1::Health::Service {
 public:
  using Stream = grpc::ServerReaderWriter<Response, Request>;

  Implementation(std::vector<std::string> services, const Keyring* keys)
      : services_(std::move(services)), keys_(keys) {
    // As streams, which look the same on the wire, they leave it to us to read the request.
    using Handler = grpc::internal::BidiStreamingHandler<Implementation, Request, Response>;
    MarkMethodStreamed(0, new Handler(&Implementation::StreamedCheck, this));
    MarkMethodStreamed(1, new Handler(&Implementation::StreamedWatch, this));
  }

  grpc::Status StreamedCheck(grpc::ServerContext* context, Stream* stream) {
    Request request;
    if (CheckKey(*context, keys_).ok() && !stream->Read(&request)) return NoRequest();
    const Response response = Report(request.service());
    if (response.status() == Response::SERVICE_UNKNOWN) {
      return {grpc::NOT_FOUND, "there is no service " + Quote(request.service())};
    }
    stream->Write(response);
    return grpc::Status::OK;
  }

  grpc::Status StreamedWatch(grpc::ServerContext* context, Stream* writer) {
    const absl::Cleanup leave = [this] { --watches_; };
    if (++watches_ > kMaxWatches) {
      return {grpc::RESOURCE_EXHAUSTED, "the server is busy with other watchers; use Check"};
    }
    Request request;
    if (CheckKey(*context, keys_).ok() && !writer->Read(&request)) return NoRequest();
    const Response first = Report(request.service());
    writer->Write(first);
    while (!WaitForStop()) {
      if (context->IsCancelled()) return grpc::Status::CANCELLED;
    }
    if (first.status() == Response::SERVING) writer->Write(Report(request.service()));
    return {grpc::UNAVAILABLE, "the server is shutting down"};
  }

  void Stop() {
    const std::lock_guard lock(mutex_);
    stopped_ = true;
    changed_.notify_all();
  }

 private:
  Response Report(const std::string& service) {
    const bool known = service.empty() || std::ranges::contains(services_, service);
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
  const Keyring* const keys_;
  std::atomic<int> watches_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  bool stopped_ = false;
};

Health::Health(std::vector<std::string> services, const Keyring* keys)
    : implementation_(std::make_unique<Implementation>(std::move(services), keys)) {}

Health::~Health() = default;

grpc::Service* Health::service() const { return implementation_.get(); }

void Health::Stop() { implementation_->Stop(); }

}  // namespace sixhop::server
