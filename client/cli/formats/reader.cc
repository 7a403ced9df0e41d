// Joins a file with its side files, and cuts the rows into batches.
#include "client/cli/formats/reader.h"

#include <unistd.h>

#include <algorithm>
#include <span>
#include <utility>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/point_file.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/writer.h"

namespace sixhop::formats {
namespace {

// What a row costs beside its contents, so that a batch of tiny rows is bounded too.
constexpr size_t kRowOverheadBytes = 64;

// The rows that go with a row of another file.
absl::StatusOr<uint64_t> CountRows(const PointFile& file) {
  if (const auto count = file.source().info().row_count) return *count;
  ASSIGN_OR_RETURN(PointFile again, file.Reopen());
  Row row;
  for (uint64_t count = 0;; count += row.stands_alone ? 0 : 1) {
    ASSIGN_OR_RETURN(const bool found, again.Next(row));
    if (!found) return count;
  }
}

bool CanCount(const PointFile& file) { return file.source().info().row_count || file.CanReopen(); }

// 0 if the file has no vector.
absl::StatusOr<uint32_t> FindDimension(const PointFile& file) {
  ASSIGN_OR_RETURN(PointFile again, file.Reopen());
  Row row;
  for (bool more = true; more && again.dimension() == 0;) {
    ASSIGN_OR_RETURN(more, again.Next(row));
  }
  return again.dimension();
}

class JoinedReader final : public Reader {
 public:
  JoinedReader(PointFile main, std::vector<PointFile> sides, size_t batch_bytes)
      : main_(std::move(main)),
        sides_(std::move(sides)),
        batch_bytes_(batch_bytes),
        info_(main_.source().info()),
        side_rows_(sides_.size()) {
    info_.notes.clear();
    AddNotes(main_);
    bool has_own_ids = info_.has_ids && !info_.ids_are_row_numbers;
    for (const PointFile& side : sides_) {
      info_.notes.push_back(Cat(side.name(), " is read as a side file"));
      AddNotes(side);
      const FileInfo& info = side.source().info();
      info_.has_ids |= info.has_ids;
      has_own_ids |= info.has_ids && !info.ids_are_row_numbers;
    }
    info_.ids_are_row_numbers = info_.has_ids && !has_own_ids;
  }

  absl::Status Start() {
    RETURN_IF_ERROR(CompareRowCounts());
    ASSIGN_OR_RETURN(first_, Next());
    if (info_.dimension == 0 && main_.CanReopen()) {
      ASSIGN_OR_RETURN(info_.dimension, FindDimension(main_));
    }
    return absl::OkStatus();
  }

  const FileInfo& info() const override { return info_; }
  std::optional<double> progress() const override { return main_.source().progress(); }

  std::string Describe(uint64_t place) const override {
    return (place & kInSideFile) != 0 ? sides_[0].Describe(place & ~kInSideFile)
                                      : main_.Describe(place);
  }

  absl::StatusOr<Batch> Next() override {
    if (first_) return *std::exchange(first_, std::nullopt);
    Batch batch{.first_row = rows_read_};
    const size_t notes = main_.source().info().notes.size();
    if (failure_.ok()) failure_ = Fill(batch);
    if (!failure_.ok()) return failure_;
    AddNotes(main_, notes);
    rows_read_ += batch.size();
    if (main_.dimension() != 0) info_.dimension = main_.dimension();
    return batch;
  }

 private:
  // Marks the place of a point that has no row in the main file.
  static constexpr uint64_t kInSideFile = uint64_t{1} << 63;

  void AddNotes(const PointFile& file, size_t first = 0) {
    for (const std::string& note : std::span(file.source().info().notes).subspan(first)) {
      info_.notes.push_back(Cat(file.name(), ": ", note));
    }
  }

  // Row numbers give way to the ids of another file.
  bool GivesIds(const PointFile& file) const {
    const FileInfo& info = file.source().info();
    return info.has_ids && info.ids_are_row_numbers == info_.ids_are_row_numbers;
  }

  // Rows that are out of step would give vectors the wrong ids, so this is settled before any row
  // is handed out, where the files can be read twice.
  absl::Status CompareRowCounts() const {
    if (sides_.empty() || !CanCount(main_)) return absl::OkStatus();
    ASSIGN_OR_RETURN(const uint64_t rows, CountRows(main_));
    for (const PointFile& side : sides_) {
      if (!CanCount(side)) continue;
      ASSIGN_OR_RETURN(const uint64_t side_rows, CountRows(side));
      if (side_rows == rows) continue;
      const bool off_by_one = side_rows + 1 == rows || side_rows == rows + 1;
      return Invalid(side.name(), " has ", side_rows, " rows, but ", main_.name(), " has ", rows,
                     off_by_one ? "; if a header was misjudged, pass --header or --no-header" : "");
    }
    return absl::OkStatus();
  }

  absl::Status Fill(Batch& batch) {
    batch.vectors.reserve(floats_in_last_batch_);
    for (size_t bytes = 0; !at_end_ && (bytes == 0 || bytes < batch_bytes_);) {
      ASSIGN_OR_RETURN(const std::optional<uint64_t> place, ReadRow());
      at_end_ = !place;
      if (at_end_) break;
      bytes += kRowOverheadBytes + row_.id.size() + row_.vector.size() * sizeof(float) +
               row_.payload.size();
      if (info_.has_ids) batch.ids.push_back(row_.id);
      if (row_.vector.empty()) batch.rows_without_vector.push_back(batch.size());
      batch.vectors.insert(batch.vectors.end(), row_.vector.begin(), row_.vector.end());
      if (!row_.payload.empty()) {
        batch.payloads.resize(batch.size());
        batch.payloads.push_back(row_.payload);
      }
      batch.places.push_back(*place);
    }
    if (!batch.payloads.empty()) batch.payloads.resize(batch.size());
    floats_in_last_batch_ = batch.vectors.size();
    return absl::OkStatus();
  }

  // Reads row_ from all the files, and returns its place. None at the end.
  absl::StatusOr<std::optional<uint64_t>> ReadRow() {
    std::vector<bool> side_found(sides_.size());
    for (size_t i = 0; i < sides_.size(); ++i) {
      ASSIGN_OR_RETURN(side_found[i], sides_[i].Next(side_rows_[i]));
      if (!side_rows_[i].stands_alone) continue;
      if (sides_.size() > 1) {
        return sides_[i].AtRow(Invalid("a point without a vector allows only one side file"));
      }
      std::swap(row_, side_rows_[i]);
      return *sides_[i].source().place() | kInSideFile;
    }
    ASSIGN_OR_RETURN(const bool found, main_.Next(row_));
    if (!GivesIds(main_)) row_.id.clear();
    for (size_t i = 0; i < sides_.size(); ++i) {
      if (side_found[i] != found) {
        const PointFile& longer = found ? main_ : sides_[i];
        const PointFile& shorter = found ? sides_[i] : main_;
        return longer.AtRow(Invalid(shorter.name(), " has no row for it; the row counts differ"));
      }
      const Row& side = side_rows_[i];
      if (GivesIds(sides_[i]) && row_.id.empty()) row_.id = side.id;
      if (GivesIds(sides_[i]) && side.id != row_.id) {
        return sides_[i].AtRow(Invalid("the id is ", Quote(side.id), ", but another file has ",
                                       Quote(row_.id), " in this row"));
      }
      AddMembers(side.payload, row_.payload);
    }
    return found ? main_.source().place() : std::nullopt;
  }

  PointFile main_;
  std::vector<PointFile> sides_;
  const size_t batch_bytes_;
  FileInfo info_;
  Row row_;
  std::vector<Row> side_rows_;
  std::optional<Batch> first_;
  absl::Status failure_;
  bool at_end_ = false;
  uint64_t rows_read_ = 0;
  size_t floats_in_last_batch_ = 0;
};

std::vector<std::string> SideFiles(const std::string& path, const ReadOptions& options) {
  const std::string exported = DefaultSideFile(path);
  const bool is_npy =
      (options.format.empty() ? ExtensionOf(path) : Folded(options.format)) == "npy";
  if (options.side_files.empty() && is_npy && access(exported.c_str(), F_OK) == 0)
    return {exported};
  return options.side_files;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Reader>> OpenReader(const std::string& path,
                                                   const ReadOptions& options) {
  if (options.no_ids && !options.id_column.empty()) {
    return Invalid("pass --id-column or --no-ids, not both");
  }
  const std::vector<std::string> side_paths = SideFiles(path, options);
  if (std::count(side_paths.begin(), side_paths.end(), "-") > (path == "-" ? 0 : 1)) {
    return Invalid("standard input can stand for only one file");
  }
  ReadOptions for_main = options;
  if (!side_paths.empty()) {
    for_main.id_column.clear();
    for_main.payload_columns.clear();
  }
  ASSIGN_OR_RETURN(PointFile main, PointFile::Open(path, for_main, Role::kMain));

  ReadOptions for_sides = options;
  for_sides.format.clear();
  for_sides.vector_columns.clear();
  // The flags on the look of text are for the main file, unless that is binary.
  if (std::string_view(main.source().unit()) == "line") {
    for_sides.delimiter.clear();
    for_sides.decimal.clear();
    for_sides.header.reset();
  }
  std::vector<PointFile> sides;
  for (const std::string& side_path : side_paths) {
    ASSIGN_OR_RETURN(PointFile side, PointFile::Open(side_path, for_sides, Role::kSide));
    sides.push_back(std::move(side));
  }
  auto reader =
      std::make_unique<JoinedReader>(std::move(main), std::move(sides), options.batch_bytes);
  RETURN_IF_ERROR(reader->Start());
  return reader;
}

}  // namespace sixhop::formats
