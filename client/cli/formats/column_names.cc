#include "client/cli/formats/column_names.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

std::optional<size_t> FindColumn(const std::vector<Column>& columns, std::string_view name) {
  const std::string folded = Folded(name);
  for (const bool exact : {true, false}) {
    for (size_t i = 0; i < columns.size(); ++i) {
      if (exact ? columns[i].name == name : Folded(columns[i].name) == folded) return i;
    }
  }
  return std::nullopt;
}

void SelectEntry(const std::vector<Column>& columns, std::string_view entry,
                 std::vector<size_t>& chosen) {
  if (const auto column = FindColumn(columns, entry)) {
    chosen.push_back(*column);
  } else if (entry.ends_with('*')) {
    const std::string prefix = Folded(entry.substr(0, entry.size() - 1));
    std::vector<size_t> matches;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (Folded(columns[i].name).starts_with(prefix)) matches.push_back(i);
    }
    const auto series = FindSeries(columns, matches);
    if (series.size() == 1 && series[0].size() == matches.size()) matches = series[0];
    chosen.insert(chosen.end(), matches.begin(), matches.end());
  } else if (const size_t colon = entry.find(':'); colon != std::string_view::npos) {
    const auto first = FindColumn(columns, entry.substr(0, colon));
    const auto last = FindColumn(columns, entry.substr(colon + 1));
    for (size_t i = first.value_or(0); first && last && i <= *last; ++i) chosen.push_back(i);
  }
}

// What the names of a series share, and this name's position in it.
std::optional<std::pair<std::string, uint64_t>> PlaceInSeries(const std::string& name) {
  if (name.size() == 1 && name[0] >= 'a' && name[0] <= 'z') {
    return {{"letters", name[0] == 'w' ? 'z' + 1 : name[0]}};  // w is the fourth coordinate.
  }
  const size_t end = name.find_last_of("0123456789") + 1;
  if (end == 0) return std::nullopt;
  const size_t begin = name.find_last_not_of("0123456789", end - 1) + 1;
  uint64_t position = 0;
  if (!absl::SimpleAtoi(name.substr(begin, end - begin), &position)) return std::nullopt;
  return {{name.substr(0, begin) + '0' + name.substr(end), position}};
}

}  // namespace

absl::StatusOr<std::vector<size_t>> SelectColumns(const std::vector<Column>& columns,
                                                  const std::vector<std::string>& entries,
                                                  std::string_view flag) {
  std::vector<size_t> chosen;
  for (const std::string& entry : entries) {
    const size_t before = chosen.size();
    SelectEntry(columns, entry, chosen);
    if (chosen.size() > before) continue;
    std::vector<size_t> all(columns.size());
    std::ranges::iota(all, 0);
    return Invalid(flag, " ", Quote(entry), " matches no column; there are ",
                   ListColumns(columns, all));
  }
  return chosen;
}

std::vector<std::vector<size_t>> FindSeries(const std::vector<Column>& columns,
                                            const std::vector<size_t>& candidates) {
  std::map<std::string, std::vector<std::pair<uint64_t, size_t>>> groups;
  for (const size_t column : candidates) {
    if (const auto place = PlaceInSeries(Folded(columns[column].name))) {
      groups[place->first].emplace_back(place->second, column);
    }
  }
  std::vector<std::vector<size_t>> found;
  for (auto& [pattern, members] : groups) {
    std::sort(members.begin(), members.end());
    std::vector<size_t> series;
    for (const auto& [position, column] : members) {
      if (position == members[0].first + series.size()) series.push_back(column);
    }
    if (series.size() >= 2 && series.size() == members.size()) found.push_back(std::move(series));
  }
  return found;
}

std::string ListColumns(const std::vector<Column>& columns, std::span<const size_t> chosen) {
  constexpr size_t kMaxListedColumns = 6;
  std::string list;
  for (size_t i = 0; i < chosen.size(); ++i) {
    if (i + 1 < kMaxListedColumns || i + 1 == chosen.size()) {
      list += Cat(i == 0 ? "" : ", ", Quote(columns[chosen[i]].name));
    } else if (i + 1 == kMaxListedColumns) {
      list += ", ...";
    }
  }
  return list.empty() ? "none" : list;
}

}  // namespace sixhop::formats
