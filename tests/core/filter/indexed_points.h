#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/filter/field_indexes.h"

namespace sixhop::test {

// Throws if the filter is refused.
Filter Parsed(const std::string& json);

// Points kept in step with their indexes, as a shard keeps them.
class IndexedPoints {
 public:
  struct Point {
    Slot slot;
    std::string payload;
  };

  // A new id takes a free slot if there is one.
  void Set(const std::string& id, const std::string& payload);
  void Erase(const std::string& id);
  // Closes the gaps between slots, and numbers them in order of id.
  void Renumber();
  // Builds what the indexes call missing, and returns whether there was any.
  bool Build(const Filter& filter);

  // Both give the matching ids, sorted.
  std::vector<std::string> ByIndexes(const Filter& filter) const;
  std::vector<std::string> ByEvaluator(const Filter& filter) const;

  const std::map<std::string, Point>& points() const { return points_; }
  FieldIndexes& indexes() { return indexes_; }

 private:
  std::map<std::string, Point> points_;
  std::vector<Slot> free_slots_;
  Bitset live_;
  FieldIndexes indexes_;
};

}  // namespace sixhop::test
