// Writes points to a file from which OpenReader gives back the same ids, bits and payload text.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sixhop::formats {

// Error messages name these fields by the flags of `sixhop export` given here.
struct WriteOptions {
  // --format: "jsonl" or "npy". Empty takes it from the file's name, and "jsonl" for "-".
  std::string format;
  // --side-file: where the ids and payloads of an npy file go. Empty for DefaultSideFile(path).
  std::string side_file;
  // The collection's dimension.
  uint32_t dimension = 0;
};

// A regular file appears, or replaces the one of its name, only in Finish: a writer that is
// destroyed before that leaves nothing behind. Not thread-safe.
class Writer {
 public:
  virtual ~Writer() = default;

  // `vector` has the dimension or is empty. `payload` is a JSON object or empty.
  virtual absl::Status Add(std::string_view id, std::span<const float> vector,
                           std::string_view payload) = 0;
  // Completes and syncs the files. Call it once.
  virtual absl::Status Finish() = 0;

  // The path of the side file. Empty if the format has none.
  virtual std::string side_file() const = 0;
};

// Opens a file, or standard output for "-", which takes JSON Lines only.
absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const std::string& path,
                                                   const WriteOptions& options);

// "a.npy.jsonl" for "a.npy".
inline std::string DefaultSideFile(const std::string& path) { return path + ".jsonl"; }

}  // namespace sixhop::formats
