#include "bench/driver/grpc_load.h"

#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include <memory>
#include <optional>
#include <vector>

#include "core/base/status.h"
#include "sixhop/v1/search.pb.h"

namespace sixhop::bench {
namespace {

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

}  // namespace

double SearchUnderLoad(const Load& load, const Matrix& queries) {
  const std::string method = "/sixhop.v1.SearchService/Search";
  const std::vector<grpc::ByteBuffer> requests = Requests(load, queries);
  grpc::ChannelArguments arguments;
  // Channels would otherwise share one connection.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  std::vector<grpc::GenericStub> stubs;
  stubs.reserve(load.connections);
  for (size_t i = 0; i < load.connections; ++i) {
    stubs.emplace_back(
        grpc::CreateCustomChannel(load.address, grpc::InsecureChannelCredentials(), arguments));
  }

  grpc::CompletionQueue queue;
  std::vector<Call> calls(load.calls_in_flight);
  size_t started = 0;
  const auto start = [&](Call& call) {
    if (started == load.calls) return;
    // The reader lives in the memory of its context's call.
    call.reader.reset();
    call.reader = stubs[(&call - calls.data()) % stubs.size()].PrepareUnaryCall(
        &call.context.emplace(), method, requests[started++ % requests.size()], &queue);
    call.reader->StartCall();
    call.reader->Finish(&call.reply, &call.status, &call);
  };

  const Stopwatch watch;
  for (Call& call : calls) start(call);
  for (size_t ended = 0; ended < load.calls; ++ended) {
    void* tag = nullptr;
    bool ok = false;
    SIXHOP_CHECK(queue.Next(&tag, &ok) && ok);
    Call& call = *static_cast<Call*>(tag);
    if (!call.status.ok()) OrExit(absl::UnknownError(call.status.error_message()));
    start(call);
  }
  return watch.seconds();
}

}  // namespace sixhop::bench
