#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/base/cancellation.h"
#include "core/base/status.h"
#include "core/engine/engine.h"
#include "server/access.h"

namespace sixhop::server {

class Exchange;

inline constexpr std::string_view kTokenHeader = "sixhop-token";

// What a call has found and done so far. The dispatcher keeps it, also for the slow-query line.
struct CallNotes {
  const Exchange* exchange = nullptr;
  Pace pace = Pace::kAny;  // kQuick on a network thread.
  // In a cluster, the replicas that the request's names stand for.
  std::vector<std::pair<std::string_view, Collection>> bound;
  std::string token;      // For the reply.
  std::string_view name;  // As the request gives it.
  std::optional<Collection> collection;
  std::optional<std::chrono::steady_clock::duration> queued;  // Set once the handler starts.
  uint64_t searches = 0;
  Diagnostics costliest;  // Of the search that computed the most distances.
};

// What a handler works with. Only the handler's own thread may call the methods.
class CallContext {
 public:
  CallContext(Engine& engine, const Cancellation& cancellation, const Grant& grant,
              CallNotes& notes)
      : engine(engine), cancellation(cancellation), grant(grant), notes_(notes) {}

  // Use this, not Engine::Find: it checks the key against the very collection that it returns, even
  // if an alias has just moved, and does not look up again the one that the request names first.
  absl::StatusOr<Collection> Find(std::string_view name) const;
  // Engine::List, without the collections that the key does not cover.
  std::vector<CollectionInfo> List(std::string_view after, size_t limit) const;

  Pace pace() const { return notes_.pace; }
  // Keeps a search's diagnostics for the slow-query line.
  void Record(const Diagnostics& search) const;

  // For a cluster's routing. A header that is absent is empty.
  std::string_view Header(std::string_view name) const;
  CallNotes& notes() const { return notes_; }

  // For the dispatcher. PERMISSION_DENIED unless the key covers the collection that a name leads
  // to, or else the name itself. Resolve also keeps the first collection, for Find.
  absl::Status CheckName(std::string_view name) const;
  absl::Status Resolve(std::span<const std::string_view> names) const;

  Engine& engine;
  const Cancellation& cancellation;
  const Grant& grant;

 private:
  CallNotes& notes_;
};

}  // namespace sixhop::server
