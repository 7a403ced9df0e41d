// Streams, lanes and the backlog, on a service whose methods do what each test needs.
#include <gmock/gmock.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/sync_stream.h>

#include <thread>

#include "sixhop/v1/point.pb.h"
#include "tests/server/served_fixture.h"

namespace sixhop::test {
namespace {

using server::Access;
using server::CallContext;
using server::Lane;
using testing::HasSubstr;
using testing::StartsWith;
using Request = v1::ScrollRequest;
using Response = v1::ScrollResponse;

constexpr size_t kMessageBytes = size_t{1} << 20;
// Far more than the windows and the sockets hold.
constexpr uint32_t kEndless = 1'000;

struct Seen {
  Gate gate;
  std::atomic<uint32_t> messages = 0;
  std::promise<absl::Status> end;
};
Seen* seen = nullptr;

absl::Status Ended(const absl::Status& status) {
  seen->end.set_value(status);
  return status;
}

// Sends `limit` messages, and then fails with `after` as the text if there is one.
absl::Status Download(const CallContext& /*call*/, const Request& request,
                      server::Writer<Response> writer) {
  Response response;
  response.set_next_after(std::string(kMessageBytes, 'x'));
  for (; seen->messages < request.limit(); ++seen->messages) {
    if (const absl::Status status = writer.Write(response); !status.ok()) return Ended(status);
  }
  return Ended(request.after().empty() ? absl::OkStatus() : absl::AbortedError(request.after()));
}

// Joins the `after` of all requests.
absl::Status Upload(const CallContext& /*call*/, server::Reader<Request> reader,
                    Response& response) {
  for (Request request;; ++seen->messages) {
    const absl::StatusOr<bool> more = reader.Read(request);
    if (!more.value_or(false)) return Ended(more.status());
    response.mutable_next_after()->append(request.after());
  }
}

absl::Status Spin(const CallContext& call, const Request& /*request*/, Response& /*response*/) {
  ++seen->messages;
  Eventually([&] { return !call.cancellation.Check().ok(); });
  return Ended(call.cancellation.Check());
}

// Uses up a network thread's turn.
absl::Status Quick(const CallContext& /*call*/, const Request& /*request*/, Response& /*reply*/) {
  seen->gate.Pass();
  std::this_thread::sleep_for(std::chrono::milliseconds(3));
  return absl::OkStatus();
}

absl::Status Slow(const CallContext& call, const Request& /*request*/, Response& /*response*/) {
  ++seen->messages;
  if (call.pace() == Pace::kQuick) return absl::AbortedError("on a network thread");
  seen->gate.Pass();
  return absl::AbortedError("on a worker");
}

std::vector<server::Service> TestServices() {
  std::vector<server::Service> services = server::AllServices();
  services.push_back(
      {"test.Test",
       {ServerStream("Download", Access::kRead, &Request::collection, Download),
        ClientStream("Upload", Access::kRead, &Request::collection, Upload),
        Unary("Spin", Lane::kLong, Access::kRead, server::Scope::kWholeServer, Spin),
        server::Quick(Unary("Quick", Lane::kRead, Access::kRead, server::Scope::kAnyKey, Quick)),
        server::Quick(Unary("Slow", Lane::kRead, Access::kRead, server::Scope::kAnyKey, Slow))}});
  return services;
}

Request RequestFor(const std::string& collection, const std::string& after, uint32_t limit = 0) {
  Request request;
  request.set_collection(collection);
  request.set_after(after);
  request.set_limit(limit);
  return request;
}

class Dispatch : public ServedFixture {
 protected:
  using Stream = grpc::ClientReaderWriter<Request, Response>;

  Dispatch() {
    seen = &seen_;
    ServeWith({});
  }
  ~Dispatch() override { server_.reset(); }

  // By default, with one thread for each lane.
  void ServeWith(const server::DispatchLimits& limits) {
    key_ = "all";
    Serve(
        {.limits = limits, .drain_timeout = Timeout(10), .keys = &keys_, .services = TestServices});
  }

  std::unique_ptr<Stream> Open(const char* path) {
    using grpc::internal::RpcMethod;
    context_.AddMetadata("authorization", "Bearer " + key_);
    return std::unique_ptr<Stream>(
        grpc::internal::ClientReaderWriterFactory<Request, Response>::Create(
            channel_.get(), RpcMethod(path, RpcMethod::BIDI_STREAMING), &context_));
  }

  absl::Status HandlerEnd() { return seen_.end.get_future().get(); }

  Seen seen_;
  server::Keyring keys_{server::ParseKeys("all admin\ntenant admin c").value()};
  grpc::ClientContext context_;
  Response response_;
};

TEST_F(Dispatch, ServerStreamSendsItsMessagesAndThenItsStatus) {
  const auto stream = Open("/test.Test/Download");
  stream->WriteLast(RequestFor("c", "enough", 3), {});
  int messages = 0;
  for (; stream->Read(&response_); ++messages) {
    EXPECT_EQ(response_.next_after().size(), kMessageBytes);
  }
  EXPECT_EQ(messages, 3);
  EXPECT_EQ(stream->Finish().error_message(), "enough");
}

TEST_F(Dispatch, SlowReaderHoldsBackOnlyItsOwnStreamUntilItCancels) {
  const auto stream = Open("/test.Test/Download");
  stream->WriteLast(RequestFor("c", "", kEndless), {});
  ASSERT_TRUE(stream->Read(&response_));
  std::this_thread::sleep_for(Timeout(200));
  EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
  context_.TryCancel();
  EXPECT_TRUE(IsCancelled(HandlerEnd()));
  EXPECT_LT(seen_.messages, 64);
}

TEST_F(Dispatch, StalledStreamIsEnded) {
  ServeWith({.stall_timeout = Timeout(50)});
  const auto stream = Open("/test.Test/Upload");
  stream->Write(RequestFor("c", "a"));
  EXPECT_THAT(HandlerEnd().ToString(), HasSubstr("has not moved for 50 ms"));
  EXPECT_EQ(stream->Finish().error_code(), grpc::DEADLINE_EXCEEDED);
}

TEST_F(Dispatch, ShutdownEndsAStreamThatWaits) {
  const auto stream = Open("/test.Test/Download");
  stream->WriteLast(RequestFor("c", "", kEndless), {});
  ASSERT_TRUE(stream->Read(&response_));
  server_.reset();
  EXPECT_TRUE(IsCancelled(HandlerEnd()));
}

TEST_F(Dispatch, ClientStreamReadsEveryRequestInOrder) {
  key_ = "tenant";
  const auto stream = Open("/test.Test/Upload");
  stream->Write(RequestFor("c", "a"));
  stream->Write(RequestFor("", "b"));
  stream->WriteLast(RequestFor("c", "c"), {});
  ASSERT_TRUE(stream->Read(&response_));
  EXPECT_EQ(response_.next_after(), "abc");
  EXPECT_TRUE(stream->Finish().ok());
}

TEST_F(Dispatch, LaterRequestCannotNameAnotherCollection) {
  key_ = "tenant";
  const auto stream = Open("/test.Test/Upload");
  stream->Write(RequestFor("c", "a"));
  stream->WriteLast(RequestFor("other", "b"), {});
  EXPECT_EQ(stream->Finish().error_code(), grpc::PERMISSION_DENIED);
}

TEST_F(Dispatch, CancelledUploadDoesNotLookComplete) {
  const auto stream = Open("/test.Test/Upload");
  stream->Write(RequestFor("c", "a"));
  ASSERT_TRUE(Eventually([&] { return seen_.messages == 1; }));
  context_.TryCancel();
  EXPECT_TRUE(IsCancelled(HandlerEnd()));
}

TEST_F(Dispatch, CallWithoutARequestIsRefused) {
  const auto stream = Open("/test.Test/Upload");
  stream->WritesDone();
  EXPECT_EQ(stream->Finish().error_code(), grpc::INVALID_ARGUMENT);
}

TEST_F(Dispatch, CallWithoutAKeyIsRefusedBeforeItSendsARequest) {
  key_ = "wrong";
  EXPECT_EQ(Open("/sixhop.v1.PointService/Upsert")->Finish().error_code(), grpc::UNAUTHENTICATED);
}

TEST_F(Dispatch, MethodForTheWholeServerRefusesALimitedKey) {
  key_ = "tenant";
  EXPECT_TRUE(IsPermissionDenied(CallBytes("test.Test.Spin", "").status()));
}

TEST_F(Dispatch, LongCallHoldsUpNoReadAndStopsWhenCancelled) {
  const auto stream = Open("/test.Test/Spin");
  stream->WriteLast({}, {});
  ASSERT_TRUE(Eventually([&] { return seen_.messages == 1; }));
  EXPECT_EQ(Call(kCount, "collection: 'c'"), "count: 3");
  context_.TryCancel();
  EXPECT_TRUE(IsCancelled(HandlerEnd()));
}

TEST_F(Dispatch, QuickCallThatWouldTakeLongMovesToAWorker) {
  seen_.gate.Close();
  auto slow = std::async(std::launch::async, [this] { return CallBytes("test.Test.Slow", ""); });
  ASSERT_TRUE(seen_.gate.AwaitHeld());
  // It holds the one worker, and not the one network thread.
  EXPECT_THAT(Call(kSearch, "collection: 'c' id: 'a'"), StartsWith("hits"));
  seen_.gate.Open();
  EXPECT_EQ(slow.get().status(), absl::AbortedError("on a worker"));
  EXPECT_EQ(seen_.messages, 2);
}

TEST_F(Dispatch, QuickCallsThatPileUpAreRefusedPastTheBacklog) {
  constexpr int kCalls = 32;
  ServeWith({.max_backlog_calls = 2});
  seen_.gate.Close();
  std::vector<std::future<absl::Status>> calls;
  for (int i = 0; i < kCalls; ++i) {
    calls.push_back(std::async(std::launch::async,
                               [this] { return CallBytes("test.Test.Quick", "").status(); }));
    ASSERT_TRUE(seen_.gate.AwaitHeld());
  }
  // The one network thread is held, so the others wait in the socket.
  std::this_thread::sleep_for(Timeout(300));
  seen_.gate.Open();
  int answered = 0;
  for (auto& call : calls) {
    if (const absl::Status status = call.get(); status.ok()) {
      ++answered;
    } else {
      EXPECT_THAT(status.ToString(), StartsWith("RESOURCE_EXHAUSTED: the server is busy"));
    }
  }
  EXPECT_GE(answered, 3);
  EXPECT_LT(answered, kCalls);
  EXPECT_EQ(server_->Statistics().refusals[0], kCalls - answered);
}

}  // namespace
}  // namespace sixhop::test
