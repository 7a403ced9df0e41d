#include "core/engine/calibrator.h"

#include <algorithm>
#include <cmath>

#include "absl/hash/hash.h"
#include "core/base/try_each.h"
#include "core/diagnostics/audit.h"
#include "core/diagnostics/match_sampler.h"

namespace sixhop {
namespace {

using std::chrono::milliseconds;

// Everything is measured again after this share of the vectors has been added or removed.
constexpr double kMaxAge = 0.25;
// Searches never miss a pending vector, so many of them would flatter the graph.
constexpr double kMaxPendingShare = 0.05;
// Walks cross dead nodes until they are swept, so a graph with more is measured again after that.
constexpr double kMaxDeadShare = 0.05;

constexpr uint32_t kUsualK = 10;
// The samples of stored points. One before any use is a small part of building the graph.
constexpr uint64_t kMinSample = 126;
constexpr uint64_t kMaxUnusedSample = 504;
constexpr uint64_t kVectorsPerUnusedSample = 256;
constexpr uint64_t kVectorsPerSample = 16;
// Over the root of k: a search with more hits says more, and takes longer.
constexpr double kSampleAtK1 = 6'400;
constexpr double kMaxSample = 4'032;
constexpr size_t kTaskQueries = 126;
// Where fewer of a filter's searches than this walk, more tries would only scan.
constexpr double kMinWalkedShare = 0.25;

// An audit aims to take this long, so that it comes round every few seconds, and begins no new
// group after the second time.
constexpr milliseconds kUsualAuditTime{80};
constexpr milliseconds kMaxAuditTime{250};
// Searches for many hits go in smaller groups, between which the time is checked.
constexpr ptrdiff_t kMaxGroupHits = 12'600;
constexpr ptrdiff_t kMinGroupSearches = 4;
constexpr size_t kMinAuditSearches = 32;
constexpr milliseconds kSeenTime{20'000};
constexpr milliseconds kSaveInterval{60'000};

bool IsMeasurable(const View& view) {
  return view.vector_count >= Tuning::kMinMeasuredVectors &&
         view.pending.size() <= kMaxPendingShare * view.vector_count &&
         MayWalk(view.CensusOf(view.vector_count, /*filtered=*/false), /*k=*/1);
}

double RemovedSince(const Vintage& vintage, const View& view) {
  const double growth = static_cast<double>(view.vector_count) - vintage.vector_count;
  return (static_cast<int64_t>(view.vector_changes - vintage.vector_changes) - growth) / 2;
}

uint64_t SampleSize(uint64_t vectors, uint32_t k, bool in_use) {
  if (!in_use) return std::clamp(vectors / kVectorsPerUnusedSample, kMinSample, kMaxUnusedSample);
  return std::min<uint64_t>(std::min(kMaxSample, kSampleAtK1 / std::sqrt(k)),
                            std::max(kMinSample, vectors / kVectorsPerSample));
}

uint64_t HashOf(const SampledSearch& search) {
  return absl::HashOf(search.query, search.filter, search.k);
}

}  // namespace

void Calibrator::Load() {
  calibration_ = ReadCalibration(context_);
  saved_changes_ = context_.memory.view()->vector_changes;
  for (const auto& [kind, measured] : calibration_.kinds) Publish(kind);
}

bool Calibrator::Step(bool settled) {
  for (Tuning::Wish& wish : monitor_.tuning.TakeWishes()) {
    Job& job = jobs_[wish.kind];
    job = {std::move(wish)};
  }
  if (const std::optional<std::string> filter = monitor_.moments.wanted()) {
    budget_.Charge([&] { context_.Report(RenewMoments(*filter)); });
  }

  const std::shared_ptr<const View> view = context_.memory.view();
  settled_ = settled;
  can_work_on_jobs_ = IsMeasurable(*view);
  if (can_work_on_jobs_ &&
      (calibration_.vintage.Age(*view) > kMaxAge || (provisional_ && settled))) {
    provisional_ =
        !settled && RemovedSince(calibration_.vintage, *view) > kMaxDeadShare * view->vector_count;
    Renew(*view);
  }
  if (can_work_on_jobs_ && !jobs_.empty()) {
    const auto calibrate = [&] {
      const absl::Status status = Calibrate(settled);
      if (!status.ok()) jobs_.erase(jobs_.begin());
      context_.Report(status);
    };
    if (settled) {
      calibrate();
    } else if (HasTurn()) {
      budget_.Charge(calibrate);
    }
    if (jobs_.empty()) context_.Report(Save());
    return jobs_.empty();
  }

  if (const auto due = monitor_.inbox.due(); due && *due <= Clock::now() && HasTurn()) AuditInbox();
  if (inbox_room_ && HasTurn()) monitor_.inbox.Open(*std::exchange(inbox_room_, std::nullopt));
  return true;
}

std::optional<Clock::time_point> Calibrator::NextStep() const {
  if (monitor_.moments.wanted()) return Clock::now();
  if (can_work_on_jobs_ && !jobs_.empty()) {
    return settled_ ? Clock::now() : std::max(turn_, Clock::now());
  }
  const std::optional<Clock::time_point> due = inbox_room_ ? Clock::now() : monitor_.inbox.due();
  if (!due) return std::nullopt;
  return std::max(turn_, *due);
}

absl::Status Calibrator::Save() {
  const uint64_t changes = context_.memory.view()->vector_changes;
  if (calibration_.kinds.empty() || (!unsaved_ && changes == saved_changes_)) {
    return absl::OkStatus();
  }
  saved_time_ = Clock::now();
  SIXHOP_RETURN_IF_ERROR(WriteCalibration(context_, calibration_));
  unsaved_ = false;
  saved_changes_ = changes;
  return absl::OkStatus();
}

bool Calibrator::HasTurn() {
  if (Clock::now() < turn_) return false;
  turn_ = budget_.Turn();
  return turn_ <= Clock::now();
}

void Calibrator::Renew(const View& view) {
  calibration_.vintage = Vintage::Of(view);
  for (auto& [kind, measured] : calibration_.kinds) {
    measured.curve.Outdate();
    measured.stored_tries = 0;
    measured.complete = false;
    monitor_.tuning.Reopen(kind);
  }
  seen_queries_.clear();
  const SearchKind usual = SearchKind::Of(kUsualK, {});
  jobs_.try_emplace(usual, Job{{usual, kUsualK}, /*in_use=*/false});
}

absl::Status Calibrator::Calibrate(bool settled) {
  const auto& [wish, in_use] = jobs_.begin()->second;
  SIXHOP_ASSIGN_OR_RETURN(
      const VectorSelection selection,
      selecting_.SelectVectors(wish.filter, /*with_payloads=*/false, context_.stopping));
  const View& view = selection.view();
  const SearchSpace space = selection.space();
  if (SearchKind::Of(wish.k, space.census) != wish.kind) {
    monitor_.tuning.Reopen(wish.kind);
    jobs_.erase(jobs_.begin());
    return absl::OkStatus();
  }

  // Only the wait for a new graph is worth taking every core.
  Calibration::Kind& measured = calibration_.kinds[wish.kind];
  const uint64_t wanted = SampleSize(view.vector_count, wish.k, in_use);
  const uint64_t last = settled && !in_use
                            ? wanted
                            : std::min<uint64_t>(wanted, measured.stored_tries + kTaskQueries);
  const SearchSpace whole =
      view.SpaceOf({view.searchable.get()}, view.vector_count, /*filtered=*/false);
  MatchSampler sampler(whole.matches, view.vector_count);
  std::vector<Question> questions;
  Slot slot = sampler.Next();
  for (uint64_t tries = 0; tries < last && slot != kNoSlot; slot = sampler.Next()) {
    // A node of the upper layers cannot be left out of a walk. Levels are drawn at random.
    if (slot < view.graph.size() && view.graph.level(slot) > 0) continue;
    if (tries++ >= measured.stored_tries)
      questions.push_back(Question::OfStored(whole, slot, wish.k));
  }
  const size_t tasks = (questions.size() + kTaskQueries - 1) / kTaskQueries;
  std::vector<std::vector<Finding>> parts(tasks);
  SIXHOP_RETURN_IF_ERROR(TryEach(context_.threads, tasks, 1, [&](size_t task) -> absl::Status {
    const auto start = [&](size_t t) { return questions.begin() + t * questions.size() / tasks; };
    SIXHOP_ASSIGN_OR_RETURN(
        parts[task], Examine(space, wish.k, {start(task), start(task + 1)}, context_.stopping));
    return absl::OkStatus();
  }));

  for (const std::vector<Finding>& part : parts) {
    for (const Finding& finding : part) {
      if (!finding.climb) continue;
      measured.curve.stored.Add(*finding.climb);
      measured.curve.stored_doubtful += static_cast<uint32_t>(finding.doubtful);
    }
  }
  measured.stored_tries += questions.size();
  const bool done = questions.empty() || measured.stored_tries >= wanted ||
                    measured.curve.stored.count < kMinWalkedShare * measured.stored_tries;
  measured.complete =
      done && (in_use || wanted >= SampleSize(view.vector_count, wish.k, /*in_use=*/true));
  unsaved_ = true;
  Publish(wish.kind);
  if (done) jobs_.erase(jobs_.begin());
  return absl::OkStatus();
}

void Calibrator::AuditInbox() {
  const Clock::time_point start = Clock::now();
  if (start - seen_since_ > kSeenTime) {
    seen_queries_.clear();
    seen_since_ = start;
  }
  std::vector<SampledSearch> searches = monitor_.inbox.Take();
  auto next = searches.begin();
  const Clock::duration took = budget_.Charge([&] {
    while (next != searches.end() && Clock::now() - start < kMaxAuditTime) {
      const auto others = std::stable_partition(next + 1, searches.end(), [&](const auto& search) {
        return search.k == next->k && search.filter == next->filter;
      });
      const ptrdiff_t most = std::max(kMinGroupSearches, kMaxGroupHits / next->k);
      const std::span<SampledSearch> group(next, std::min(others - next, most));
      next += group.size();
      context_.Report(Audit(group));
    }
  });
  const size_t fitting = kUsualAuditTime * (next - searches.begin()) / (took + Clock::duration(1));
  inbox_room_ = std::clamp(fitting, kMinAuditSearches, SearchInbox::kMaxSearches);
  if (unsaved_ && Clock::now() - saved_time_ >= kSaveInterval) context_.Report(Save());
}

absl::Status Calibrator::Audit(std::span<SampledSearch> searches) {
  const uint32_t k = searches[0].k;
  std::vector<Question> questions(searches.size());
  const auto look_up = [&](const Contents& contents, const Selection&) {
    for (size_t i = 0; i < searches.size(); ++i) {
      questions[i].excluded = contents.ids.Find(searches[i].excluded_id);
    }
  };
  SIXHOP_ASSIGN_OR_RETURN(const VectorSelection selection,
                          selecting_.SelectVectors(searches[0].filter, /*with_payloads=*/false,
                                                   context_.stopping, look_up));
  const SearchSpace space = selection.space();
  const bool learns = IsMeasurable(selection.view()) && MayWalk(space.census, k) &&
                      calibration_.vintage.Age(selection.view()) <= kMaxAge;
  for (size_t i = 0; i < searches.size(); ++i) {
    questions[i].climb = learns && seen_queries_.insert(HashOf(searches[i])).second;
    questions[i].level = searches[i].level;
    questions[i].vector = std::move(searches[i].query);
  }
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<Finding> findings,
                          Examine(space, k, questions, context_.stopping));

  const SearchKind kind = SearchKind::Of(k, space.census);
  bool learned = false;
  for (const Finding& finding : findings) {
    if (!finding.climb) continue;
    calibration_.kinds[kind].curve.AddLive(*finding.climb);
    learned = true;
  }
  if (learned) Publish(kind);
  unsaved_ = unsaved_ || learned;
  for (size_t i = 0; i < searches.size(); ++i) {
    monitor_.counters.CountAudit(findings[i].recall.value_or(0), searches[i].target_recall);
  }
  return absl::OkStatus();
}

absl::Status Calibrator::RenewMoments(std::string_view filter) {
  const absl::StatusOr<VectorSelection> selection =
      selecting_.SelectVectors(filter, /*with_payloads=*/false, context_.stopping);
  const absl::StatusOr<Moments> moments =
      selection.ok() ? SampleMoments(selection->space()) : selection.status();
  if (moments.ok()) {
    monitor_.moments.Publish(selection->view(), filter, std::make_shared<Moments>(*moments));
  } else {
    monitor_.moments.Publish(*context_.memory.view(), filter, nullptr);
  }
  return moments.status();
}

void Calibrator::Publish(SearchKind kind) {
  const Calibration::Kind& measured = calibration_.kinds.at(kind);
  monitor_.tuning.Publish(kind, measured.curve.Predict(), calibration_.vintage, measured.complete);
}

}  // namespace sixhop
