#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "core/base/status.h"
#include "server/keys.h"

namespace sixhop::server {

// Each may be empty. No two may hold the same key.
struct KeySources {
  std::string api_key;                 // An admin key.
  std::filesystem::path api_key_file;  // Holds an admin key, and is made if it is missing.
  std::filesystem::path keys_file;     // For ParseKeys.

  bool any() const { return !api_key.empty() || !api_key_file.empty() || !keys_file.empty(); }
};

// Keeps a Keyring in step with its files. Only the keyring is thread-safe.
class KeyFiles {
 public:
  static absl::StatusOr<std::unique_ptr<KeyFiles>> Open(KeySources sources);

  const Keyring& keyring() const { return keyring_; }

  // Call it a few times a second. A change counts once two calls in a row have seen it, because
  // half of a line may allow more than the whole. A file that cannot be used is logged once, and
  // its last good keys stay in force.
  void Refresh();

 private:
  struct File {
    std::filesystem::path path;
    absl::StatusOr<std::vector<Key>> (*parse)(std::string_view text);
    absl::StatusOr<std::string> seen = std::string();
    bool settled = true;
    std::vector<Key> keys;
  };

  explicit KeyFiles(std::string api_key) : api_key_(std::move(api_key)) {}
  // Takes the keys of the text last seen, unless another source has one of them.
  absl::Status Load(File& file);
  void Publish();

  const std::string api_key_;
  std::vector<File> files_;
  Keyring keyring_;
};

}  // namespace sixhop::server
