#include "tests/support/engine/reference.h"

#include <set>
#include <utility>
#include <variant>

#include "core/filter/filter.h"
#include "core/model/payload.h"
#include "core/model/validate.h"

namespace sixhop::test {
namespace {

absl::Status ValidateFilter(const Upsert&) { return absl::OkStatus(); }

template <class Selecting>
absl::Status ValidateFilter(const Selecting& operation) {
  const Selector& selector = operation.selector;
  if (selector.filter.empty()) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(const Filter filter, Filter::Parse(selector.filter));
  if (filter.empty() != selector.all) return absl::InvalidArgumentError("a filter or all");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<uint64_t>> Reference::Write(std::span<const Operation> operations) {
  for (const Operation& operation : operations) {
    SIXHOP_RETURN_IF_ERROR(ValidateOperation(operation, dimension_, metric_));
    SIXHOP_RETURN_IF_ERROR(
        std::visit([](const auto& each) { return ValidateFilter(each); }, operation));
  }
  replaced_.clear();
  std::vector<uint64_t> changed;
  for (const Operation& operation : operations) {
    const auto count = std::visit([this](const auto& each) { return Apply(each); }, operation);
    if (!count.ok()) {
      for (auto& [id, old] : replaced_) Exchange(id, std::move(old));
      return count.status();
    }
    changed.push_back(*count);
  }
  return changed;
}

const Point* Reference::Find(std::string_view id) const {
  const auto found = points_.find(id);
  return found == points_.end() ? nullptr : &found->second;
}

std::vector<const Point*> Reference::Select(std::string_view filter) const {
  const Filter parsed = Filter::Parse(filter.empty() ? "{}" : filter).value();
  std::vector<const Point*> matches;
  for (const auto& [id, point] : points_) {
    if (filter.empty() || parsed.Matches(id, point.payload)) matches.push_back(&point);
  }
  return matches;
}

absl::StatusOr<uint64_t> Reference::Apply(const Upsert& upsert) {
  std::map<std::string, const PointInput*> last;
  for (const PointInput& input : upsert.points) last[std::string(input.id)] = &input;
  uint64_t changed = 0;
  for (const auto& [id, input] : last) {
    const bool exists = points_.contains(id);
    if (exists && upsert.mode == UpsertMode::kInsertOnly) return absl::AlreadyExistsError(id);
    if (!exists && upsert.mode == UpsertMode::kUpdateOnly) return absl::NotFoundError(id);
    if (exists && upsert.mode == UpsertMode::kSkipExisting) continue;
    Change(id,
           Point{id, {input->vector.begin(), input->vector.end()}, std::string(input->payload)});
    ++changed;
  }
  return changed;
}

absl::StatusOr<uint64_t> Reference::Apply(const UpdatePayload& update) {
  std::vector<Point> selected = Resolve(update.selector);
  for (Point& point : selected) {
    SIXHOP_ASSIGN_OR_RETURN(point.payload, MergePatch(point.payload, update.patch));
    Change(point.id, point);
  }
  return selected.size();
}

absl::StatusOr<uint64_t> Reference::Apply(const Delete& deletion) {
  const std::vector<Point> selected = Resolve(deletion.selector);
  for (const Point& point : selected) Change(point.id, std::nullopt);
  return selected.size();
}

std::vector<Point> Reference::Resolve(const Selector& selector) const {
  std::vector<Point> selected;
  if (selector.all || !selector.filter.empty()) {
    for (const Point* point : Select(selector.filter)) selected.push_back(*point);
  }
  for (const std::string_view id : std::set(selector.ids.begin(), selector.ids.end())) {
    if (const Point* point = Find(id)) selected.push_back(*point);
  }
  return selected;
}

std::optional<Point> Reference::Exchange(const std::string& id, std::optional<Point> point) {
  auto old = points_.extract(id);
  if (point) points_.emplace(id, *std::move(point));
  return old ? std::optional(std::move(old.mapped())) : std::nullopt;
}

void Reference::Change(const std::string& id, std::optional<Point> point) {
  replaced_.try_emplace(id, Exchange(id, std::move(point)));
}

}  // namespace sixhop::test
