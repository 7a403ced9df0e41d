#pragma once

#include <string_view>

#include "core/base/status.h"
#include "server/access.h"

namespace sixhop::server {

// PERMISSION_DENIED unless the key covers the very name of a new collection. The dispatcher also
// passes an alias of a covered collection, which may be gone by the time the name is taken.
inline absl::Status CheckNewName(const Grant& grant, std::string_view name) {
  if (!grant.limited() || grant.Covers(name)) return absl::OkStatus();
  return absl::PermissionDeniedError("the API key does not cover collection " + Quote(name));
}

}  // namespace sixhop::server
