#include "bench/driver/grpc_load.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/status.h"
#include "sixhop/v1/search.pb.h"

namespace sixhop::bench {
namespace {

constexpr char kSearchMethod[] = "/sixhop.v1.SearchService/Search";
constexpr char kHealthMethod[] = "/grpc.health.v1.Health/Check";
constexpr std::chrono::seconds kConnectTimeout{30};

struct Call {
  std::optional<grpc::ClientContext> context;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> reader;
  grpc::ByteBuffer reply;
  grpc::Status status;
};

std::vector<grpc::ByteBuffer> Requests(const Load& load, const Matrix& queries) {
  v1::SearchRequest request;
  request.set_collection(load.collection);
  request.mutable_options()->set_k(load.k);
  request.mutable_options()->set_target_recall(load.target_recall);
  request.mutable_options()->set_omit_payload(true);
  std::vector<grpc::ByteBuffer> requests;
  for (size_t i = 0; i < queries.rows(); ++i) {
    request.mutable_vector()->set_data(queries.row(i).data(), queries.row(i).size_bytes());
    const grpc::Slice bytes(request.SerializeAsString());
    requests.emplace_back(&bytes, 1);
  }
  return requests;
}

std::vector<grpc::GenericStub> Connect(const std::string& address, size_t connections) {
  grpc::ChannelArguments arguments;
  // Channels would otherwise share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  std::vector<grpc::GenericStub> stubs;
  stubs.reserve(connections);
  for (size_t i = 0; i < connections; ++i) {
    const auto channel =
        grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
    SIXHOP_CHECK(channel->WaitForConnected(std::chrono::system_clock::now() + kConnectTimeout));
    stubs.emplace_back(channel);
  }
  return stubs;
}

void Start(Call& call, grpc::GenericStub& stub, const grpc::ByteBuffer& request,
           grpc::CompletionQueue& queue, const std::string& method = kSearchMethod) {
  call.reader = stub.PrepareUnaryCall(&*call.context, method, request, &queue);
  call.reader->StartCall();
  call.reader->Finish(&call.reply, &call.status, &call);
}

// Waits for the next call to end, which must succeed.
Call& Finished(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  SIXHOP_CHECK(queue.Next(&tag, &ok) && ok);
  Call& call = *static_cast<Call*>(tag);
  if (!call.status.ok()) OrExit(absl::UnknownError(call.status.error_message()));
  return call;
}

void Count(const grpc::Status& status, LoadSecond& second) {
  if (status.ok()) {
    ++second.answered;
  } else if (status.error_code() == grpc::RESOURCE_EXHAUSTED) {
    ++second.refused;
  } else if (status.error_code() == grpc::DEADLINE_EXCEEDED) {
    ++second.late;
  } else {
    OrExit(absl::UnknownError(status.error_message()));
  }
}

}  // namespace

double TimeUnaryCalls(const std::string& address, const std::string& method,
                      std::span<const std::string> requests, double max_seconds) {
  grpc::GenericStub stub = Connect(address, 1).front();
  grpc::CompletionQueue queue;
  const auto run = [&](const std::string& path, const std::string& request) {
    const grpc::Slice bytes(request.data(), request.size(), grpc::Slice::STATIC_SLICE);
    Call call;
    call.context.emplace();
    Start(call, stub, {&bytes, 1}, queue, path);
    Finished(queue);
  };
  run(kHealthMethod, "");  // The first call on a connection takes longer.
  const Stopwatch watch;
  const auto wanted = [&](size_t i) {
    return i == 0 || (i < requests.size() && watch.seconds() < max_seconds);
  };
  return TimeCalls(1, wanted, [&](size_t i) { run(method, requests[i]); }).p50_seconds;
}

double SearchUnderLoad(const Load& load, const Matrix& queries) {
  const std::vector<grpc::ByteBuffer> requests = Requests(load, queries);
  std::vector<grpc::GenericStub> stubs = Connect(load.address, load.connections);
  grpc::CompletionQueue queue;
  std::vector<Call> calls(load.calls_in_flight);
  size_t started = 0;
  const auto start = [&](Call& call) {
    if (started == load.calls) return;
    // The reader lives in the memory of its context's call.
    call.reader.reset();
    call.context.emplace();
    Start(call, stubs[(&call - calls.data()) % stubs.size()], requests[started++ % requests.size()],
          queue);
  };

  const Stopwatch watch;
  for (Call& call : calls) start(call);
  for (size_t ended = 0; ended < load.calls; ++ended) start(Finished(queue));
  return watch.seconds();
}

std::vector<LoadSecond> OfferLoad(const Load& load, const Matrix& queries, double calls_per_second,
                                  int deadline_ms, size_t seconds) {
  const std::vector<grpc::ByteBuffer> requests = Requests(load, queries);
  std::vector<grpc::GenericStub> stubs = Connect(load.address, load.connections);
  grpc::CompletionQueue queue;
  std::vector<LoadSecond> counts(seconds + 1);  // The last takes the calls that end afterwards.
  const Stopwatch watch;
  for (size_t started = 0, ended = 0;;) {
    const double now = watch.seconds();
    const size_t second = std::min(static_cast<size_t>(now), seconds);
    if (second == seconds && ended == started) break;
    const auto clock = std::chrono::system_clock::now();
    const bool due = second < seconds && started - ended < load.calls_in_flight &&
                     static_cast<double>(started) < now * calls_per_second;
    if (due) {
      Call& call = *new Call;
      call.context.emplace().set_deadline(clock + std::chrono::milliseconds(deadline_ms));
      Start(call, stubs[started % stubs.size()], requests[started % requests.size()], queue);
      ++started;
      ++counts[second].offered;
    }
    // Replies come first, or a generator that falls behind would let them expire unread.
    void* tag = nullptr;
    bool ok = false;
    auto until = due ? decltype(clock)() : clock + std::chrono::microseconds(100);
    for (; queue.AsyncNext(&tag, &ok, until) == grpc::CompletionQueue::GOT_EVENT; until = {}) {
      const std::unique_ptr<Call> call(static_cast<Call*>(tag));
      Count(call->status, counts[second]);
      ++ended;
    }
  }
  counts.pop_back();
  return counts;
}

}  // namespace sixhop::bench
