#include "core/base/control_groups.h"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace sixhop {
namespace {

using std::filesystem::path;

// `limit_of` reads a group's folder.
uint64_t LeastLimit(const path& root, const char* controller, uint64_t (*limit_of)(const path&)) {
  uint64_t limit = UINT64_MAX;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    // NUMBER:CONTROLLERS:PATH, where version 2 names no controller.
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    if (!parts[1].empty() &&
        !absl::StrContains(absl::StrCat(",", parts[1], ","), absl::StrCat(",", controller, ","))) {
      continue;
    }
    // In a container, the top group is the container's own.
    for (path group = path(parts[2]).relative_path();; group = group.parent_path()) {
      limit = std::min(limit, limit_of(root / "sys/fs/cgroup" / parts[1] / group));
      if (group.empty()) break;
    }
  }
  return limit;
}

}  // namespace

uint64_t GroupMemoryBytes(const path& root) {
  return LeastLimit(root, "memory", [](const path& group) {
    uint64_t bytes = 0;
    const bool limited = std::ifstream(group / "memory.max") >> bytes ||
                         std::ifstream(group / "memory.limit_in_bytes") >> bytes;
    return limited ? bytes : UINT64_MAX;
  });
}

uint64_t GroupCores(const path& root) {
  return LeastLimit(root, "cpu", [](const path& group) -> uint64_t {
    // Without a limit, the quota is "max" in version 2, and -1 in version 1.
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
      std::ifstream(group / "cpu.cfs_quota_us") >> quota;
      std::ifstream(group / "cpu.cfs_period_us") >> period;
    }
    return quota > 0 && period > 0 ? (quota + period - 1) / period : UINT64_MAX;
  });
}

}  // namespace sixhop
