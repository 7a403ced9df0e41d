#include "core/hnsw/leaves.h"

#include <algorithm>
#include <array>
#include <functional>

#include "core/base/random.h"

namespace sixhop {
namespace {

constexpr size_t kMaxLeafMembers = 512;
constexpr size_t kOffersPerLeaf = 3;
constexpr size_t kMembersPerFirstLeader = 250;
constexpr size_t kMembersPerLeader = 170;
constexpr size_t kMembersPerPart = 4'092;
// A group that keeps more than this share of its parent did not shrink.
constexpr double kMaxChildShare = 0.9;

// The groups that a member joins at each depth. Deeper, it joins one.
constexpr std::array<size_t, 2> kFanouts = {12, 3};

size_t Fanout(size_t depth) { return depth < kFanouts.size() ? kFanouts[depth] : 1; }

// Moves a random choice of `count` members to the front.
void Draw(Group& members, size_t count) {
  Random random(members.size() + members.front());
  for (size_t i = 0; i < count; ++i) {
    std::swap(members[i], members[i + random.Below(members.size() - i)]);
  }
}

void OfferInLeaf(const ByteCodes& codes, std::span<const uint32_t> members, const Offers& offers) {
  using Head = std::array<float, Offers::kDirectionBits>;
  struct Edge {
    uint32_t from;
    uint32_t to;
    uint32_t direction;
    float score;
  };
  constexpr uint32_t kReverse = (1 << Offers::kDirectionBits) - 1;
  thread_local Tile tile;
  thread_local std::vector<Head> heads;
  thread_local std::vector<Edge> edges;
  codes.Fill(tile, members, ByteCodes::Measure::kForLinks);
  heads.resize(members.size());
  for (size_t i = 0; i < members.size(); ++i) {
    const float step = codes.step(members[i]);
    const int8_t* bytes = codes.bytes(members[i]).data();
    for (size_t j = 0; j < heads[i].size(); ++j) heads[i][j] = step * static_cast<float>(bytes[j]);
  }

  // The offers are made after the products, by when their cache lines have arrived.
  edges.clear();
  const auto collect = [&](size_t i, std::span<const simd::TileHit> hits) {
    for (const auto [score, column] : hits) {
      if (column == i) continue;
      uint32_t direction = 0;
#pragma GCC unroll 12
      for (size_t j = 0; j < heads[i].size(); ++j) {
        direction |= static_cast<uint32_t>(heads[i][j] < heads[column][j]) << j;
      }
      edges.push_back({members[i], members[column], direction, score * codes.weight(members[i])});
      offers.Prefetch(members[i], direction);
      offers.Prefetch(members[column], direction ^ kReverse);
    }
  };
  codes.ForEachNearest(tile, members, ByteCodes::Measure::kForLinks, kOffersPerLeaf + 1, collect);
  for (const Edge& edge : edges) {
    offers.Add(edge.from, edge.to, edge.direction, edge.score);
    offers.Add(edge.to, edge.from, edge.direction ^ kReverse, edge.score);
  }
}

}  // namespace

Split::Split(const ByteCodes& codes, Group members, int depth)
    : codes_(codes), members_(std::move(members)), leaders_(members_), fanout_(Fanout(depth)) {
  const size_t wanted = depth == 0 ? members_.size() / kMembersPerFirstLeader
                                   : members_.size() * fanout_ / kMembersPerLeader;
  const size_t count =
      std::min({std::max(wanted, 3 * fanout_), simd::kMaxNearestColumns, members_.size()});
  fanout_ = std::min(fanout_, count);
  if (count > 0) Draw(leaders_, count);
  leaders_.resize(count);
  choices_.resize(members_.size() * fanout_);
}

size_t Split::parts() const { return (members_.size() + kMembersPerPart - 1) / kMembersPerPart; }

void Split::Assign(size_t part) {
  thread_local Tile tile;
  const size_t begin = part * kMembersPerPart;
  const size_t size = std::min(kMembersPerPart, members_.size() - begin);
  codes_.Fill(tile, leaders_, ByteCodes::Measure::kForGroups);
  codes_.ForEachNearest(
      tile, std::span(members_).subspan(begin, size), ByteCodes::Measure::kForGroups, fanout_,
      [&](size_t i, std::span<const simd::TileHit> hits) {
        std::ranges::transform(hits, &choices_[(begin + i) * fanout_], &simd::TileHit::column);
      });
}

std::vector<Group> Split::Finish() const {
  std::vector<size_t> sizes(leaders_.size());
  for (const uint16_t leader : choices_) ++sizes[leader];
  std::vector<Group> groups(leaders_.size());
  for (size_t leader = 0; leader < groups.size(); ++leader) groups[leader].reserve(sizes[leader]);
  const uint16_t* choice = choices_.data();
  for (const uint32_t member : members_) {
    for (size_t i = 0; i < fanout_; ++i) groups[*choice++].push_back(member);
  }
  std::ranges::sort(groups, std::greater(), &Group::size);
  return groups;
}

uint64_t MakeOffers(const ByteCodes& codes, Group members, int depth, const Offers& offers) {
  const size_t size = members.size();
  if (size <= kMaxLeafMembers) {
    if (size > 1) OfferInLeaf(codes, members, offers);
    return size * size;
  }
  Split split(codes, std::move(members), depth);
  for (size_t part = 0; part < split.parts(); ++part) split.Assign(part);
  uint64_t count = split.distance_count();
  for (Group& group : split.Finish()) {
    if (group.size() > kMaxChildShare * size) {
      Draw(group, group.size() / 2);
      count +=
          MakeOffers(codes, {group.begin() + group.size() / 2, group.end()}, depth + 1, offers);
      group.resize(group.size() / 2);
    }
    count += MakeOffers(codes, std::move(group), depth + 1, offers);
  }
  return count;
}

}  // namespace sixhop
