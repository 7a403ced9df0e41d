// Seeded vectors, and the points and operations that carry them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "core/model/read.h"
#include "core/model/write.h"

namespace sixhop::test {

using Rows = std::vector<std::vector<float>>;

class RandomData {
 public:
  explicit RandomData(uint64_t seed) : generator_(seed) {}

  float Normal();
  // Uniform in [0, bound).
  size_t Below(size_t bound);
  // 0 to count - 1, in random order.
  std::vector<size_t> Permutation(size_t count);

  // Components are standard normal, times `scale`, plus `offset`.
  Rows Gaussian(size_t count, size_t dimension, float scale = 1, float offset = 0);
  // Row i is centre i mod centres.size(), plus normal noise of that deviation.
  Rows Around(const Rows& centres, size_t count, float deviation);

 private:
  std::mt19937_64 generator_;
  std::normal_distribution<float> normal_;
};

std::vector<float> Scaled(std::vector<float> vector, float factor);
// The rows one after the other.
std::vector<float> Flatten(const Rows& rows);

// Row i gets the id `first_id + i` in decimal, and the payload made from that number.
std::vector<Point> MakePoints(const Rows& rows, size_t first_id = 0,
                              const std::function<std::string(size_t)>& payload = {});
// The ids that MakePoints gives from `first` up to, but without, `end`.
std::vector<std::string> IdRange(size_t first, size_t end);
std::vector<std::string> IdsOf(const std::vector<Point>& points);
// A payload or a filter with one integer field.
std::string Field(const std::string& name, size_t value);

// Both borrow from their argument.
Upsert UpsertOf(const std::vector<Point>& points, UpsertMode mode = UpsertMode::kUpsert);
Selector SelectorOf(const std::vector<std::string>& ids);

}  // namespace sixhop::test
