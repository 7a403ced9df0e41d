#include "core/engine/collection.h"

#include "core/engine/reader.h"
#include "core/engine/search_call.h"
#include "core/engine/shard.h"
#include "core/hnsw/reach.h"
#include "core/model/validate.h"

namespace sixhop {

const std::string& Collection::name() const { return shard_->initial_config().name; }

uint32_t Collection::dimension() const { return shard_->initial_config().dimension; }

bool Collection::loading() const {
  return !shard_->ready() && shard_->Describe().state == CollectionState::kLoading;
}

absl::StatusOr<std::vector<uint64_t>> Collection::Write(std::span<const Operation> operations,
                                                        const Cancellation& cancellation) const {
  SIXHOP_RETURN_IF_ERROR(shard_->WaitReady(cancellation));
  return shard_->Write(operations, cancellation);
}

absl::StatusOr<GetResult> Collection::Get(std::span<const std::string_view> ids,
                                          const Projection& projection,
                                          const Cancellation& cancellation) const {
  SIXHOP_RETURN_IF_ERROR(shard_->WaitReady(cancellation));
  return GetPoints(shard_->selecting(), ids, projection, cancellation);
}

absl::StatusOr<ScrollResult> Collection::Scroll(const ScrollRequest& request,
                                                const Cancellation& cancellation) const {
  SIXHOP_RETURN_IF_ERROR(shard_->WaitReady(cancellation));
  return ScrollPoints(shard_->selecting(), request, cancellation);
}

absl::StatusOr<uint64_t> Collection::Count(std::string_view filter,
                                           const Cancellation& cancellation) const {
  SIXHOP_RETURN_IF_ERROR(shard_->WaitReady(cancellation));
  return CountPoints(shard_->selecting(), filter, cancellation);
}

absl::StatusOr<SearchResult> Collection::Search(std::span<const float> query,
                                                const SearchOptions& options,
                                                const Cancellation& cancellation, Pace pace) const {
  SIXHOP_RETURN_IF_ERROR(ValidateVector(query, dimension(), shard_->initial_config().metric));
  SearchCall call(options, cancellation, pace);
  SIXHOP_RETURN_IF_ERROR(call.Begin(*shard_));
  return call.Search(query);
}

absl::StatusOr<SearchResult> Collection::SearchById(std::string_view id,
                                                    const SearchOptions& options,
                                                    const Cancellation& cancellation,
                                                    Pace pace) const {
  SearchCall call(options, cancellation, pace);
  SIXHOP_RETURN_IF_ERROR(call.Begin(*shard_, &id));
  return call.Search(call.stored_vector());
}

absl::StatusOr<std::vector<SearchResult>> Collection::SearchBatch(
    std::span<const float> queries, const SearchOptions& options,
    const Cancellation& cancellation) const {
  SearchCall call(options, cancellation);
  SIXHOP_RETURN_IF_ERROR(call.Begin(*shard_));
  SIXHOP_RETURN_IF_ERROR(
      ValidateQueries(queries, options.k, dimension(), shard_->initial_config().metric));
  return call.SearchBatch(queries);
}

absl::Status Collection::Rebuild(const Cancellation& cancellation) const {
  SIXHOP_RETURN_IF_ERROR(shard_->WaitReady(cancellation));
  SIXHOP_RETURN_IF_ERROR(shard_->memory().CheckOpen());
  shard_->RequestRebuild();
  return absl::OkStatus();
}

absl::Status Collection::WaitIndexed(const Cancellation& cancellation) const {
  return shard_->WaitIndexed(cancellation);
}

absl::StatusOr<uint64_t> Collection::CountUnreachable() const {
  SIXHOP_RETURN_IF_ERROR(shard_->WaitReady({}));
  SIXHOP_ASSIGN_OR_RETURN(const Reading reading, shard_->memory().Read(/*with_payloads=*/false));
  const View& view = *reading.view;
  Bitset lost = *view.searchable;
  for (const Slot slot : view.pending.slots()) lost.Reset(slot);
  FindReachable(view.graph).ForEach([&](Slot node) {
    Matches{view.searchable.get()}.ForEachAt(view.graph, node, lost.size(),
                                             [&](Slot slot) { lost.Reset(slot); });
  });
  return lost.Count();
}

}  // namespace sixhop
