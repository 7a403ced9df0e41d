// The client itself, and its calls on collections.
#include "client/cpp/client.h"

#include <google/protobuf/wrappers.pb.h>

#include <algorithm>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cpp/session.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/collection.pb.h"

namespace sixhop::client {
namespace {

constexpr std::chrono::milliseconds kFirstPollPause{5};
constexpr std::chrono::milliseconds kMaxPollPause{100};

std::string CollectionMethod(const char* name) {
  return absl::StrCat("/sixhop.v1.CollectionService/", name);
}

v1::Metric ToMessage(Metric metric) {
  switch (metric) {
    case Metric::kCosine:
      return v1::METRIC_COSINE;
    case Metric::kL2:
      return v1::METRIC_L2;
    case Metric::kDot:
      return v1::METRIC_DOT;
  }
  return v1::METRIC_UNSPECIFIED;
}

v1::CollectionOptions ToMessage(const CollectionOptions& options) {
  v1::CollectionOptions message;
  if (options.m) message.set_m(*options.m);
  if (options.ef_construction) message.set_ef_construction(*options.ef_construction);
  if (options.graph_threshold) message.set_graph_threshold(*options.graph_threshold);
  if (options.target_recall) message.set_target_recall(*options.target_recall);
  if (options.lsh) message.set_lsh(*options.lsh);
  if (options.memory) {
    message.set_memory(options.memory == Memory::kCompact ? v1::MEMORY_COMPACT
                                                          : v1::MEMORY_RESIDENT);
  }
  if (options.shards) message.set_shards(*options.shards);
  if (options.replicas) message.set_replicas(*options.replicas);
  return message;
}

CollectionOptions FromMessage(const v1::CollectionOptions& message) {
  return {
      .m = message.m(),
      .ef_construction = message.ef_construction(),
      .graph_threshold = message.graph_threshold(),
      .target_recall = message.target_recall(),
      .lsh = message.lsh(),
      .memory = message.memory() == v1::MEMORY_COMPACT ? Memory::kCompact : Memory::kResident,
      .shards = message.shards(),
      .replicas = message.replicas(),
  };
}

Histogram FromMessage(const v1::Histogram& message) {
  return {{message.upper_bounds().begin(), message.upper_bounds().end()},
          {message.counts().begin(), message.counts().end()},
          message.sum()};
}

SearchStatistics FromMessage(const v1::SearchStatistics& message) {
  return {
      .plan_counts = {message.plan_counts().begin(), message.plan_counts().end()},
      .distance_counts = FromMessage(message.distance_counts()),
      .relative_contrast = FromMessage(message.relative_contrast()),
      .audited_count = message.audited_count(),
      .measured_recall = IfSet(message.has_measured_recall(), message.measured_recall()),
      .audited_target_recall =
          IfSet(message.has_audited_target_recall(), message.audited_target_recall()),
  };
}

}  // namespace

CollectionInfo ReadInfo(const v1::Collection& message) {
  return {
      .name = message.name(),
      .dimension = message.dimension(),
      .metric = message.metric() == v1::METRIC_L2    ? Metric::kL2
                : message.metric() == v1::METRIC_DOT ? Metric::kDot
                                                     : Metric::kCosine,
      .options = FromMessage(message.options()),
      .aliases = {message.aliases().begin(), message.aliases().end()},
      .state = message.state() == v1::COLLECTION_STATE_READY    ? CollectionState::kReady
               : message.state() == v1::COLLECTION_STATE_FAILED ? CollectionState::kFailed
                                                                : CollectionState::kLoading,
      .error = message.error(),
      .point_count = message.point_count(),
      .vector_count = message.vector_count(),
      .pending_count = message.pending_count(),
      .indexed = message.indexed(),
      .memory_bytes = message.memory_bytes(),
      .indexed_fields = {message.indexed_fields().begin(), message.indexed_fields().end()},
      .simd_target = message.simd_target(),
      .searches = FromMessage(message.searches()),
  };
}

Client::Client(std::string_view address, const ClientOptions& options)
    : session_(std::make_shared<Session>(address, options)), options_(options) {}

Client::Client(const std::vector<std::string>& addresses, const ClientOptions& options)
    : Client(absl::StrJoin(addresses, ","), options) {}

const std::string& Client::address() const { return session_->address(); }

Client Client::WithTimeout(std::chrono::milliseconds timeout) const {
  Client copy = *this;
  copy.options_.timeout = timeout;
  return copy;
}

Client Client::WithCancellation(std::function<absl::Status()> check_cancelled) const {
  Client copy = *this;
  copy.options_.check_cancelled = std::move(check_cancelled);
  return copy;
}

absl::Status Client::Call(const std::string& method, const Message& request, Message& reply) const {
  return session_->Call(method, request, reply, options_);
}

absl::Status Client::CallWithReplies(const std::string& method, const Message& request,
                                     Message& reply,
                                     const std::function<absl::Status()>& on_reply) const {
  return session_->Stream(method, request, options_, [&](const Connection& to, Envelope& envelope) {
    return to.CallWithReplies(method, request, reply, on_reply, options_, envelope);
  });
}

absl::Status Client::CallWithRequests(const std::string& method, const Message& request,
                                      const std::function<absl::StatusOr<bool>()>& next_request,
                                      Message& reply) const {
  return session_->Stream(method, request, options_, [&](const Connection& to, Envelope& envelope) {
    return to.CallWithRequests(method, request, next_request, reply, options_, envelope);
  });
}

absl::Status Client::Health() const {
  // gRPC ships no generated health client. These two have the wire form of its messages.
  const google::protobuf::StringValue whole_server;
  google::protobuf::Int32Value serving_status;
  constexpr int kServing = 1;
  RETURN_IF_ERROR(Call("/grpc.health.v1.Health/Check", whole_server, serving_status));
  if (serving_status.value() == kServing) return absl::OkStatus();
  return absl::UnavailableError("the server answers, but is starting or shutting down");
}

absl::StatusOr<CollectionInfo> Client::CreateCollection(std::string_view collection,
                                                        uint32_t dimension, Metric metric,
                                                        const CollectionOptions& options) const {
  v1::CreateRequest request;
  RETURN_IF_ERROR(SetText("name", collection, request.mutable_name()));
  request.set_dimension(dimension);
  request.set_metric(ToMessage(metric));
  *request.mutable_options() = ToMessage(options);
  v1::CreateResponse reply;
  RETURN_IF_ERROR(Call(CollectionMethod("Create"), request, reply));
  return ReadInfo(reply.collection());
}

absl::StatusOr<CollectionInfo> Client::DescribeCollection(std::string_view collection) const {
  v1::CollectionServiceGetRequest request;
  RETURN_IF_ERROR(SetText("name", collection, request.mutable_name()));
  v1::CollectionServiceGetResponse reply;
  RETURN_IF_ERROR(Call(CollectionMethod("Get"), request, reply));
  return ReadInfo(reply.collection());
}

absl::StatusOr<std::vector<CollectionInfo>> Client::ListCollections() const {
  std::vector<CollectionInfo> collections;
  v1::ListRequest request;
  do {
    v1::ListResponse reply;
    RETURN_IF_ERROR(Call(CollectionMethod("List"), request, reply));
    for (const v1::Collection& message : reply.collections()) {
      collections.push_back(ReadInfo(message));
    }
    request.set_after(reply.next_after());
  } while (!request.after().empty());
  return collections;
}

absl::StatusOr<CollectionInfo> Client::UpdateCollection(std::string_view collection,
                                                        const CollectionOptions& options) const {
  v1::UpdateRequest request;
  RETURN_IF_ERROR(SetText("name", collection, request.mutable_name()));
  *request.mutable_options() = ToMessage(options);
  v1::UpdateResponse reply;
  RETURN_IF_ERROR(Call(CollectionMethod("Update"), request, reply));
  return ReadInfo(reply.collection());
}

absl::Status Client::RebuildCollection(std::string_view collection) const {
  v1::RebuildRequest request;
  RETURN_IF_ERROR(SetText("name", collection, request.mutable_name()));
  v1::RebuildResponse reply;
  return Call(CollectionMethod("Rebuild"), request, reply);
}

absl::Status Client::DropCollection(std::string_view collection) const {
  v1::DropRequest request;
  RETURN_IF_ERROR(SetText("name", collection, request.mutable_name()));
  v1::DropResponse reply;
  return Call(CollectionMethod("Drop"), request, reply);
}

absl::Status Client::UpdateAliases(std::span<const AliasChange> changes) const {
  v1::UpdateAliasesRequest request;
  for (const AliasChange& change : changes) {
    v1::AliasChange& message = *request.add_changes();
    RETURN_IF_ERROR(SetText("alias", change.alias, message.mutable_alias()));
    RETURN_IF_ERROR(SetText("collection", change.collection, message.mutable_collection()));
  }
  v1::UpdateAliasesResponse reply;
  return Call(CollectionMethod("UpdateAliases"), request, reply);
}

absl::StatusOr<CollectionInfo> Client::WaitIndexed(
    std::string_view collection, std::chrono::milliseconds limit,
    const std::function<void(const CollectionInfo&)>& on_poll) const {
  using std::chrono::steady_clock;
  const steady_clock::time_point start = steady_clock::now();
  for (auto pause = kFirstPollPause;; pause = std::min(2 * pause, kMaxPollPause)) {
    ASSIGN_OR_RETURN(CollectionInfo info, DescribeCollection(collection));
    if (info.state == CollectionState::kFailed) return absl::DataLossError(info.error);
    if (info.state == CollectionState::kReady && info.indexed) return info;
    if (on_poll) on_poll(info);
    if (std::chrono::floor<std::chrono::milliseconds>(steady_clock::now() - start) >= limit) {
      return absl::DeadlineExceededError(absl::StrCat(
          info.name, " is not indexed after ", std::chrono::duration<double>(limit).count(), " s; ",
          info.pending_count, " vectors are pending"));
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace sixhop::client
