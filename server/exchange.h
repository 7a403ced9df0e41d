#pragma once

#include <grpc/grpc.h>

#include <chrono>
#include <cstddef>
#include <string_view>

#include "core/base/status.h"
#include "server/service.h"

namespace sixhop::server {

inline absl::Status Cancelled() { return absl::CancelledError("the call was cancelled"); }
inline absl::Status DeadlinePassed() {
  return absl::DeadlineExceededError("the call's deadline has passed");
}

// The server's end of one gRPC call. It uses gRPC's C API, because the C++ one copies every header
// into a map to show one, and takes an event more for each call.
//
// Each method that takes a tag puts it on the completion queue once, when its step has ended. Any
// thread may start a step, but only one of each kind may be open. Destroy this when none is.
class Exchange {
 public:
  Exchange() = default;
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  // Waits for a call of the registered method. Only its headers have been read by then.
  void Await(grpc_server* server, void* method, grpc_completion_queue* queue, void* tag);
  // Empty if it is absent. `name` is in lower case.
  std::string_view Header(std::string_view name) const;
  // Negative once the deadline has passed, and infinite without one.
  std::chrono::duration<double> TimeLeft() const;

  void Receive(void* tag);
  // False if the caller has sent its last message, or has gone.
  bool received() const { return received_ != nullptr; }
  size_t received_bytes() const { return grpc_byte_buffer_length(received_); }
  // The most that the message can have once it is inflated.
  size_t max_inflated_bytes() const;
  // Frees the message's bytes. One that inflates past the limit for requests is refused there.
  absl::Status Parse(const Method& method, Message& request);
  // Of the message that was parsed last, once inflated.
  size_t parsed_bytes() const { return parsed_bytes_; }

  // Without a response, it sends only the headers.
  void Send(const Message* response, void* tag);
  // `response` may be null. A token that is not empty is sent as a trailer.
  void Finish(const absl::Status& status, const Message* response, std::string_view token,
              void* tag);
  // Ends the steps that are open.
  void Cancel(const absl::Status& status);

  // Ends when the call does. Then cancelled() says how.
  void AwaitClose(void* tag);
  bool cancelled() const { return cancelled_ != 0; }

 private:
  class Batch;

  void AddSending(Batch& batch, const Message* response);
  void AddClose(Batch& batch);

  grpc_call* call_ = nullptr;
  gpr_timespec deadline_{};
  grpc_metadata_array headers_{};
  grpc_byte_buffer* received_ = nullptr;
  grpc_byte_buffer* sending_ = nullptr;
  grpc_slice status_text_{};
  grpc_metadata trailer_{};
  size_t parsed_bytes_ = 0;
  int cancelled_ = 0;
  bool sent_headers_ = false;
  bool awaits_close_ = false;
};

}  // namespace sixhop::server
