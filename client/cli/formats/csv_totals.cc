#include "client/cli/formats/csv_totals.h"

#include <algorithm>
#include <array>

#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

constexpr std::array<std::string_view, 7> kLabels = {"total", "totals", "grand total",   "sum",
                                                     "summe", "gesamt", "gesamtergebnis"};
// As a share of the sum's length.
constexpr double kMaxRoundingError = 0.05;

}  // namespace

bool HasTotalsLabel(const CsvRecord& record) {
  const auto first = std::ranges::find_if(record.cells, [](Cell c) { return !c.text.empty(); });
  if (first == record.cells.end()) return false;
  const std::string label = Folded(first->text.substr(0, first->text.find_last_not_of(':') + 1));
  return std::ranges::contains(kLabels, label);
}

void VectorSum::Add(std::span<const float> vector) {
  sum_.resize(std::max(sum_.size(), vector.size()));
  for (size_t i = 0; i < vector.size(); ++i) sum_[i] += vector[i];
}

bool VectorSum::IsNear(std::span<const float> vector) const {
  if (vector.size() != sum_.size()) return false;
  double squared_length = 0;
  double squared_error = 0;
  for (size_t i = 0; i < vector.size(); ++i) {
    squared_length += sum_[i] * sum_[i];
    squared_error += (sum_[i] - vector[i]) * (sum_[i] - vector[i]);
  }
  return squared_error <= kMaxRoundingError * kMaxRoundingError * squared_length;
}

}  // namespace sixhop::formats
