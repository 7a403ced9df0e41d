#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "core/base/cancellation.h"
#include "server/exchange.h"

namespace sixhop::server {

// The messages of a streaming call. The handler's worker starts a step of the exchange, and blocks
// until a network thread has seen it end.
class CallStream final : public Stream {
 public:
  // What it refers to must outlive the stream.
  struct Setup {
    Exchange& exchange;
    void* tag;  // Of every step.
    const Method& method;
    const Message& first_request;
    const Cancellation& cancellation;
    std::chrono::milliseconds stall_timeout;
    std::function<absl::Status(const Message& request)> check_later_request;
  };

  explicit CallStream(Setup setup) : setup_(std::move(setup)) {}

  absl::Status Write(const Message& response) override;
  absl::StatusOr<bool> Read(Message& request) override;

  // For the network thread that takes the tag.
  void EndStep(bool ok);

 private:
  absl::Status AwaitStep();

  const Setup setup_;
  bool read_first_ = false;

  std::mutex mutex_;  // Guards step_ok_.
  std::condition_variable step_ended_;
  std::optional<bool> step_ok_;
};

}  // namespace sixhop::server
