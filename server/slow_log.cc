#include "server/slow_log.h"

#include <vector>

#include "server/convert.h"
#include "server/logging.h"

namespace sixhop::server {
namespace {

constexpr size_t kMaxLoggedNameBytes = 128;

void AddSearch(const Diagnostics& search, std::vector<LogField>& fields) {
  fields.insert(fields.end(), {{"plan", std::string(PlanName(search.plan))},
                               {"distance_count", search.distance_count()},
                               {"sketch_distance_count", search.sketch_distance_count},
                               {"code_distance_count", search.code_distance_count},
                               {"exact_distance_count", search.exact_distance_count},
                               {"vector_count", search.vector_count},
                               {"match_count", search.match_count}});
  if (search.relative_contrast) fields.push_back({"relative_contrast", *search.relative_contrast});
  if (search.local_intrinsic_dimension) {
    fields.push_back({"local_intrinsic_dimension", *search.local_intrinsic_dimension});
  }
}

}  // namespace

void SlowLog::Write(std::string_view method, const absl::Status& status, Clock::duration elapsed,
                    const CallNotes& notes) {
  std::vector<LogField> skipped;
  if (!limit_.Admit(skipped)) return;
  using Seconds = std::chrono::duration<double>;
  std::vector<LogField> fields = {
      {"method", std::string(method)},
      {"collection", std::string(notes.name.substr(0, kMaxLoggedNameBytes))},
      {"code", absl::StatusCodeToString(status.code())},
      {"seconds", Seconds(elapsed).count()},
      {"queued_seconds", Seconds(notes.queued.value_or(elapsed)).count()}};
  if (notes.searches > 0) {
    fields.push_back({"searches", notes.searches});
    AddSearch(notes.costliest, fields);
  }
  fields.insert(fields.end(), skipped.begin(), skipped.end());
  Log(LogLevel::kWarning, "slow query", fields);
}

}  // namespace sixhop::server
