#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "core/model/search.h"
#include "core/model/write.h"
#include "tests/support/random_data.h"

namespace sixhop::test {

// Makes requests over so few ids, values and vectors that they often meet. A few are invalid.
// The views in a request last as long as this object.
class RandomRequests {
 public:
  RandomRequests(RandomData& random, uint32_t dimension);

  std::string_view Id();
  // Often one of a few vectors that recur.
  std::vector<float> Vector();
  std::string_view Filter();
  SearchOptions Search();
  Projection AnyProjection();
  std::vector<Operation> Batch();

 private:
  bool OneIn(size_t n) { return random_.Below(n) == 0; }
  std::string_view Keep(std::string text) { return texts_.emplace_back(std::move(text)); }

  std::string Scalar();
  std::string Array();
  std::string Payload();
  std::string Condition(int depth);
  Selector AnySelector();
  Upsert AnyUpsert();

  RandomData& random_;
  uint32_t dimension_;
  Rows recurring_;
  std::deque<std::string> texts_;
  std::deque<std::vector<float>> vectors_;
};

}  // namespace sixhop::test
