#pragma once

#include <filesystem>
#include <memory>

#include "core/base/status.h"

namespace sixhop::storage {

// A data folder that is ours, has our format, and is locked for as long as this object lives.
class DataFolder {
 public:
  static constexpr char kFormatFile[] = "FORMAT";

  // Creates the folder if it is missing. FAILED_PRECONDITION if it is in use, holds other files or
  // has a newer format; such a folder is left as it is.
  static absl::StatusOr<std::unique_ptr<DataFolder>> Claim(const std::filesystem::path& root);

  DataFolder(const DataFolder&) = delete;
  DataFolder& operator=(const DataFolder&) = delete;
  ~DataFolder();

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path database() const { return root_ / "rocksdb"; }
  // For files on their way into the database. Claim empties it.
  std::filesystem::path incoming() const { return root_ / "incoming"; }
  std::filesystem::path reserve() const { return root_ / "reserve"; }

  // True until MarkCreated has run once on this folder. Afterwards a missing database is damage.
  bool is_new() const { return is_new_; }
  absl::Status MarkCreated();

 private:
  DataFolder(std::filesystem::path root, int lock) : root_(std::move(root)), lock_(lock) {}

  std::filesystem::path root_;
  int lock_;  // The open lock file.
  bool is_new_ = false;
};

// The status of a failed file operation, with the codes that Store promises.
absl::Status FileError(const std::filesystem::path& path, const std::error_code& error);

}  // namespace sixhop::storage
