#include "core/search/join_scan.h"

#include <algorithm>
#include <numeric>

#include "core/search/exact_batch.h"

namespace sixhop {
namespace {

// A task's answers are in memory at once, and every pair in it may be one.
constexpr uint32_t kBlockRows = kExactBatchQueries;
constexpr uint32_t kBlockColumns = 8'192;

// Nanoseconds, measured with AVX-512.
constexpr double kPairCost = 0.2;
constexpr double kPairCostPerCoordinate = 0.0025;
constexpr double kNearCost = 100;
constexpr double kNearCostPerComponent = 0.2;

absl::Status ScanBlock(JoinRun& run, uint32_t first_row, uint32_t first_column,
                       std::vector<ItemPair>& found) {
  const JoinItems& items = run.items;
  const uint32_t row_end = std::min(first_row + kBlockRows, items.shape().left_end);
  const uint32_t column_end = std::min(first_column + kBlockColumns, items.shape().size);
  std::vector<uint32_t> rows(row_end - first_row);
  std::ranges::iota(rows, first_row);
  const auto apart = [&](uint32_t item) {
    return run.groups->Root(item) != run.groups->Root(first_row);
  };
  // Rows of one group need not meet its other members.
  const bool united = run.groups != nullptr && std::ranges::none_of(rows, apart);
  const RightSpace columns(items, std::max(first_column, first_row + 1), column_end,
                           [&](uint32_t column) { return !united || apart(column); });
  const uint32_t count = columns.space().census.matches;
  if (count == 0) return absl::OkStatus();

  Scorer::Counts counts;
  SIXHOP_ASSIGN_OR_RETURN(const std::vector<std::vector<Neighbour>> answers,
                          SearchExactly(columns.space(), items.Vectors(rows), count,
                                        run.max_distance, run.cancellation, &counts));
  run.candidate_count += uint64_t{count} * answers.size();
  run.exact_distance_count += counts.exact;
  for (const uint32_t row : rows) {
    for (const Neighbour& near : answers[row - first_row]) {
      const uint32_t column = items.RightItem(near.slot);
      if (row < column) run.Found({row, column, near.distance}, found);
    }
  }
  return absl::OkStatus();
}

}  // namespace

double ScanNanoseconds(const Codebook& codebook, double pairs, double near) {
  return pairs * (kPairCost + kPairCostPerCoordinate * codebook.coordinates()) +
         near * (kNearCost + kNearCostPerComponent * codebook.dimension());
}

RightSpace::RightSpace(const JoinItems& items, uint32_t begin, uint32_t end,
                       const std::function<bool(uint32_t)>& wanted)
    : slots_(items.right().matches.slots->size()), space_(items.right()) {
  space_.matches = {&slots_};
  space_.census.matches = 0;
  for (uint32_t item = begin; item < end; ++item) {
    if (wanted && !wanted(item)) continue;
    slots_.Set(items.slot(item));
    ++space_.census.matches;
  }
  space_.census.filtered = space_.census.matches < space_.census.vectors;
}

absl::Status JoinByScanning(JoinRun& run) {
  const JoinShape& shape = run.items.shape();
  // A block of columns meets all its rows in a row, while its codes are in the cache. Only the rows
  // before its last column pair with it.
  std::vector<size_t> first_tasks = {0};
  for (uint32_t column = shape.right_begin; column < shape.size; column += kBlockColumns) {
    const uint32_t rows = std::min(shape.left_end, column + kBlockColumns);
    first_tasks.push_back(first_tasks.back() + (rows + kBlockRows - 1) / kBlockRows);
  }
  return run.RunTasks(first_tasks.back(), 1, [&](size_t task, std::vector<ItemPair>& found) {
    const size_t block = std::ranges::upper_bound(first_tasks, task) - first_tasks.begin() - 1;
    return ScanBlock(run, (task - first_tasks[block]) * kBlockRows,
                     shape.right_begin + block * kBlockColumns, found);
  });
}

}  // namespace sixhop
