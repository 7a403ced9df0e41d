#include "server/permit.h"

#include <algorithm>

#include "absl/strings/str_cat.h"

namespace sixhop::server {

absl::Status Permit::Check(std::string_view header) {
  header_ = header;
  if (method_.for_peers) {
    if (options_.peer_keys->Authenticate(header_).ok()) return absl::OkStatus();
    return absl::UnauthenticatedError("only the nodes of this cluster may make this call");
  }
  if (options_.keys == nullptr) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(grant_, options_.keys->Authenticate(header_));
  if (grant_->access < method_.access) {
    return absl::PermissionDeniedError(
        absl::StrCat(method_.name, " needs a key with ", AccessName(method_.access),
                     " access, and this one is ", AccessName(grant_->access)));
  }
  if (method_.whole_server && grant_->limited()) {
    return absl::PermissionDeniedError(method_.name +
                                       " needs a key that is not limited to some collections");
  }
  return absl::OkStatus();
}

absl::Status Permit::CheckAgain() const {
  if (grant_ == nullptr) return absl::OkStatus();
  SIXHOP_ASSIGN_OR_RETURN(const auto now, options_.keys->Authenticate(header_));
  const auto covered = [&](const std::string& pattern) { return now->Covers(pattern); };
  const bool as_wide =
      grant_->limited() ? std::ranges::all_of(grant_->collections, covered) : !now->limited();
  if (as_wide && now->access >= method_.access) return absl::OkStatus();
  return absl::PermissionDeniedError("the API key was narrowed during the call; call again");
}

const Grant& Permit::grant() const {
  static const Grant everything;
  return grant_ ? *grant_ : everything;
}

}  // namespace sixhop::server
