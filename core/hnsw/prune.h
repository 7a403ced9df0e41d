#pragma once

#include <span>
#include <vector>

#include "core/hnsw/graph.h"
#include "core/vectors/scorer.h"

namespace sixhop {

// A possible link of some node, with its score from that node.
struct Candidate {
  float score;
  Link link;
};

// Chooses a node's links so that they lead in different directions: a candidate is passed over if a
// nearer link that was chosen lies closer to it than the node does. Up to half of the room is kept
// for links out of the node's cluster, which the many inside it would otherwise crowd out. One
// thread uses it at a time.
class Pruner {
 public:
  // Whether codes can tell apart the near ones of a node's neighbours, which have these scores.
  static bool CodesResolve(const VectorTable& vectors, Slot node, std::span<const float> scores);

  // Appends the links to `candidates`, with their scores from `node`.
  void Score(const VectorTable& vectors, Slot node, std::span<const Link> links,
             std::vector<Candidate>& candidates);

  // The best `limit` of `candidates` or fewer, which have distinct targets and get reordered.
  // Anchors are always chosen. The result is valid until the next call.
  std::span<const Link> Choose(const VectorTable& vectors, Slot node,
                               std::vector<Candidate>& candidates, size_t limit);

  // Like Choose, but `kept` are chosen already, and lead the result.
  std::span<const Link> Extend(const VectorTable& vectors, Slot node,
                               std::span<const Candidate> kept, std::vector<Candidate>& candidates,
                               size_t limit);

  uint64_t distance_count() const { return scorer_.counts().code + scorer_.counts().exact; }

 private:
  // Removes the candidates from `begin` on that `chosen` makes needless.
  void DropCovered(const VectorTable& vectors, Candidate chosen, bool refined,
                   std::vector<Candidate>& candidates, size_t begin);

  Scorer scorer_;
  std::vector<Link> chosen_;
  std::vector<Slot> slots_;
  std::vector<float> scores_;
};

}  // namespace sixhop
