#include "tests/server/served_fixture.h"

#include <google/protobuf/text_format.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

namespace sixhop::test {
namespace {

namespace protobuf = google::protobuf;

const protobuf::MethodDescriptor& FindMethod(const std::string& name) {
  const auto* method = protobuf::DescriptorPool::generated_pool()->FindMethodByName(name);
  SIXHOP_CHECK(method != nullptr);
  return *method;
}

std::unique_ptr<protobuf::Message> NewMessage(const protobuf::Descriptor* type) {
  return std::unique_ptr<protobuf::Message>(
      protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

}  // namespace

ServedFixture::ServedFixture() : engine_(Engine::Open(store_).value()) {
  Serve();
  Call(kCreate, "name: 'c' dimension: 2 metric: METRIC_L2");
  EXPECT_EQ(Call(kUpsert, R"(collection: 'c'
                             points { id: 'a' vector { values: [0, 0] } payload: '{"n":1}' }
                             points { id: 'b' vector { values: [3, 4] } payload: '{"n":2}' }
                             points { id: 'bare' })"),
            "changed: 3");
}

ServedFixture::~ServedFixture() {
  gate_.Open();
  channel_.reset();
}

void ServedFixture::Serve(server::ServerOptions options) {
  channel_.reset();
  options.listen.port = 0;
  server_ = server::Server::Start(*engine_, options).value();
  grpc::ChannelArguments arguments;
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = grpc::CreateCustomChannel("ipv4:" + server_->address().ToString(),
                                       grpc::InsecureChannelCredentials(), arguments);
}

absl::StatusOr<std::string> ServedFixture::CallBytes(const std::string& method,
                                                     const std::string& request,
                                                     Timeout timeout) const {
  std::string path = '/' + method;
  path[path.rfind('.')] = '/';
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + timeout);
  if (!key_.empty()) context.AddMetadata("authorization", "Bearer " + key_);
  grpc::Slice slice(request);
  grpc::CompletionQueue queue;
  grpc::ByteBuffer reply;
  grpc::Status status;
  const auto call =
      grpc::GenericStub(channel_).PrepareUnaryCall(&context, path, {&slice, 1}, &queue);
  call->StartCall();
  call->Finish(&reply, &status, &status);
  void* tag = nullptr;
  bool ok = false;
  queue.Next(&tag, &ok);
  if (status.ok()) status = reply.DumpToSingleSlice(&slice);
  if (status.ok()) return std::string(slice.begin(), slice.end());
  return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
}

std::string ServedFixture::Call(const std::string& method, const std::string& request,
                                Timeout timeout) const {
  const auto message = NewMessage(FindMethod(method).input_type());
  EXPECT_TRUE(protobuf::TextFormat::ParseFromString(request, message.get())) << request;
  const absl::StatusOr<std::string> bytes =
      CallBytes(method, message->SerializeAsString(), timeout);
  if (!bytes.ok()) return bytes.status().ToString();
  const auto reply = NewMessage(FindMethod(method).output_type());
  EXPECT_TRUE(reply->ParseFromString(*bytes));
  return reply->ShortDebugString();
}

std::future<std::string> ServedFixture::CallLater(const std::string& method,
                                                  const std::string& request) const {
  return std::async(std::launch::async, [=, this] { return Call(method, request); });
}

bool ServedFixture::AwaitQueued(server::Lane lane, size_t count) const {
  return Eventually(
      [&] { return server_->Statistics().queued_calls[static_cast<size_t>(lane)] == count; });
}

void ServedFixture::HoldAt(MemoryStore::Call call) {
  gate_.Close();
  store_.SetHook(call, MemoryStore::When::kBefore, [this] {
    gate_.Pass();
    return absl::OkStatus();
  });
}

}  // namespace sixhop::test
