#include "server/exchange.h"

#include <google/protobuf/io/gzip_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/message.h>
#include <grpc/byte_buffer.h>

#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/model/limits.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

namespace io = google::protobuf::io;

// The limit of the deflate format, which both of gRPC's algorithms use.
constexpr size_t kMaxInflationRatio = 1'032;

std::string_view Text(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

class SliceStream final : public io::ZeroCopyInputStream {
 public:
  explicit SliceStream(const grpc_slice_buffer& buffer) : slices_(buffer.slices, buffer.count) {}

  bool Next(const void** data, int* size) override {
    for (; unread_.empty(); slices_ = slices_.subspan(1)) {
      if (slices_.empty()) return false;
      unread_ = Text(slices_.front());
    }
    *data = unread_.data();
    *size = static_cast<int>(unread_.size());
    position_ += *size;
    unread_.remove_prefix(unread_.size());
    return true;
  }

  void BackUp(int count) override {
    unread_ = {unread_.data() - count, static_cast<size_t>(count)};
    position_ -= count;
  }

  bool Skip(int count) override {
    const void* data = nullptr;
    for (int size = 0; count > 0; count -= size) {
      if (!Next(&data, &size)) return false;
    }
    if (count < 0) BackUp(-count);
    return true;
  }

  int64_t ByteCount() const override { return position_; }

 private:
  std::span<const grpc_slice> slices_;
  std::string_view unread_;
  int64_t position_ = 0;
};

// gRPC would inflate all of it before it looks at the size.
absl::StatusOr<std::string> Inflate(const grpc_slice_buffer& compressed) {
  SliceStream slices(compressed);
  io::GzipInputStream stream(&slices);
  std::string bytes;
  const void* data = nullptr;
  for (int size = 0; stream.Next(&data, &size);) {
    if (bytes.size() + size > kMaxRequestBytes) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "the request inflates to more than ", kMaxRequestBytes, " bytes; send less in one call"));
    }
    bytes.append(static_cast<const char*>(data), size);
  }
  if (stream.ZlibErrorCode() != Z_STREAM_END) {
    return absl::InvalidArgumentError("the request's compressed bytes are damaged or cut short");
  }
  return bytes;
}

// `open` returns a new stream over the request's bytes.
template <class Open>
absl::Status ParseBytes(const Method& method, Message& request, const Open& open) {
  if (method.screen != nullptr) {
    auto bytes = open();
    SIXHOP_RETURN_IF_ERROR(method.screen(bytes));
  }
  auto bytes = open();
  return request.ParseFromZeroCopyStream(&bytes) ? absl::OkStatus() : ExplainParseFailure(request);
}

}  // namespace

class Exchange::Batch {
 public:
  grpc_op::grpc_op_data& Add(grpc_op_type type) {
    steps_[count_].op = type;
    return steps_[count_++].data;
  }

  void Start(grpc_call* call, void* tag) {
    SIXHOP_CHECK(grpc_call_start_batch(call, steps_.data(), count_, tag, nullptr) == GRPC_CALL_OK);
  }

 private:
  std::array<grpc_op, 4> steps_{};
  size_t count_ = 0;
};

Exchange::~Exchange() {
  if (received_ != nullptr) grpc_byte_buffer_destroy(received_);
  if (sending_ != nullptr) grpc_byte_buffer_destroy(sending_);
  grpc_slice_unref(status_text_);
  grpc_slice_unref(trailer_.value);
  grpc_metadata_array_destroy(&headers_);
  if (call_ != nullptr) grpc_call_unref(call_);
}

void Exchange::Await(grpc_server* server, void* method, grpc_completion_queue* queue, void* tag) {
  SIXHOP_CHECK(grpc_server_request_registered_call(server, method, &call_, &deadline_, &headers_,
                                                   nullptr, queue, queue, tag) == GRPC_CALL_OK);
}

std::string_view Exchange::Header(std::string_view name) const {
  for (const grpc_metadata& header : std::span(headers_.metadata, headers_.count)) {
    if (Text(header.key) == name) return Text(header.value);
  }
  return {};
}

std::chrono::duration<double> Exchange::TimeLeft() const {
  using Seconds = std::chrono::duration<double>;
  if (deadline_.tv_sec == std::numeric_limits<int64_t>::max()) {
    return Seconds(std::numeric_limits<double>::infinity());
  }
  const gpr_timespec left = gpr_time_sub(deadline_, gpr_now(deadline_.clock_type));
  return Seconds(left.tv_sec) + std::chrono::nanoseconds(left.tv_nsec);
}

void Exchange::Receive(void* tag) {
  if (received_ != nullptr) grpc_byte_buffer_destroy(std::exchange(received_, nullptr));
  Batch batch;
  batch.Add(GRPC_OP_RECV_MESSAGE).recv_message.recv_message = &received_;
  batch.Start(call_, tag);
}

size_t Exchange::max_inflated_bytes() const {
  if (received_->data.raw.compression == GRPC_COMPRESS_NONE) return received_bytes();
  return std::min<size_t>(received_bytes() * kMaxInflationRatio, kMaxRequestBytes);
}

absl::Status Exchange::Parse(const Method& method, Message& request) {
  const std::unique_ptr<grpc_byte_buffer, void (*)(grpc_byte_buffer*)> buffer(
      std::exchange(received_, nullptr), grpc_byte_buffer_destroy);
  const grpc_slice_buffer& slices = buffer->data.raw.slice_buffer;
  if (buffer->data.raw.compression == GRPC_COMPRESS_NONE) {
    parsed_bytes_ = slices.length;
    return ParseBytes(method, request, [&] { return SliceStream(slices); });
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::string bytes, Inflate(slices));
  parsed_bytes_ = bytes.size();
  return ParseBytes(method, request, [&] {
    return io::ArrayInputStream(bytes.data(), static_cast<int>(bytes.size()));
  });
}

void Exchange::AddSending(Batch& batch, const Message* response) {
  if (!std::exchange(sent_headers_, true)) batch.Add(GRPC_OP_SEND_INITIAL_METADATA);
  if (response == nullptr) return;
  grpc_slice slice = grpc_slice_malloc(response->ByteSizeLong());
  response->SerializeWithCachedSizesToArray(GRPC_SLICE_START_PTR(slice));
  if (sending_ != nullptr) grpc_byte_buffer_destroy(sending_);
  sending_ = grpc_raw_byte_buffer_create(nullptr, 0);
  grpc_slice_buffer_add(&sending_->data.raw.slice_buffer, slice);
  batch.Add(GRPC_OP_SEND_MESSAGE).send_message.send_message = sending_;
}

void Exchange::AddClose(Batch& batch) {
  if (std::exchange(awaits_close_, true)) return;
  batch.Add(GRPC_OP_RECV_CLOSE_ON_SERVER).recv_close_on_server.cancelled = &cancelled_;
}

void Exchange::Send(const Message* response, void* tag) {
  Batch batch;
  AddSending(batch, response);
  batch.Start(call_, tag);
}

void Exchange::Finish(const absl::Status& status, const Message* response, std::string_view token,
                      void* tag) {
  Batch batch;
  AddSending(batch, response);
  auto& end = batch.Add(GRPC_OP_SEND_STATUS_FROM_SERVER).send_status_from_server;
  end.status = static_cast<grpc_status_code>(status.code());
  if (!status.ok()) {
    status_text_ = grpc_slice_from_copied_string(StatusText(status).c_str());
    end.status_details = &status_text_;
  }
  if (!token.empty()) {
    trailer_.key = grpc_slice_from_static_buffer(kTokenHeader.data(), kTokenHeader.size());
    trailer_.value = grpc_slice_from_copied_buffer(token.data(), token.size());
    end.trailing_metadata = &trailer_;
    end.trailing_metadata_count = 1;
  }
  AddClose(batch);
  batch.Start(call_, tag);
}

void Exchange::Cancel(const absl::Status& status) {
  grpc_call_cancel_with_status(call_, static_cast<grpc_status_code>(status.code()),
                               StatusText(status).c_str(), nullptr);
}

void Exchange::AwaitClose(void* tag) {
  Batch batch;
  AddClose(batch);
  batch.Start(call_, tag);
}

}  // namespace sixhop::server
