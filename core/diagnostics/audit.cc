#include "core/diagnostics/audit.h"

#include <algorithm>

#include "core/diagnostics/contrast_sample.h"
#include "core/diagnostics/hole.h"
#include "core/search/exact_batch.h"

namespace sixhop {
namespace {

// With fewer queries, a scan for each is faster than one matrix product.
constexpr size_t kMinBatchQueries = 4;
// A walk may be lucky at one rung and miss at the next, but hardly after two.
constexpr int kPerfectRungsToStop = 2;
// Between the last rung that walks and the first that scans, most levels still walk. So that scan
// counts as a walk, with this share of the misses of the rung below.
constexpr float kMissesKeptByScan = 0.6F;
// At a higher contrast, in Euclidean terms, a point's neighbours are a tight group.
constexpr double kMaxLooseContrast = 8;

// The searches for one question.
class Examiner {
 public:
  Examiner(Searcher& searcher, const SearchSpace& space, uint32_t k, const Question& question,
           const Cancellation& cancellation)
      : searcher_(searcher),
        space_(space),
        k_(k),
        question_(question),
        cancellation_(cancellation) {
    space_.census.matches -= static_cast<uint64_t>(space.matches.Contains(question.excluded));
    space_.matches.excluded = question.excluded;
    if (question.hole) space_.census.hole = &*question.hole;
  }

  absl::StatusOr<std::span<const Neighbour>> Search(EffortLevel level) {
    SIXHOP_RETURN_IF_ERROR(cancellation_.Check());
    space_.census.level = level;
    return searcher_.Search(space_, question_.vector, k_, {}, cancellation_, diagnostics_);
  }

  absl::StatusOr<std::optional<Climb>> ClimbLadder(std::span<const Neighbour> truth) {
    Climb climb = {.kth_distance = truth.empty() ? 0 : truth.back().distance};
    Misses& misses = climb.misses;
    int perfect = 0;
    for (size_t rung = 0; rung < kRungs && perfect < kPerfectRungsToStop; ++rung) {
      SIXHOP_ASSIGN_OR_RETURN(const std::span<const Neighbour> found, Search(LevelAt(rung)));
      if (diagnostics_.plan != Plan::kScan) {
        std::ranges::fill(std::span(climb.costs).subspan(rung),
                          CostOf(space_.census, diagnostics_));
      }
      if (diagnostics_.plan == Plan::kScan || diagnostics_.plan == Plan::kWalkThenScan) {
        if (rung == 0) return std::nullopt;
        misses[rung] = kMissesKeptByScan * misses[rung - 1];
        break;
      }
      misses[rung] = 1 - RecallOf(found, truth);
      perfect = misses[rung] == 0 ? perfect + 1 : 0;
    }
    return climb;
  }

  // Follows a search.
  bool IsDoubtful(std::span<const Neighbour> truth) {
    if (space_.census.dot || truth.empty()) return true;
    const bool squared = space_.vectors.codebook().metric() == Metric::kCosine;
    return EstimateMeanDistance(space_, nullptr, searcher_.scorer()) >
           truth.back().distance * kMaxLooseContrast * (squared ? kMaxLooseContrast : 1);
  }

 private:
  Searcher& searcher_;
  SearchSpace space_;
  const uint32_t k_;
  const Question& question_;
  const Cancellation& cancellation_;
  Diagnostics diagnostics_;
};

absl::StatusOr<std::vector<std::vector<Neighbour>>> Truths(Searcher& searcher,
                                                           const SearchSpace& space, uint32_t k,
                                                           std::span<const Question> questions,
                                                           const Cancellation& cancellation) {
  std::vector<std::vector<Neighbour>> truths;
  if (questions.size() < kMinBatchQueries) {
    for (const Question& question : questions) {
      SIXHOP_ASSIGN_OR_RETURN(
          const std::span<const Neighbour> nearest,
          Examiner(searcher, space, k, question, cancellation).Search(LevelAt(kRungs)));
      truths.emplace_back(nearest.begin(), nearest.end());
    }
    return truths;
  }
  std::vector<float> queries;
  for (const Question& question : questions) {
    queries.insert(queries.end(), question.vector.begin(), question.vector.end());
  }
  SIXHOP_ASSIGN_OR_RETURN(truths, SearchExactly(space, queries, k + 1, kInfinity, cancellation));
  for (size_t i = 0; i < truths.size(); ++i) {
    std::erase_if(truths[i], [&](Neighbour hit) { return hit.slot == questions[i].excluded; });
    if (truths[i].size() > k) truths[i].pop_back();
  }
  return truths;
}

}  // namespace

double RecallOf(std::span<const Neighbour> found, std::span<const Neighbour> truth) {
  if (truth.empty()) return 1;
  const size_t hits = std::ranges::count_if(
      found, [&](Neighbour hit) { return hit.distance <= truth.back().distance; });
  return static_cast<double>(std::min(hits, truth.size())) / truth.size();
}

Question Question::OfStored(const SearchSpace& space, Slot slot, uint32_t k) {
  std::vector<float> buffer;
  const std::span<const float> vector = space.vectors.original(slot, buffer);
  return {{vector.begin(), vector.end()}, slot, HoleAt(space, slot, k)};
}

absl::StatusOr<std::vector<Finding>> Examine(const SearchSpace& space, uint32_t k,
                                             std::span<const Question> questions,
                                             const Cancellation& cancellation) {
  Searcher searcher;
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<std::vector<Neighbour>> truths,
                          Truths(searcher, space, k, questions, cancellation));
  std::vector<Finding> findings(questions.size());
  for (size_t i = 0; i < questions.size(); ++i) {
    Examiner examiner(searcher, space, k, questions[i], cancellation);
    if (questions[i].level) {
      SIXHOP_ASSIGN_OR_RETURN(const std::span<const Neighbour> found,
                              examiner.Search(*questions[i].level));
      findings[i].recall = RecallOf(found, truths[i]);
    }
    if (questions[i].climb) {
      SIXHOP_ASSIGN_OR_RETURN(findings[i].climb, examiner.ClimbLadder(truths[i]));
      findings[i].doubtful = questions[i].hole && examiner.IsDoubtful(truths[i]);
    }
  }
  return findings;
}

}  // namespace sixhop
