// Whether the key of a call lets it use a method. CallContext checks the collections.
#pragma once

#include <memory>
#include <string_view>

#include "server/options.h"

namespace sixhop::server {

class Permit {
 public:
  // Both must outlive it.
  Permit(const Method& method, const ServerOptions& options) : method_(method), options_(options) {}

  // Comes first, with the value of kKeyHeader, which must outlive this.
  absl::Status Check(std::string_view header);
  // A stream can be kept open for hours, so taking a key away has to end it. Thread-safe.
  absl::Status CheckAgain() const;

  const Grant& grant() const;

 private:
  const Method& method_;
  const ServerOptions& options_;
  std::string_view header_;
  std::shared_ptr<const Grant> grant_;  // Null for a peer, and on a server without keys.
};

}  // namespace sixhop::server
