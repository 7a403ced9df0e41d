#include "server/call_stream.h"

#include <google/protobuf/message.h>

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace sixhop::server {

absl::Status CallStream::Write(const Message& response) {
  SIXHOP_RETURN_IF_ERROR(setup_.cancellation.Check());
  setup_.exchange.Send(&response, setup_.tag);
  return AwaitStep();
}

absl::StatusOr<bool> CallStream::Read(Message& request) {
  if (!std::exchange(read_first_, true)) {
    request.CopyFrom(setup_.first_request);
    return true;
  }
  Exchange& exchange = setup_.exchange;
  exchange.Receive(setup_.tag);
  SIXHOP_RETURN_IF_ERROR(AwaitStep());
  if (!exchange.received()) {
    // A cancellation looks like the end, and news of it may come later. Sending tells them apart.
    exchange.Send(nullptr, setup_.tag);
    SIXHOP_RETURN_IF_ERROR(AwaitStep());
    return false;
  }
  SIXHOP_RETURN_IF_ERROR(exchange.Parse(setup_.method, request));
  SIXHOP_RETURN_IF_ERROR(setup_.check_later_request(request));
  return true;
}

void CallStream::EndStep(bool ok) {
  const std::lock_guard lock(mutex_);
  step_ok_ = ok;
  step_ended_.notify_one();
}

absl::Status CallStream::AwaitStep() {
  std::unique_lock lock(mutex_);
  const auto ended = [this] { return step_ok_.has_value(); };
  const std::chrono::milliseconds stall_timeout = setup_.stall_timeout;
  const auto patience =
      std::min<std::chrono::duration<double>>(stall_timeout, setup_.exchange.TimeLeft());
  absl::Status status;
  if (!step_ended_.wait_for(lock, patience, ended)) {
    status = patience < stall_timeout
                 ? DeadlinePassed()
                 : absl::DeadlineExceededError(
                       absl::StrCat("the stream has not moved for ", stall_timeout.count(), " ms"));
    lock.unlock();
    setup_.exchange.Cancel(status);
    lock.lock();
    step_ended_.wait(lock, ended);
  }
  if (!*std::exchange(step_ok_, std::nullopt)) status.Update(Cancelled());
  status.Update(setup_.cancellation.Check());
  return status;
}

}  // namespace sixhop::server
