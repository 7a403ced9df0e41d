#include "client/cli/statistics.h"

#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace sixhop::cli {
namespace {

Field PlansField(const std::map<std::string, uint64_t>& counts) {
  Record all;
  std::vector<std::string> used;
  for (const auto& [plan, count] : counts) {
    all.push_back(CountField(plan, count));
    if (count > 0) used.push_back(absl::StrCat(plan, " ", count));
  }
  return {"plan_counts", ToJson(all), absl::StrJoin(used, ", ")};
}

Field HistogramField(std::string name, const client::Histogram& histogram) {
  const std::vector<double>& bounds = histogram.upper_bounds;
  Field field{std::move(name), ToJson({{"upper_bounds", "[" + absl::StrJoin(bounds, ",") + "]"},
                                       {"counts", "[" + absl::StrJoin(histogram.counts, ",") + "]"},
                                       OptionalFloatField("sum", histogram.sum)})};
  std::vector<double> cumulative(histogram.counts.begin(), histogram.counts.end());
  std::partial_sum(cumulative.begin(), cumulative.end(), cumulative.begin());
  if (bounds.empty() || cumulative.empty() || cumulative.back() == 0) return field;

  const auto bucket_of = [&](double share) {
    const size_t bucket =
        std::ranges::lower_bound(cumulative, share * cumulative.back()) - cumulative.begin();
    return bucket < bounds.size() ? absl::StrCat("up to ", bounds[bucket])
                                  : absl::StrCat("over ", bounds.back());
  };
  field.text = absl::StrFormat("mean %.2f, median %s, 99th percentile %s",
                               histogram.sum / cumulative.back(), bucket_of(0.5), bucket_of(0.99));
  return field;
}

}  // namespace

Record StatisticsFields(const client::SearchStatistics& searches) {
  return {OptionalFloatField("measured_recall", searches.measured_recall),
          OptionalFloatField("audited_target_recall", searches.audited_target_recall),
          CountField("audited_count", searches.audited_count),
          PlansField(searches.plan_counts),
          HistogramField("distance_counts", searches.distance_counts),
          HistogramField("relative_contrast", searches.relative_contrast)};
}

}  // namespace sixhop::cli
