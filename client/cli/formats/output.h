#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace sixhop::formats {

// A file being written. A regular file is written under another name until Publish. Errors name it.
class Output {
 public:
  // "-" is standard output.
  static absl::StatusOr<std::unique_ptr<Output>> Open(const std::string& path);
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  ~Output();

  // False for a pipe, a device and standard output.
  bool is_regular() const { return !partial_path_.empty(); }

  absl::Status Write(std::string_view bytes);
  // Makes the next Write start at the first byte. Requires a regular file.
  absl::Status Rewind();
  absl::Status Sync();
  // Gives a synced file its name.
  absl::Status Publish();

 private:
  explicit Output(std::string path) : path_(std::move(path)) {}

  absl::Status Check(bool succeeded) const;

  std::string path_;
  std::string partial_path_;
  std::vector<char> buffer_;
  std::FILE* file_ = nullptr;
};

}  // namespace sixhop::formats
