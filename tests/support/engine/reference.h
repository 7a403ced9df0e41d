#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "core/model/collection.h"
#include "core/model/read.h"
#include "core/model/write.h"

namespace sixhop::test {

// What a collection must hold: a map, and the plain evaluator for filters.
class Reference {
 public:
  Reference(uint32_t dimension, Metric metric) : dimension_(dimension), metric_(metric) {}

  // As Collection::Write. Its errors have the right code and no useful message.
  absl::StatusOr<std::vector<uint64_t>> Write(std::span<const Operation> operations);

  // Null if there is none.
  const Point* Find(std::string_view id) const;
  // The points that pass a valid filter, in order of id. They last until the next write.
  std::vector<const Point*> Select(std::string_view filter = {}) const;

  Metric metric() const { return metric_; }

 private:
  absl::StatusOr<uint64_t> Apply(const Upsert& upsert);
  absl::StatusOr<uint64_t> Apply(const UpdatePayload& update);
  absl::StatusOr<uint64_t> Apply(const Delete& deletion);
  std::vector<Point> Resolve(const Selector& selector) const;
  // Stores or removes a point, and returns what was there.
  std::optional<Point> Exchange(const std::string& id, std::optional<Point> point);
  void Change(const std::string& id, std::optional<Point> point);

  uint32_t dimension_;
  Metric metric_;
  std::map<std::string, Point, std::less<>> points_;
  // What the running write replaced, for its refusal to put back.
  std::map<std::string, std::optional<Point>> replaced_;
};

}  // namespace sixhop::test
