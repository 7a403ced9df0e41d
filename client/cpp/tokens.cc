#include "client/cpp/tokens.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace sixhop::client {
namespace {

constexpr char kCatalog[] = "0";

// Empty if `text` is malformed.
std::vector<uint64_t> ParsePositions(absl::string_view text) {
  std::vector<uint64_t> positions;
  for (const absl::string_view number : absl::StrSplit(text, '.')) {
    if (!absl::SimpleAtoi(number, &positions.emplace_back())) return {};
  }
  return positions;
}

// Returns whether it dropped the least recently used. A new key costs a round trip to Kafka, which
// dwarfs this scan.
template <class Map>
bool MakeRoom(Map& map) {
  if (map.size() <= Tokens::kMaxEntries) return false;
  map.erase(std::ranges::min_element(map, {}, [](const auto& item) { return item.second.used; }));
  return true;
}

}  // namespace

Tokens::Header Tokens::For(const std::string& name) {
  const std::lock_guard lock(mutex_);
  Header header{.stamp = losses_};
  const auto append = [&](const std::string& id) {
    const auto found = entries_.find(id);
    if (found == entries_.end() || !found->second.trusted) return;
    found->second.used = ++uses_;
    absl::StrAppend(&header.token, header.token.empty() ? "" : ",", id, "=",
                    absl::StrJoin(found->second.positions, "."));
  };
  append(kCatalog);
  if (const auto found = names_.find(name); found != names_.end()) {
    found->second.used = ++uses_;
    append(found->second.id);
  }
  return header;
}

void Tokens::Merge(const std::string& name, const std::string& token, uint64_t stamp) {
  const std::lock_guard lock(mutex_);
  for (const absl::string_view part : absl::StrSplit(token, ',')) {
    const std::pair<std::string, absl::string_view> sides = absl::StrSplit(part, '=');
    const std::string& id = sides.first;
    const std::vector<uint64_t> positions = ParsePositions(sides.second);
    // gRPC aborts the process on a header that it cannot send.
    if (positions.empty() || !std::ranges::all_of(id, absl::ascii_isxdigit)) continue;
    Entry& entry = entries_.try_emplace(id, Entry{.born = losses_}).first->second;
    entry.positions.resize(std::max(entry.positions.size(), positions.size()));
    for (size_t shard = 0; shard < positions.size(); ++shard) {
      entry.positions[shard] = std::max(entry.positions[shard], positions[shard]);
    }
    entry.trusted = entry.trusted || stamp >= entry.born;
    entry.used = ++uses_;
    if (id != kCatalog) names_[name] = {id, uses_};
    MakeRoom(names_);
    if (MakeRoom(entries_)) ++losses_;
  }
}

void Tokens::Forget() {
  const std::lock_guard lock(mutex_);
  entries_.clear();
  ++losses_;
}

}  // namespace sixhop::client
