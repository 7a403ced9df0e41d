#include "tests/support/random_data.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_cat.h"

namespace sixhop::test {

float RandomData::Normal() { return normal_(generator_); }

size_t RandomData::Below(size_t bound) { return generator_() % bound; }

std::vector<size_t> RandomData::Permutation(size_t count) {
  std::vector<size_t> order(count);
  std::ranges::iota(order, 0);
  std::ranges::shuffle(order, generator_);
  return order;
}

Rows RandomData::Gaussian(size_t count, size_t dimension, float scale, float offset) {
  return Around({std::vector<float>(dimension, offset)}, count, scale);
}

Rows RandomData::Around(const Rows& centres, size_t count, float deviation) {
  Rows rows(count);
  for (size_t i = 0; i < count; ++i) {
    rows[i] = centres[i % centres.size()];
    for (float& x : rows[i]) x += Normal() * deviation;
  }
  return rows;
}

std::vector<float> Scaled(std::vector<float> vector, float factor) {
  for (float& x : vector) x *= factor;
  return vector;
}

std::vector<float> Flatten(const Rows& rows) {
  std::vector<float> flat;
  for (const auto& row : rows) flat.insert(flat.end(), row.begin(), row.end());
  return flat;
}

std::vector<Point> MakePoints(const Rows& rows, size_t first_id,
                              const std::function<std::string(size_t)>& payload) {
  std::vector<Point> points;
  points.reserve(rows.size());
  for (size_t id = first_id; const auto& row : rows) {
    points.push_back({std::to_string(id), row, payload ? payload(id) : ""});
    ++id;
  }
  return points;
}

std::vector<std::string> IdRange(size_t first, size_t end) {
  return IdsOf(MakePoints(Rows(end - first), first));
}

std::vector<std::string> IdsOf(const std::vector<Point>& points) {
  std::vector<std::string> ids(points.size());
  std::ranges::transform(points, ids.begin(), &Point::id);
  return ids;
}

std::string Field(const std::string& name, size_t value) {
  return absl::StrCat("{\"", name, "\":", value, "}");
}

Upsert UpsertOf(const std::vector<Point>& points, UpsertMode mode) {
  Upsert upsert{.mode = mode};
  upsert.points.reserve(points.size());
  for (const Point& point : points)
    upsert.points.push_back({point.id, point.vector, point.payload});
  return upsert;
}

Selector SelectorOf(const std::vector<std::string>& ids) { return {{ids.begin(), ids.end()}}; }

}  // namespace sixhop::test
