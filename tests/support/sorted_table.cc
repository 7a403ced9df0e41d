#include "tests/support/sorted_table.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "core/base/status.h"

namespace sixhop {
namespace {

using Run = SortedTable::Run;

constexpr auto kId = [](const Run::value_type& entry) -> std::string_view { return entry->id; };

// Of equal ids, set_union takes the one in its first range.
Run Merge(const Run& newer, const Run& older) {
  Run merged;
  merged.reserve(newer.size() + older.size());
  std::ranges::set_union(newer, older, std::back_inserter(merged), {}, kId, kId);
  return merged;
}

void DropDeleted(Run& run) {
  std::erase_if(run, [](const Run::value_type& entry) { return entry->deleted; });
}

}  // namespace

void SortedTable::Apply(std::vector<Entry> entries) {
  if (entries.empty()) return;
  Run run;
  run.reserve(entries.size());
  for (Entry& entry : entries) run.push_back(std::make_shared<const Entry>(std::move(entry)));
  std::ranges::sort(run, {}, kId);
  SIXHOP_CHECK(std::ranges::adjacent_find(run, {}, kId) == run.end());

  // Each run stays over twice as long as the next, so there are logarithmically many.
  while (!runs_.empty() && runs_.back()->size() <= 2 * run.size()) {
    run = Merge(run, *runs_.back());
    runs_.pop_back();
  }
  if (runs_.empty()) DropDeleted(run);
  runs_.push_back(std::make_shared<const Run>(std::move(run)));
}

const SortedTable::Entry* SortedTable::Find(std::string_view id) const {
  for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) {
    const auto found = std::ranges::lower_bound(**run, id, {}, kId);
    if (found == (*run)->end() || (*found)->id != id) continue;
    return (*found)->deleted ? nullptr : found->get();
  }
  return nullptr;
}

Run SortedTable::Entries() const {
  Run all;
  for (auto run = runs_.rbegin(); run != runs_.rend(); ++run) all = Merge(all, **run);
  DropDeleted(all);
  return all;
}

}  // namespace sixhop
