#include "core/search/join_hash.h"

#include <algorithm>
#include <cmath>
#include <memory>

#include "core/base/random.h"

namespace sixhop {
namespace {

// Cosine distances below half the square of this are rounded to zero.
constexpr double kAngularRounding = 2e-7;
constexpr double kMinRadius = 1e-35;

// The sample has about this many pairs for each item, which resolves any cost that would matter.
constexpr double kSampledPairsPerItem = 1;
constexpr double kMinSampledPairs = 16'384;
constexpr size_t kMaxSampleColumns = 256;
constexpr size_t kSampleRowsPerTask = 64;

constexpr size_t kSignedComponentsPerStep = size_t{1} << 20;
// A few milliseconds of comparing or measuring, in comparisons.
constexpr uint64_t kStepWork = 10'000'000;
constexpr uint64_t kTileWork = 10'000;
// Enough candidates to hide the time that their vectors take to load.
constexpr size_t kMinMeasuredCandidates = 64;
constexpr size_t kPrefetchCandidates = 2;
// Of all lanes together. One lane always runs.
constexpr size_t kMaxBucketBytes = size_t{1} << 30;

struct Lane {
  BandScan scan;
  double counted = 0;  // The scan's progress, as far as the run knows of it.
  std::vector<ItemPair> candidates;
  Scorer scorer;
  std::vector<float> buffer;
};

// Turns the lane's candidates into pairs. Returns the number of distances that it computed.
uint64_t Measure(const JoinRun& run, Lane& lane, std::vector<ItemPair>& found) {
  const JoinItems& items = run.items;
  const uint64_t before = lane.scorer.counts().exact;
  const auto united = [&](const ItemPair& pair) {
    return run.groups != nullptr && run.groups->Root(pair.left) == run.groups->Root(pair.right);
  };
  uint32_t aimed = items.shape().size;
  for (size_t i = 0; i < lane.candidates.size(); ++i) {
    ItemPair& pair = lane.candidates[i];
    if (united(pair)) continue;
    if (i + kPrefetchCandidates < lane.candidates.size()) {
      const ItemPair& next = lane.candidates[i + kPrefetchCandidates];
      if (next.left != pair.left) items.Prefetch(next.left);
      items.Prefetch(next.right);
    }
    if (std::exchange(aimed, pair.left) != pair.left) {
      lane.scorer.AimWithoutCodes(items.right().vectors, items.vector(pair.left, lane.buffer));
    }
    pair.distance = lane.scorer.Distance(items.slot(pair.right));
    if (pair.distance <= run.max_distance) run.Found(pair, found);
  }
  lane.candidates.clear();
  return lane.scorer.counts().exact - before;
}

absl::StatusOr<Rows<Signature>> Sign(JoinRun& run, double width, double work) {
  const JoinItems& items = run.items;
  const size_t size = items.shape().size;
  Rows<Signature> signatures;
  SIXHOP_RETURN_IF_ERROR(signatures.Grow(size));
  const Signer signer(items.codebook(), width);
  const size_t grain = kSignedComponentsPerStep / items.codebook().coordinates();
  SIXHOP_RETURN_IF_ERROR(run.RunTasks((size + grain - 1) / grain, work, [&](size_t task, auto&) {
    std::vector<float> buffer;
    for (size_t item = task * grain; item < std::min(size, (task + 1) * grain); ++item) {
      if (item + 1 < size) items.Prefetch(item + 1);
      *signatures[item] = signer.Sign(items.vector(item, buffer).data());
    }
    return absl::OkStatus();
  }));
  return signatures;
}

}  // namespace

double JoinRadius(const JoinItems& items, float max_distance) {
  const Codebook& codebook = items.codebook();
  // The signer takes the right side's centre, and each code knows how far it is from its own.
  const std::span<const float> left_centre = items.space(0).vectors.codebook().centre();
  const std::vector<double> wide(left_centre.begin(), left_centre.end());
  double reach = 0;
  for (uint32_t item = 0; item < items.shape().size; ++item) {
    reach = std::max<double>(reach, items.space(item).vectors.factors()[items.slot(item)]->norm);
  }
  reach += std::sqrt(
      simd::BestKernels().squared_distance(wide.data(), codebook.centre().data(), wide.size()));
  const double radius = codebook.metric() == Metric::kCosine
                            ? std::sqrt(2.0 * max_distance) + kAngularRounding
                            : max_distance;
  return std::max(kMinRadius, radius + 2 * Signer::kRoundingShare * reach);
}

absl::StatusOr<PairHistogram> SamplePairs(JoinRun& run, double radius) {
  const JoinItems& items = run.items;
  const JoinShape& shape = items.shape();
  const bool cosine = items.codebook().metric() == Metric::kCosine;
  const double wanted =
      std::min(shape.pairs(), std::max(kMinSampledPairs, kSampledPairsPerItem * shape.size));
  const size_t columns = std::min<size_t>(kMaxSampleColumns, shape.right_size());
  const size_t tasks = std::ceil(wanted / columns / kSampleRowsPerTask);
  std::vector<PairHistogram> parts(tasks);
  SIXHOP_RETURN_IF_ERROR(run.RunTasks(tasks, 0, [&](size_t task, auto&) {
    Random random(task);
    std::vector<uint32_t> rights(columns);
    for (uint32_t& right : rights) right = shape.right_begin + random.Below(shape.right_size());
    Scorer scorer;
    std::vector<float> buffer;
    for (size_t row = 0; row < kSampleRowsPerTask; ++row) {
      const uint32_t left = random.Below(shape.left_end);
      scorer.AimWithoutCodes(items.right().vectors, items.vector(left, buffer));
      for (const uint32_t right : rights) {
        if (right == left) continue;
        const double distance = scorer.Distance(items.slot(right));
        parts[task].Add((cosine ? std::sqrt(2 * distance) : distance) / radius, 1);
      }
    }
    return absl::OkStatus();
  }));
  const double weight = shape.pairs() / (tasks * kSampleRowsPerTask * columns);
  PairHistogram histogram;
  for (const PairHistogram& part : parts) {
    for (size_t bin = 0; bin < PairHistogram::kBins; ++bin) {
      histogram.Add(PairHistogram::radii(bin), weight * part.pairs(bin));
    }
  }
  return histogram;
}

size_t HashingBytes(size_t items, size_t threads) {
  const size_t lane_bytes = BandScan::kBytesPerItem * items;
  return sizeof(Signature) * items + std::min(threads * lane_bytes, lane_bytes + kMaxBucketBytes);
}

absl::Status JoinByHashing(JoinRun& run, double radius, const BandPlan& plan) {
  const JoinShape& shape = run.items.shape();
  const double sign_work = plan.sign_nanoseconds / plan.nanoseconds();
  SIXHOP_ASSIGN_OR_RETURN(const Rows<Signature> signatures,
                          Sign(run, radius * plan.width, sign_work));
  const Bands bands(plan.bands, plan.band_digits);
  const size_t affordable = 1 + kMaxBucketBytes / (BandScan::kBytesPerItem * shape.size);
  std::vector<std::unique_ptr<Lane>> lanes(
      std::min<size_t>({run.threads.size(), bands.size(), affordable}));
  std::atomic<uint32_t> next_band = 0;
  return run.RunLanes(lanes.size(), [&](size_t index, std::vector<ItemPair>& found) {
    if (lanes[index] == nullptr) {
      lanes[index] = std::make_unique<Lane>(
          BandScan({signatures[0], shape.size}, shape, bands, plan.max_flips, run.groups));
    }
    Lane& lane = *lanes[index];
    if (lane.scan.done()) {
      const uint32_t band = next_band++;
      if (band >= bands.size()) return false;
      lane.scan.Start(band);
      lane.counted = 0;
    }
    uint64_t compared = 0;
    uint64_t measured = 0;
    const size_t measure_work = run.items.codebook().coordinates();
    for (uint64_t tiles = 0;
         !lane.scan.done() && compared + tiles * kTileWork + measured * measure_work < kStepWork;
         ++tiles) {
      compared += lane.scan.Step(lane.candidates);
      if (lane.candidates.size() >= kMinMeasuredCandidates) measured += Measure(run, lane, found);
    }
    run.exact_distance_count += measured + Measure(run, lane, found);
    run.candidate_count += compared;
    const double progress = lane.scan.progress();
    run.done += (1 - sign_work) * (progress - std::exchange(lane.counted, progress)) / bands.size();
    return true;
  });
}

}  // namespace sixhop
