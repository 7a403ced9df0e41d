// API keys. No status or log line from here holds a key, or any word of a key file.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/status.h"
#include "server/access.h"

namespace sixhop::server {

inline constexpr std::string_view kKeyHeader = "authorization";

struct Key {
  std::string secret;
  Grant grant;
};

// As a keys file writes it.
const char* AccessName(Access access);

// INVALID_ARGUMENT unless a header can carry it.
absl::Status ValidateKey(std::string_view secret);

// Reads lines of the form KEY ACCESS [COLLECTION...]. docs/security.md describes them.
absl::StatusOr<std::vector<Key>> ParseKeys(std::string_view text);

// The keys in force. Thread-safe.
class Keyring {
 public:
  explicit Keyring(const std::vector<Key>& keys = {}) { Replace(keys); }

  // Of equal secrets the first counts.
  void Replace(const std::vector<Key>& keys);

  // What the key in an `authorization: Bearer KEY` header allows, or UNAUTHENTICATED. Its time does
  // not tell how near a wrong key is to a right one. Unless the keys have changed, it takes no lock
  // and allocates nothing for a right key.
  absl::StatusOr<std::shared_ptr<const Grant>> Authenticate(std::string_view header) const;

 private:
  struct Table;

  std::atomic<const Table*> current_ = nullptr;  // Only to compare with a thread's copy.
  mutable std::mutex mutex_;                     // Guards table_.
  std::shared_ptr<const Table> table_;
};

}  // namespace sixhop::server
