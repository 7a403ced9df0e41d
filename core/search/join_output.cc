#include "core/search/join_output.h"

#include <algorithm>
#include <numeric>
#include <tuple>

namespace sixhop {
namespace {

constexpr size_t kReplyBytes = size_t{1} << 20;
// Covers the framing of an id, and its share of a distance or a group.
constexpr size_t kReplyBytesPerId = 8;
constexpr std::chrono::milliseconds kProgressInterval{200};
// Only the last reply says that all is done.
constexpr double kMaxUnfinished = 0.999;

}  // namespace

JoinOutput::JoinOutput(const JoinRun& run, const JoinOptions& options, bool swapped,
                       const JoinSink& sink, Clock::time_point start)
    : run_(run),
      items_(run.items),
      max_listed_copies_(options.max_listed_copies),
      swapped_(swapped),
      sink_(sink),
      start_(start),
      sent_(start) {
  progress().vector_count = items_.point_count();
}

absl::Status JoinOutput::Send(bool last) {
  SIXHOP_RETURN_IF_ERROR(run_.cancellation.Check());
  SIXHOP_RETURN_IF_ERROR(items_.status());
  JoinProgress& now = progress();
  now.done = last ? 1 : std::min(run_.done.load(), kMaxUnfinished);
  now.candidate_count = run_.candidate_count;
  now.exact_distance_count = run_.exact_distance_count;
  now.seconds = std::chrono::duration<double>(Clock::now() - start_).count();
  SIXHOP_RETURN_IF_ERROR(sink_(reply_));
  reply_.pairs.clear();
  reply_.groups.clear();
  reply_bytes_ = 0;
  sent_ = Clock::now();
  return absl::OkStatus();
}

absl::Status JoinOutput::Add(const ItemPair& pair, Slot left, Slot right) {
  std::string_view first = items_.id(pair.left, left);
  std::string_view second = items_.id(pair.right, right);
  if (OnBothSides(pair.left) && OnBothSides(pair.right) ? second < first : swapped_) {
    std::swap(first, second);
  }
  reply_.pairs.push_back({first, second, pair.distance});
  ++progress().pair_count;
  reply_bytes_ += first.size() + second.size() + 2 * kReplyBytesPerId;
  return reply_bytes_ < kReplyBytes ? absl::OkStatus() : Send();
}

absl::Status JoinOutput::AddCopies() {
  for (const uint32_t item : items_.WithCopies()) {
    if (!OnBothSides(item)) continue;
    const std::span<const Slot> points = items_.points(item);
    if (IsFolded(points)) {
      listed_.insert(item);
      progress().folded_count += points.size();
    }
    for (size_t i = 0; i < (IsFolded(points) ? 1 : points.size()); ++i) {
      for (const Slot other : points.subspan(i + 1)) {
        SIXHOP_RETURN_IF_ERROR(Add({item, item, 0}, points[i], other));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status JoinOutput::AddPairs(std::span<const ItemPair> pairs) {
  for (const ItemPair& pair : pairs) {
    // A folded set's first point stands for it. The others come once, with its first partner.
    const auto split = [&](uint32_t item) {
      const std::span<const Slot> points = items_.points(item);
      if (!IsFolded(points)) return std::pair(points, points.first(0));
      if (!listed_.insert(item).second) return std::pair(points.first(1), points.first(0));
      progress().folded_count += points.size();
      return std::pair(points.first(1), points.subspan(1));
    };
    const auto [lefts, other_lefts] = split(pair.left);
    const auto [rights, other_rights] = split(pair.right);
    for (const Slot left : lefts) {
      for (const Slot right : rights) SIXHOP_RETURN_IF_ERROR(Add(pair, left, right));
    }
    for (const Slot left : other_lefts) SIXHOP_RETURN_IF_ERROR(Add(pair, left, rights[0]));
    for (const Slot right : other_rights) SIXHOP_RETURN_IF_ERROR(Add(pair, lefts[0], right));
  }
  return Clock::now() - sent_ < kProgressInterval ? absl::OkStatus() : Send();
}

JoinOutput::SidedId JoinOutput::IdOf(uint32_t item, Slot point) const {
  const JoinShape& shape = items_.shape();
  return {swapped_ ? item < shape.right_begin : item >= shape.left_end, items_.id(item, point)};
}

absl::Status JoinOutput::AddGroup(std::span<const uint32_t> members) {
  std::vector<SidedId> ids;
  for (const uint32_t item : members) {
    for (const Slot point : items_.points(item)) ids.push_back(IdOf(item, point));
  }
  std::ranges::sort(ids);
  reply_.groups.emplace_back();
  for (const auto& [other, id] : ids) {
    if (reply_bytes_ >= kReplyBytes) {
      reply_.groups.back().continues = true;
      SIXHOP_RETURN_IF_ERROR(Send());
      reply_.groups.emplace_back();
    }
    (other ? reply_.groups.back().other_ids : reply_.groups.back().ids).push_back(id);
    reply_bytes_ += id.size() + kReplyBytesPerId;
  }
  ++progress().group_count;
  return reply_bytes_ < kReplyBytes ? absl::OkStatus() : Send();
}

absl::Status JoinOutput::AddGroups() {
  // A counting sort by root. A root's count becomes the end of its members.
  const uint32_t size = items_.shape().size;
  std::vector<uint32_t> ends(size);
  for (uint32_t item = 0; item < size; ++item) ++ends[run_.groups->Root(item)];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
  std::vector<uint32_t> order(size);
  for (uint32_t item = 0; item < size; ++item) order[ends[run_.groups->Root(item)]++] = item;

  struct Group {
    std::span<const uint32_t> members;
    size_t points;
    SidedId first_id;
  };
  std::vector<Group> groups;
  for (uint32_t root = 0, begin = 0; root < size; begin = ends[root++]) {
    Group group = {std::span(order).subspan(begin, ends[root] - begin)};
    // Copies on one side alone are no pair.
    const bool single = group.members.size() == 1;
    if (single && (!OnBothSides(root) || items_.points(root).size() == 1)) continue;
    for (const uint32_t item : group.members) {
      const std::span<const Slot> points = items_.points(item);
      const SidedId id = IdOf(item, points[0]);
      if (group.points == 0 || id < group.first_id) group.first_id = id;
      group.points += points.size();
    }
    if (group.points > 0) groups.push_back(group);
  }
  std::ranges::sort(groups, [](const Group& a, const Group& b) {
    return std::tie(b.points, a.first_id) < std::tie(a.points, b.first_id);
  });
  for (const Group& group : groups) SIXHOP_RETURN_IF_ERROR(AddGroup(group.members));
  return absl::OkStatus();
}

}  // namespace sixhop
