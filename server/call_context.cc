#include "server/call_context.h"

#include "server/exchange.h"

namespace sixhop::server {

absl::StatusOr<Collection> CallContext::Find(std::string_view name) const {
  if (notes_.collection && name == notes_.name) return *notes_.collection;
  for (const auto& [bound_name, replica] : notes_.bound) {
    if (bound_name == name) return replica;
  }
  absl::StatusOr<Collection> found = engine.Find(name);
  SIXHOP_RETURN_IF_ERROR(grant.Check(found.ok() ? found->name() : name, name));
  return found;
}

absl::Status CallContext::CheckName(std::string_view name) const {
  if (!grant.limited()) return absl::OkStatus();
  const absl::Status status = Find(name).status();
  return absl::IsPermissionDenied(status) ? status : absl::OkStatus();
}

absl::Status CallContext::Resolve(std::span<const std::string_view> names) const {
  notes_.collection.reset();
  if (names.empty()) return absl::OkStatus();
  notes_.name = names.front();
  absl::StatusOr<Collection> first = Find(names.front());
  if (first.ok()) {
    notes_.collection = *std::move(first);
  } else if (absl::IsPermissionDenied(first.status())) {
    return first.status();
  }
  for (const std::string_view name : names.subspan(1)) SIXHOP_RETURN_IF_ERROR(CheckName(name));
  return absl::OkStatus();
}

std::vector<CollectionInfo> CallContext::List(std::string_view after, size_t limit) const {
  if (!grant.limited()) return engine.List(after, limit);
  constexpr size_t kCollectionsPerStep = 256;
  std::vector<CollectionInfo> covered;
  for (std::string last(after);;) {
    std::vector<CollectionInfo> step = engine.List(last, kCollectionsPerStep);
    if (step.empty()) return covered;
    last = step.back().config.name;
    for (CollectionInfo& info : step) {
      if (covered.size() == limit) return covered;
      if (grant.Covers(info.config.name)) covered.push_back(std::move(info));
    }
  }
}

std::string_view CallContext::Header(std::string_view name) const {
  return notes_.exchange->Header(name);
}

void CallContext::Record(const Diagnostics& search) const {
  if (notes_.searches++ == 0 || search.distance_count() > notes_.costliest.distance_count()) {
    notes_.costliest = search;
  }
}

}  // namespace sixhop::server
