#include "tests/core/filter/indexed_points.h"

#include <gtest/gtest.h>

namespace sixhop::test {

Filter Parsed(const std::string& json) { return Filter::Parse(json).value(); }

void IndexedPoints::Set(const std::string& id, const std::string& payload) {
  Point& point = points_.try_emplace(id, Point{kNoSlot}).first->second;
  if (point.slot == kNoSlot) {
    if (free_slots_.empty()) {
      free_slots_.push_back(live_.size());
      live_.Resize(live_.size() + 1);
    }
    point.slot = free_slots_.back();
    free_slots_.pop_back();
    live_.Set(point.slot);
  }
  point.payload = payload;
  indexes_.Set(point.slot, payload);
}

void IndexedPoints::Erase(const std::string& id) {
  const auto erased = points_.extract(id);
  if (!erased) return;
  const Slot slot = erased.mapped().slot;
  free_slots_.push_back(slot);
  live_.Reset(slot);
  indexes_.Erase(slot);
}

void IndexedPoints::Renumber() {
  std::vector<Slot> new_slots(live_.size(), kNoSlot);
  live_ = Bitset(points_.size());
  free_slots_.clear();
  Slot next = 0;
  for (auto& [id, point] : points_) {
    new_slots[point.slot] = next;
    point.slot = next;
    live_.Set(next++);
  }
  indexes_ = indexes_.Renumbered(new_slots);
}

bool IndexedPoints::Build(const Filter& filter) {
  const std::vector<std::string> missing = indexes_.Missing(filter);
  if (missing.empty()) return false;
  indexes_.Begin(missing);
  for (const auto& [id, point] : points_) indexes_.Fill(point.slot, point.payload);
  indexes_.Finish();
  return true;
}

std::vector<std::string> IndexedPoints::ByIndexes(const Filter& filter) const {
  if (!indexes_.Covers(filter)) return {"(not covered)"};
  for (const std::string& field : filter.fields()) EXPECT_TRUE(indexes_.IsSound(field)) << field;
  const Bitset matches = indexes_.Evaluate(filter, live_, [&](std::string_view from, auto& visit) {
    auto point = points_.lower_bound(std::string(from));
    while (point != points_.end() && visit(point->first, point->second.slot)) ++point;
  });
  std::vector<std::string> ids;
  for (const auto& [id, point] : points_) {
    if (matches.Contains(point.slot)) ids.push_back(id);
  }
  EXPECT_EQ(matches.size(), live_.size());
  EXPECT_EQ(matches.Count(), ids.size()) << "slots that are not live match";
  return ids;
}

std::vector<std::string> IndexedPoints::ByEvaluator(const Filter& filter) const {
  std::vector<std::string> ids;
  for (const auto& [id, point] : points_) {
    if (filter.Matches(id, point.payload)) ids.push_back(id);
  }
  return ids;
}

}  // namespace sixhop::test
