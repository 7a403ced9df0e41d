#include "server/cluster/reports.h"

#include <algorithm>

#include "server/wire.h"

namespace sixhop::server {
namespace {

using cluster::ReplicaState;

constexpr int kFirstState = v1::REPLICA_STATE_LOADING;
static_assert(v1::REPLICA_STATE_FOLLOWING ==
                  kFirstState + static_cast<int>(ReplicaState::kFollowing) &&
              v1::REPLICA_STATE_STALLED == kFirstState + static_cast<int>(ReplicaState::kStalled));

}  // namespace

void WriteReport(const cluster::ReplicaReport& report, v1::ReplicaStatus& out) {
  out.set_state(v1::ReplicaState(kFirstState + static_cast<int>(report.state)));
  out.set_position(report.position);
  out.set_point_count(report.point_count);
  out.set_digest(report.digest);
  out.set_problem(StatusText(absl::UnknownError(report.problem)));
}

void WriteReport(const cluster::NodeReport& report, peer::v1::PingResponse& out) {
  out.set_memory_bytes(report.memory_bytes);
  for (const auto& [key, replica] : report.replicas) {
    peer::v1::Replica& message = *out.add_replicas();
    message.set_collection(key.collection);
    message.set_shard(key.shard);
    WriteReport(replica, *message.mutable_status());
  }
}

cluster::NodeReport ReadReport(const peer::v1::PingResponse& message) {
  cluster::NodeReport report = {
      true, message.full(), message.memory_bytes(), {}, message.spare_bytes()};
  for (const peer::v1::Replica& replica : message.replicas()) {
    const v1::ReplicaStatus& status = replica.status();
    report.replicas[{replica.collection(), replica.shard()}] = {
        static_cast<ReplicaState>(status.state() - kFirstState), status.position(),
        status.point_count(), status.digest(), status.problem()};
  }
  return report;
}

void WriteSearches(const CallNotes& notes, peer::v1::ForwardResponse& out) {
  if (notes.searches == 0) return;
  peer::v1::Searches& searches = *out.mutable_searches();
  searches.set_count(notes.searches);
  searches.set_plan(static_cast<uint32_t>(notes.costliest.plan));
  searches.set_sketch_distance_count(notes.costliest.sketch_distance_count);
  searches.set_code_distance_count(notes.costliest.code_distance_count);
  searches.set_exact_distance_count(notes.costliest.exact_distance_count);
  searches.set_vector_count(notes.costliest.vector_count);
  searches.set_match_count(notes.costliest.match_count);
}

void NoteSearches(uint64_t count, const Diagnostics& costliest, CallNotes& notes) {
  if (count == 0) return;
  if (notes.searches == 0 || costliest.distance_count() > notes.costliest.distance_count()) {
    notes.costliest = costliest;
  }
  notes.searches = std::max(notes.searches, count);
}

void NoteSearches(const peer::v1::Searches& message, CallNotes& notes) {
  if (message.plan() >= kPlanCount) return;
  NoteSearches(message.count(),
               {static_cast<Plan>(message.plan()), message.sketch_distance_count(),
                message.code_distance_count(), message.exact_distance_count(),
                message.vector_count(), message.match_count()},
               notes);
}

}  // namespace sixhop::server
