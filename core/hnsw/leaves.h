// How a bulk build finds near pairs without a graph, after PiPNN (arXiv 2602.21247). Each member
// joins the groups of its nearest few random leaders, and groups split likewise until they are
// small leaves. In a leaf, one matrix product gives every member its nearest, which become offers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/hnsw/offers.h"
#include "core/vectors/byte_codes.h"

namespace sixhop {

using Group = std::vector<uint32_t>;

// One group's division among leaders.
class Split {
 public:
  // `depth` counts the splits that led to `members`.
  Split(const ByteCodes& codes, Group members, int depth);

  // Every part must be assigned. Different ones may be assigned concurrently.
  size_t parts() const;
  void Assign(size_t part);
  // The groups, the largest first.
  std::vector<Group> Finish() const;
  uint64_t distance_count() const { return uint64_t{members_.size()} * leaders_.size(); }

 private:
  const ByteCodes& codes_;
  Group members_;
  Group leaders_;
  size_t fanout_;
  std::vector<uint16_t> choices_;  // For each member, fanout_ indexes of leaders.
};

// Splits a group of this depth down to leaves, and makes their offers. Returns the number of
// distances that it computed. Thread-safe.
uint64_t MakeOffers(const ByteCodes& codes, Group members, int depth, const Offers& offers);

}  // namespace sixhop
