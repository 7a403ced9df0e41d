#include "client/cli/formats/point_file.h"

#include <sys/stat.h>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {

absl::StatusOr<PointFile> PointFile::Open(const std::string& path, const ReadOptions& options,
                                          Role role) {
  PointFile file(path, options, role);
  auto source = OpenSource(path, options, role);
  if (!source.ok()) return Within(file.name(), source.status());
  file.source_ = *std::move(source);
  if (const absl::Status status = file.source_->Start(); !status.ok()) return file.AtRow(status);
  const absl::Status status = file.AdoptDimension(file.source_->info().dimension);
  if (!status.ok()) return Within(file.name(), status);
  return file;
}

absl::StatusOr<bool> PointFile::Next(Row& row) {
  row.id.clear();
  row.vector.clear();
  row.payload.clear();
  row.stands_alone = false;
  const absl::StatusOr<bool> found = source_->Next(row);
  const absl::Status status = found.value_or(false) ? Check(row) : found.status();
  if (!status.ok()) return AtRow(status);
  return *found;
}

absl::Status PointFile::Check(const Row& row) {
  if (source_->info().has_ids && row.id.empty()) return Invalid("the id is empty");
  if (!IsUtf8(row.id)) {
    return Invalid("the id ", Quote(row.id), " is not valid UTF-8; save the file as UTF-8");
  }
  if (!IsUtf8(row.payload))
    return Invalid("the payload is not valid UTF-8; save the file as UTF-8");
  return AdoptDimension(row.vector.size());
}

absl::Status PointFile::AdoptDimension(size_t dimension) {
  if (dimension_ == 0) dimension_ = dimension;
  if (dimension == 0 || dimension == dimension_) return absl::OkStatus();
  return Invalid("the dimension is ", dimension, ", but ",
                 options_.dimension != 0 ? "the collection's" : "that of the file", " is ",
                 dimension_);
}

bool PointFile::CanReopen() const {
  struct stat status{};
  return path_ != "-" && stat(path_.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string PointFile::name() const { return path_ == "-" ? "standard input" : ShowPath(path_); }

std::string PointFile::Describe(uint64_t place) const {
  return Cat(name(), ", ", source_->unit(), " ", place);
}

absl::Status PointFile::AtRow(const absl::Status& error) const {
  return Within(source_->place() ? Describe(*source_->place()) : name(), error);
}

}  // namespace sixhop::formats
