#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace sixhop {

// INVALID_ARGUMENT, with the parts joined as its message.
template <class... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace sixhop
