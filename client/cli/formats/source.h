// What each format implements: one file, read a row at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/formats/elements.h"
#include "client/cli/formats/input.h"
#include "client/cli/formats/read_options.h"
#include "client/cli/formats/reader.h"

namespace sixhop::formats {

// The server's limit, here so that no header can make a reader allocate much.
inline constexpr uint32_t kMaxDimension = 16'384;

struct Row {
  std::string id;
  std::vector<float> vector;  // Empty for none.
  std::string payload;        // Likewise.
  // In a side file: this point has no vector, and so no row in the main file.
  bool stands_alone = false;
};

// Whether a file holds the vectors, or only the ids and payloads that go with them.
enum class Role { kMain, kSide };

// Errors name neither the file nor the row: the caller adds both.
class Source {
 public:
  virtual ~Source() = default;

  // Reads the header or looks at the first rows, and fills in info().
  virtual absl::Status Start() = 0;
  // Fills in `row`, which comes empty. False at the end.
  virtual absl::StatusOr<bool> Next(Row& row) = 0;
  virtual std::optional<double> progress() const = 0;
  // What place() counts: "line" or "row".
  virtual const char* unit() const = 0;

  const FileInfo& info() const { return info_; }
  // Where the last row or error was. None for an error about the whole file.
  std::optional<uint64_t> place() const { return place_; }

 protected:
  FileInfo info_;
  std::optional<uint64_t> place_;
};

// A file, and how to read it.
struct SourceSetup {
  std::unique_ptr<Input> input;
  ReadOptions options;
  Role role = Role::kMain;
};

std::unique_ptr<Source> MakeNpySource(SourceSetup setup);
// Each row is an int32 dimension and its components: fvecs and its kin.
std::unique_ptr<Source> MakeVecsSource(SourceSetup setup, ElementType type);
// An int32 row count, an int32 dimension and the components: fbin and its kin.
std::unique_ptr<Source> MakeBinSource(SourceSetup setup, ElementType type);
std::unique_ptr<Source> MakeHdf5Source(SourceSetup setup);
std::unique_ptr<Source> MakeJsonLinesSource(SourceSetup setup);
std::unique_ptr<Source> MakeCsvSource(SourceSetup setup);
std::unique_ptr<Source> MakeWordVectorSource(SourceSetup setup);
std::unique_ptr<Source> MakeIdListSource(SourceSetup setup);

// Whether a line above word vectors is a comment, or several words of which none is a number.
bool IsTitleLine(std::string_view line);

// Opens a file and picks its format. The source is not started.
absl::StatusOr<std::unique_ptr<Source>> OpenSource(const std::string& path,
                                                   const ReadOptions& options, Role role);

}  // namespace sixhop::formats
