#include "core/engine/duplicates.h"

#include <cmath>

#include "absl/strings/str_cat.h"
#include "core/engine/shard.h"
#include "core/search/join.h"

namespace sixhop {
namespace {

constexpr double kMinTargetRecall = 0.5;

absl::Status Validate(const CollectionConfig& first, const CollectionConfig& other,
                      const JoinOptions& options) {
  for (const CollectionConfig* config : {&first, &other}) {
    if (config->metric != Metric::kDot) continue;
    return absl::FailedPreconditionError(absl::StrCat(
        "collection ", Quote(config->name),
        " uses dot, which is no distance: a vector can score better with a longer one than with "
        "its own copy; find duplicates in a collection that uses cosine or l2"));
  }
  if (first.dimension != other.dimension || first.metric != other.metric) {
    const auto describe = [](const CollectionConfig& config) {
      return absl::StrCat(Quote(config.name), " has ", config.dimension, " dimensions under ",
                          config.metric == Metric::kCosine ? "cosine" : "l2");
    };
    return absl::FailedPreconditionError(absl::StrCat("collection ", describe(first), ", but ",
                                                      describe(other),
                                                      "; compare collections that agree in both"));
  }
  if (!std::isfinite(options.max_distance) || options.max_distance < 0) {
    return absl::InvalidArgumentError(absl::StrCat("max_distance is ", options.max_distance,
                                                   "; use a finite distance of 0 or more"));
  }
  if (options.target_recall >= kMinTargetRecall && options.target_recall <= 1) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat("target_recall is ", options.target_recall,
                                                 "; use a share from 0.5 to 1, such as 0.99"));
}

// Narrows the selection to its vectors.
SearchSpace SpaceOf(Selection& selection) {
  const View& view = *selection.reading.view;
  if (selection.filtered) selection.filtered->Intersect(*view.searchable);
  const Bitset& slots = selection.filtered ? *selection.filtered : *view.searchable;
  return view.SpaceOf({&slots}, slots.Count(), selection.filtered.has_value());
}

// Evaluates two filters on one state of a shard.
absl::StatusOr<std::pair<Selection, Selection>> SelectTwice(
    Shard& shard, const std::optional<Filter>& filter, const std::optional<Filter>& other_filter,
    const Cancellation& cancellation) {
  Selection other;
  std::vector<Slot> ordered;
  const auto look_up = [&](const Contents& contents, const Selection& selection) {
    if (other_filter && contents.fields.Covers(*other_filter)) {
      other.filtered = contents.Evaluate(*other_filter, *selection.reading.view);
    } else if (other_filter) {
      ordered = contents.ids.Ordered(*selection.reading.view->live);
    }
  };
  SIXHOP_ASSIGN_OR_RETURN(
      Selection first,
      shard.selecting().Select(filter, other_filter.has_value(), cancellation, look_up));
  other.reading = first.reading;
  if (other_filter && !other.filtered) {
    SIXHOP_ASSIGN_OR_RETURN(other.filtered,
                            EvaluatePlainly(*other_filter, other.reading, ordered, cancellation));
  }
  return std::pair(std::move(first), std::move(other));
}

}  // namespace

absl::Status FindDuplicates(const JoinSide& first, const std::optional<JoinSide>& other,
                            const JoinOptions& options, const JoinSink& sink,
                            const Cancellation& cancellation) {
  Shard& shard = first.collection.shard();
  Shard& other_shard = other ? other->collection.shard() : shard;
  SIXHOP_RETURN_IF_ERROR(Validate(shard.initial_config(), other_shard.initial_config(), options));
  SIXHOP_ASSIGN_OR_RETURN(const std::optional<Filter> filter, ParseFilter(first.filter));
  const auto other_filter = ParseFilter(other ? other->filter : "");
  SIXHOP_RETURN_IF_ERROR(Annotate(other_filter.status(), "other_filter"));
  SIXHOP_RETURN_IF_ERROR(shard.WaitReady(cancellation));
  SIXHOP_RETURN_IF_ERROR(other_shard.WaitReady(cancellation));

  const bool one_shard = &shard == &other_shard;
  SIXHOP_ASSIGN_OR_RETURN(
      auto selections,
      SelectTwice(shard, filter, one_shard ? *other_filter : std::optional<Filter>(),
                  cancellation));
  auto& [left, right] = selections;
  if (!other) right = left;
  if (!one_shard) {
    SIXHOP_ASSIGN_OR_RETURN(right, other_shard.selecting().Select(
                                       *other_filter, /*with_payloads=*/false, cancellation));
  }
  // A snapshot would keep the store from freeing space for as long as the join runs.
  left.reading.stored = right.reading.stored = nullptr;

  const Cancellation until_dropped([&] {
    SIXHOP_RETURN_IF_ERROR(shard.memory().CheckOpen());
    SIXHOP_RETURN_IF_ERROR(other_shard.memory().CheckOpen());
    return cancellation.Check();
  });
  const SearchSpace left_space = SpaceOf(left);
  const SearchSpace right_space = SpaceOf(right);
  const size_t bytes = JoinMemoryBytes(left_space, right_space, shard.threads().size());
  SIXHOP_ASSIGN_OR_RETURN(
      const SpareMemory::Claim claim,
      shard.spare_memory().ClaimFor("finding duplicates among these points", bytes));
  return Join(left_space, right_space, options, shard.threads(), sink, until_dropped);
}

}  // namespace sixhop
