#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/formats/source.h"

namespace sixhop::formats {

// A started source whose rows are checked, and whose errors name the file and the row.
class PointFile {
 public:
  static absl::StatusOr<PointFile> Open(const std::string& path, const ReadOptions& options,
                                        Role role);

  // Replaces `row`. False at the end.
  absl::StatusOr<bool> Next(Row& row);

  // Whether Reopen can read the file once more, as it cannot a pipe.
  bool CanReopen() const;
  absl::StatusOr<PointFile> Reopen() const { return Open(path_, options_, role_); }

  const Source& source() const { return *source_; }
  // The dimension given, stated or seen so far. 0 for none.
  uint32_t dimension() const { return dimension_; }
  std::string name() const;
  std::string Describe(uint64_t place) const;
  // The error with the name of the file and of the last row read.
  absl::Status AtRow(const absl::Status& error) const;

 private:
  PointFile(std::string path, ReadOptions options, Role role)
      : path_(std::move(path)), options_(std::move(options)), role_(role) {}

  absl::Status Check(const Row& row);
  absl::Status AdoptDimension(size_t dimension);

  std::string path_;
  ReadOptions options_;
  Role role_;
  std::unique_ptr<Source> source_;
  uint32_t dimension_ = options_.dimension;
};

}  // namespace sixhop::formats
