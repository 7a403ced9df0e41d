#include "server/call_context.h"

#include "core/engine/shard.h"

namespace sixhop::server {

absl::StatusOr<Collection> CallContext::Find(std::string_view name) const {
  return engine.Find(name);
}

absl::StatusOr<std::string> CallContext::FindName(std::string_view name) const {
  SIXHOP_ASSIGN_OR_RETURN(const Collection collection, Find(name));
  return collection.shard().initial_config().name;
}

std::vector<CollectionInfo> CallContext::List(std::string_view after, size_t limit) const {
  return engine.List(after, limit);
}

void CallContext::Record(const Diagnostics& /*search*/) const { ++notes_.searches; }

}  // namespace sixhop::server
