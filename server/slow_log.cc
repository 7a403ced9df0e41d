#include "server/slow_log.h"

#include <utility>
#include <vector>

#include "server/convert.h"
#include "server/logging.h"

namespace sixhop::server {
namespace {

constexpr int kMaxLinesPerSecond = 10;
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
  std::unique_lock lock(mutex_);
  if (const Clock::time_point now = Clock::now(); now - second_start_ >= std::chrono::seconds(1)) {
    second_start_ = now;
    lines_this_second_ = 0;
  }
  if (lines_this_second_ == kMaxLinesPerSecond) {
    ++skipped_;
    return;
  }
  ++lines_this_second_;
  const uint64_t skipped = std::exchange(skipped_, 0);
  lock.unlock();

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
  if (skipped > 0) fields.push_back({"skipped_lines", skipped});
  Log(LogLevel::kWarning, "slow query", fields);
}

}  // namespace sixhop::server
