// What a caller may do.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"

namespace sixhop::server {

// Each includes those before it.
enum class Access {
  kRead,   // Reads and measures, and changes nothing.
  kWrite,  // Changes points.
  kAdmin,  // Makes, changes and removes collections and aliases.
};

// What one API key allows. The default allows everything.
struct Grant {
  Access access = Access::kAdmin;
  // Collections by their own names. One that ends in '*' is a prefix. None means all.
  std::vector<std::string> collections;

  bool limited() const { return !collections.empty(); }

  bool Covers(std::string_view name) const {
    for (const std::string_view pattern : collections) {
      if (pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1))
                                 : name == pattern) {
        return true;
      }
    }
    return !limited();
  }

  // PERMISSION_DENIED unless it covers `own`: the own name of the collection that the caller's
  // name leads to, or else that name. So a key learns nothing of what exists beyond its limits.
  absl::Status Check(std::string_view own, std::string_view name) const {
    if (Covers(own)) return absl::OkStatus();
    return absl::PermissionDeniedError("the API key does not cover collection " + Quote(name));
  }
  // For a new collection. The dispatcher also passes an alias of a covered collection, which may be
  // gone by the time the name is taken.
  absl::Status CheckNewName(std::string_view name) const { return Check(name, name); }
};

}  // namespace sixhop::server
