#include "core/hnsw/prune.h"

#include <algorithm>

namespace sixhop {
namespace {

// Above 1, a candidate is dropped only for a clearly better route. Without this slack, the links
// inside a tight cluster would cover every link out of it by chance.
constexpr float kCoverFactor = 1.2F;
// The near candidate whose score says how fine the comparisons must be.
constexpr size_t kTypicalRank = 4;

// A candidate that scores this many times the typical one leads out of the node's cluster.
constexpr float kExitFactor = 3;

float TypicalScore(std::span<const Candidate> sorted) {
  return sorted.empty() ? 0 : sorted[std::min(kTypicalRank, sorted.size() / 2)].score;
}

}  // namespace

bool Pruner::CodesResolve(const VectorTable& vectors, Slot node, std::span<const float> scores) {
  const size_t unresolved = std::ranges::count_if(
      scores, [&](float score) { return !Scorer::PeerCodesResolve(vectors, node, score); });
  return unresolved <= std::min(kTypicalRank, scores.size() / 2);
}

void Pruner::Score(const VectorTable& vectors, Slot node, std::span<const Link> links,
                   std::vector<Candidate>& candidates) {
  slots_.resize(links.size());
  scores_.resize(links.size());
  std::ranges::transform(links, slots_.begin(), &Link::target);
  for (const bool refined : {false, true}) {
    scorer_.AimAtPeer(vectors, node, refined);
    scorer_.Prefetch(slots_);
    scorer_.Score(slots_, scores_.data());
    if (CodesResolve(vectors, node, scores_)) break;
  }
  for (size_t i = 0; i < links.size(); ++i) candidates.push_back({scores_[i], links[i]});
}

std::span<const Link> Pruner::Choose(const VectorTable& vectors, Slot node,
                                     std::vector<Candidate>& candidates, size_t limit) {
  return Extend(vectors, node, {}, candidates, limit);
}

std::span<const Link> Pruner::Extend(const VectorTable& vectors, Slot node,
                                     std::span<const Candidate> kept,
                                     std::vector<Candidate>& candidates, size_t limit) {
  std::ranges::sort(candidates, {}, &Candidate::score);
  const float typical = TypicalScore(candidates);
  const bool refined = !Scorer::PeerCodesResolve(vectors, node, typical);
  const auto is_inside = [&](const Candidate& c) { return c.score <= kExitFactor * typical; };
  chosen_.clear();
  for (const Candidate& link : kept) {
    chosen_.push_back(link.link);
    DropCovered(vectors, link, refined, candidates, 0);
  }
  size_t anchors = std::ranges::count_if(candidates, [](Candidate c) { return c.link.anchor(); });
  for (size_t i = 0; i < candidates.size() && chosen_.size() < limit; ++i) {
    const Candidate candidate = candidates[i];
    const size_t exits = is_inside(candidate)
                             ? candidates.end() - std::partition_point(candidates.begin() + i,
                                                                       candidates.end(), is_inside)
                             : 0;
    if (candidate.link.anchor()) {
      --anchors;
    } else if (chosen_.size() + anchors + std::min(exits, limit / 2) >= limit) {
      continue;
    }
    chosen_.push_back(candidate.link);
    if (chosen_.size() < limit) DropCovered(vectors, candidate, refined, candidates, i + 1);
  }
  return chosen_;
}

void Pruner::DropCovered(const VectorTable& vectors, Candidate chosen, bool refined,
                         std::vector<Candidate>& candidates, size_t begin) {
  while (begin < candidates.size() && candidates[begin].score < chosen.score) ++begin;
  const size_t count = candidates.size() - begin;
  if (count == 0) return;
  slots_.resize(count);
  scores_.resize(count);
  for (size_t i = 0; i < count; ++i) slots_[i] = candidates[begin + i].link.target();
  scorer_.AimAtPeer(vectors, chosen.link.target(), refined);
  scorer_.Score(slots_, scores_.data());
  size_t end = begin;
  for (size_t i = 0; i < count; ++i) {
    const Candidate candidate = candidates[begin + i];
    candidates[end] = candidate;
    end += static_cast<size_t>(candidate.link.anchor()) |
           static_cast<size_t>(kCoverFactor * scores_[i] >= candidate.score);
  }
  candidates.resize(end);
}

}  // namespace sixhop
