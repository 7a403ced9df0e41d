// How librdkafka is configured.
#pragma once

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>

#include "core/base/status.h"
#include "core/model/log.h"

namespace sixhop::kafka {

using Settings = std::map<std::string, std::string>;

// A broker answers a connection's requests one at a time, so each role has connections of its own.
enum class Role { kOffsets, kAdmin, kProducer, kConsumer };

inline constexpr std::chrono::milliseconds kAppendTimeout{10'000};
// The largest record, and Kafka's framing around it.
inline constexpr size_t kMaxBatchBytes = kMaxLogRecordBytes + (size_t{1} << 20);
// A partition is not fetched while this much of it waits to be read. A waiting record keeps the
// whole reply that brought it in memory, hence the low count.
inline constexpr size_t kPrefetchBytes = size_t{8} << 20;
inline constexpr size_t kPrefetchRecords = 256;

Settings DefaultSettings(Role role);

// Reads lines of NAME=VALUE. INVALID_ARGUMENT for a setting that librdkafka refuses, or that is not
// about how to connect. No message repeats a value.
absl::StatusOr<Settings> ReadSettings(const std::filesystem::path& file);

}  // namespace sixhop::kafka
