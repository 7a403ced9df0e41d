// Tells a spreadsheet's row of totals from a point that is merely called "total".
#pragma once

#include <span>
#include <vector>

#include "client/cli/formats/csv_split.h"

namespace sixhop::formats {

// Whether the first cell that is not empty is a word such as "Total".
bool HasTotalsLabel(const CsvRecord& record);

// The sum of a table's vectors.
class VectorSum {
 public:
  bool empty() const { return sum_.empty(); }
  void Add(std::span<const float> vector);
  // Allows for the rounding of the cells that a spreadsheet saves.
  bool IsNear(std::span<const float> vector) const;

 private:
  std::vector<double> sum_;
};

}  // namespace sixhop::formats
