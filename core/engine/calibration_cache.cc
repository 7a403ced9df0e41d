#include "core/engine/calibration_cache.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace sixhop {
namespace {

// Raise it, too, when the efforts of the ladder change.
constexpr uint32_t kCalibrationVersion = 3;
// Stands for any age at which nothing is trusted.
constexpr double kMaxStoredAge = 1'000;

// One chunk, for one kind of search. Numbers are stored as they lie in memory.
struct Record {
  uint32_t layout_version;
  uint32_t vector_count;  // When it was written.
  float age;
  uint8_t lsh;
  uint8_t complete;
  SearchKind kind;
  uint32_t stored_tries;
  uint32_t stored_doubtful;
  uint32_t live_count;
  Evidence stored;
  Evidence outdated;
  Evidence live[RecallCurve::kMaxLiveBlocks];
};

bool IsValid(const Record& record) {
  return record.layout_version == kCalibrationVersion && record.age >= 0 &&
         record.age <= kMaxStoredAge && record.live_count <= RecallCurve::kMaxLiveBlocks &&
         record.stored.IsValid() && record.outdated.IsValid() &&
         std::ranges::all_of(record.live, &Evidence::IsValid);
}

}  // namespace

absl::Status WriteCalibration(const ShardContext& context, const Calibration& calibration) {
  const std::shared_ptr<const View> view = context.memory.view();
  auto next = calibration.kinds.begin();
  return context.store.WriteCache(context.record.shard, Cache::kCalibration, [&] {
    if (next == calibration.kinds.end()) return std::string();
    const auto& [kind, measured] = *next++;
    Record record = {
        .layout_version = kCalibrationVersion,
        .vector_count = static_cast<uint32_t>(view->vector_count),
        .age = static_cast<float>(std::min(calibration.vintage.Age(*view), kMaxStoredAge)),
        .lsh = static_cast<uint8_t>(view->options.lsh),
        .complete = static_cast<uint8_t>(measured.complete),
        .kind = kind,
        .stored_tries = measured.stored_tries,
        .stored_doubtful = measured.curve.stored_doubtful,
        .live_count = static_cast<uint32_t>(measured.curve.live.size()),
        .stored = measured.curve.stored,
        .outdated = measured.curve.outdated};
    std::ranges::copy(measured.curve.live, record.live);
    return std::string(reinterpret_cast<const char*>(&record), sizeof(record));
  });
}

Calibration ReadCalibration(const ShardContext& context) {
  const std::shared_ptr<const View> view = context.memory.view();
  Calibration calibration;
  const auto read = [&](std::string_view chunk) {
    Record record{};
    if (chunk.size() == sizeof(record)) std::memcpy(&record, chunk.data(), sizeof(record));
    if (!IsValid(record)) return absl::DataLossError("the calibration is not valid");
    calibration.kinds[record.kind] = {{record.stored,
                                       record.stored_doubtful,
                                       {record.live, record.live + record.live_count},
                                       record.outdated},
                                      record.stored_tries,
                                      record.complete != 0};
    // After a crash, the change in size is all that is known of the writes since.
    const double age = (record.lsh != 0) == view->options.lsh ? record.age : kMaxStoredAge;
    const double growth = static_cast<double>(view->vector_count) - record.vector_count;
    calibration.vintage = Vintage::Of(*view);
    calibration.vintage.vector_changes -=
        static_cast<uint64_t>(age * view->vector_count + std::abs(growth));
    return absl::OkStatus();
  };
  const absl::Status status =
      context.store.ReadCache(context.record.shard, Cache::kCalibration, read);
  return status.ok() ? calibration : Calibration();
}

}  // namespace sixhop
