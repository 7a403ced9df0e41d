#include "server/cluster/replica_calls.h"

#include "absl/strings/str_cat.h"
#include "server/backup_streams.h"
#include "server/cluster/reports.h"
#include "server/wire.h"

namespace sixhop::server {
namespace {

using cluster::ShardKey;
using peer::v1::Binding;
using peer::v1::ForwardRequest;

ShardKey KeyOf(const Binding& binding) { return {binding.collection(), binding.shard()}; }

absl::StatusOr<std::shared_ptr<const cluster::Replica>> FindReplica(const Node& node,
                                                                    const Binding& binding) {
  if (auto replica = node.replicas.Find(KeyOf(binding))) return replica;
  if (node.control->map()->Find(KeyOf(binding)) != nullptr) {
    return absl::UnavailableError("the node does not hold it");
  }
  return absl::NotFoundError("collection " + Quote(binding.name()) + " was dropped");
}

// Without this, a call with such a token would wait for ever.
absl::Status CheckWithinLog(const Node& node, const Binding& binding) {
  const auto end = node.log->End(cluster::PartitionOf(KeyOf(binding)), cluster::kEndsTimeout);
  if (!end.ok() || binding.needed() <= *end) return absl::OkStatus();
  return absl::OutOfRangeError(absl::StrCat("the call needs position ", binding.needed(), " of ",
                                            cluster::ShardName(binding.name(), binding.shard()),
                                            ", but its log ends at ", *end,
                                            "; the token is wrong, or the log was rewound"));
}

// One errand on this node.
class ReplicaCall {
 public:
  ReplicaCall(Node& node, const CallContext& outer, const ForwardRequest& call)
      : node_(node), outer_(outer), call_(call) {}

  // Waits for the map and the replicas. Returns null if the errand only waits.
  absl::StatusOr<const Method*> Bind(std::chrono::milliseconds max_wait) {
    const Clock::time_point until = Clock::now() + max_wait;
    if (node_.control->Await(call_.control(), until)->position < call_.control()) {
      const absl::Status problem = node_.control->problem();
      if (problem.ok()) return absl::AbortedError("the node is catching up");
      // What it holds of a shard is still that shard's.
      if (call_.bindings().empty() || !FindReplica(node_, call_.bindings(0)).ok()) {
        return absl::UnavailableError(problem.message());
      }
    }
    if (call_.method().empty()) return nullptr;
    const auto found = node_.replica_methods.find(call_.method());
    if (found == node_.replica_methods.end() || call_.bindings().empty()) {
      return absl::UnimplementedError("it does not know " + Quote(call_.method()));
    }
    for (const Binding& binding : call_.bindings()) {
      SIXHOP_ASSIGN_OR_RETURN(const auto replica, FindReplica(node_, binding));
      absl::StatusOr<Collection> collection =
          replica->Await({binding.needed(), binding.wanted()}, until, found->second.waits_for_load,
                         node_.control->problem());
      if (absl::IsAborted(collection.status()) && max_wait.count() > 0 && Clock::now() >= until) {
        SIXHOP_RETURN_IF_ERROR(CheckWithinLog(node_, binding));
      }
      SIXHOP_RETURN_IF_ERROR(collection.ok() ? absl::OkStatus() : Explained(collection.status()));
      if (notes_.bound.empty()) position_ = replica->Report().position;
      notes_.bound.emplace_back(binding.name(), *std::move(collection));
    }
    return &found->second;
  }

  absl::Status Handle(const Method& method, const Message& request, Message& response,
                      Stream* stream) {
    // The node that was called has checked the key.
    const Grant everything;
    const absl::Status status = method.handle(
        {outer_.engine, outer_.cancellation, everything, notes_}, request, response, stream);
    NoteSearches(notes_.searches, notes_.costliest, outer_.notes());
    return absl::IsNotFound(status) ? Explained(status) : status;
  }

  // From the request's bytes.
  absl::StatusOr<std::unique_ptr<Message>> Handle(const Method& method, Stream* stream) {
    const std::unique_ptr<Message> request(method.request_prototype.New());
    std::unique_ptr<Message> response(method.response_prototype.New());
    const bool streams = method.kind != Method::Kind::kUnary;
    if (streams != (stream != nullptr) || !request->ParseFromString(call_.request())) {
      return absl::InternalError("the request is malformed");
    }
    SIXHOP_RETURN_IF_ERROR(Handle(method, *request, *response, stream));
    return response;
  }

  uint64_t position() const { return position_; }

 private:
  // If a replica has gone meanwhile, that is the cause.
  absl::Status Explained(const absl::Status& status) const {
    for (const Binding& binding : call_.bindings()) {
      SIXHOP_RETURN_IF_ERROR(FindReplica(node_, binding).status());
    }
    return status;
  }

  Node& node_;
  const CallContext& outer_;
  const ForwardRequest& call_;
  CallNotes notes_;
  uint64_t position_ = 0;
};

class Envelopes final : public Stream {
 public:
  explicit Envelopes(Stream& stream) : stream_(stream) {}

  absl::Status Write(const Message& response) override {
    response.SerializeToString(envelope_.mutable_response());
    return stream_.Write(envelope_);
  }
  absl::StatusOr<bool> Read(Message& /*request*/) override { return false; }

 private:
  Stream& stream_;
  peer::v1::ForwardStreamResponse envelope_;
};

struct PeerCall {
  Node& node;
  const CallContext& call;
};

// `Reply` is `Response&`, or a Writer of them.
template <class Response, class Request, class Reply>
Method ForPeers(Node& node, std::string name,
                absl::Status (*handle)(const PeerCall&, const Request&, Reply)) {
  const auto kind = std::is_reference_v<Reply> ? Method::Kind::kUnary : Method::Kind::kServerStream;
  Method method = Declare<Request, Response>(
      std::move(name), kind, Lane::kPeer, Access::kAdmin, Scope::kWholeServer,
      [&node, untyped = Untyped(handle)](const CallContext& call, auto&&... rest) {
        return untyped({node, call}, rest...);
      });
  method.for_peers = true;
  return method;
}

absl::Status Rows(const CallContext& call, const v1::BackupRequest& request,
                  Writer<v1::BackupResponse> writer) {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, call.Find(request.collection()));
  return WriteBackup(collection, SinkOf(writer), call.cancellation, /*with_caches=*/false);
}

absl::Status Receipt(const PeerCall& from, const peer::v1::ReceiptRequest& request,
                     peer::v1::ReceiptResponse& response) {
  SIXHOP_ASSIGN_OR_RETURN(const auto replica, FindReplica(from.node, request.replica()));
  SIXHOP_ASSIGN_OR_RETURN(const cluster::Receipt receipt,
                          replica->ReceiptOf(request.replica().needed() - 1));
  response.set_receipt(cluster::Encode(receipt).bytes);
  return absl::OkStatus();
}

absl::Status Ping(const PeerCall& from, const peer::v1::PingRequest& /*request*/,
                  peer::v1::PingResponse& response) {
  const Node& node = from.node;
  response.set_node(node.id());
  response.set_control(node.control->map()->position);
  response.set_full(StatusText(node.full()));
  response.set_spare_bytes(SpareMemoryBytes(node.memory_budget_bytes));
  WriteReport(node.replicas.Report(), response);
  return absl::OkStatus();
}

absl::Status Forward(const PeerCall& from, const ForwardRequest& request,
                     peer::v1::ForwardResponse& response) {
  ReplicaCall call(from.node, from.call, request);
  SIXHOP_ASSIGN_OR_RETURN(const Method* method, call.Bind(kMaxReplicaWait));
  if (method == nullptr) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(const std::unique_ptr<Message> answer, call.Handle(*method, nullptr));
  answer->SerializeToString(response.mutable_response());
  response.set_position(call.position());
  WriteSearches(from.call.notes(), response);
  return absl::OkStatus();
}

absl::Status ForwardStream(const PeerCall& from, const peer::v1::ForwardStreamRequest& request,
                           Writer<peer::v1::ForwardStreamResponse> writer) {
  ReplicaCall call(from.node, from.call, request.call());
  SIXHOP_ASSIGN_OR_RETURN(const Method* method, call.Bind(kMaxReplicaWait));
  Envelopes envelopes(writer.stream);
  return method == nullptr ? absl::OkStatus() : call.Handle(*method, &envelopes).status();
}

}  // namespace

void AddReplicaMethods(Node& node, const std::vector<Service>& services) {
  for (const Service& service : services) {
    for (const Method& method : service.methods) {
      // Rows change through the log alone.
      if (method.access == Access::kRead || method.name == "Rebuild") {
        node.replica_methods.emplace(service.name + '/' + method.name, method);
      }
    }
  }
  node.replica_methods.emplace(
      kRowsMethod, ServerStream(kRowsMethod, Access::kRead, &v1::BackupRequest::collection, Rows));
  node.replica_methods.emplace(kReceiptMethod,
                               ForPeers<peer::v1::ReceiptResponse>(node, kReceiptMethod, Receipt));
}

absl::Status AnswerHere(Node& node, const CallContext& call, Errand& errand) {
  ReplicaCall here(node, call, errand.call);
  SIXHOP_ASSIGN_OR_RETURN(const Method* method, here.Bind({}));
  errand.position = here.position();
  if (method == nullptr) return absl::OkStatus();
  return here.Handle(*method, *errand.request, *errand.response, nullptr);
}

Service PeerService(Node& node) {
  return {kPeerService,
          {
              // A node whose workers are all busy is still up.
              Quick(ForPeers<peer::v1::PingResponse>(node, "Ping", Ping)),
              ForPeers<peer::v1::ForwardResponse>(node, "Forward", Forward),
              ForPeers<peer::v1::ForwardStreamResponse>(node, "ForwardStream", ForwardStream),
          }};
}

}  // namespace sixhop::server
