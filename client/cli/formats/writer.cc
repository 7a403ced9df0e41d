#include "client/cli/formats/writer.h"

#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/json_keys.h"
#include "client/cli/formats/npy_header.h"
#include "client/cli/formats/output.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

std::string StringToJson(std::string_view text) {
  std::string json;
  AppendJsonString(text, json);
  return json;
}

// Writes a point as a line. A member between the id and the payload is left out if `json` is empty.
absl::Status WriteLine(std::string_view id, std::string_view key, std::string_view json,
                       std::string_view payload, Output& output) {
  std::string line;
  AddMember(kIdKey, StringToJson(id), line);
  if (!json.empty()) AddMember(key, json, line);
  if (!payload.empty()) {
    const std::string one_line = OnOneLine(payload);
    AddMember(kPayloadKey, one_line, line);
    if (one_line != payload) AddMember(kPayloadTextKey, StringToJson(payload), line);
  }
  line += '\n';
  return output.Write(line);
}

class JsonLinesWriter final : public Writer {
 public:
  explicit JsonLinesWriter(std::unique_ptr<Output> output) : output_(std::move(output)) {}

  absl::Status Add(std::string_view id, std::span<const float> vector,
                   std::string_view payload) override {
    return WriteLine(id, kVectorKey, VectorToJson(vector), payload, *output_);
  }

  absl::Status Finish() override {
    RETURN_IF_ERROR(output_->Sync());
    return output_->Publish();
  }

  std::string side_file() const override { return ""; }

 private:
  const std::unique_ptr<Output> output_;
};

class NpyWriter final : public Writer {
 public:
  NpyWriter(uint32_t dimension, std::string side_file)
      : dimension_(dimension), side_file_(std::move(side_file)) {}

  absl::Status Open(const std::string& path) {
    if (side_file_ == path) return Invalid("--side-file must differ from the npy file");
    // An import goes by the extension.
    if (const std::string type = ExtensionOf(side_file_);
        type == "csv" || type == "tsv" || type == "tab") {
      return Invalid("the side file is written as JSON Lines; end its name in .jsonl");
    }
    ASSIGN_OR_RETURN(matrix_, Output::Open(path));
    if (!matrix_->is_regular()) {
      return Invalid("npy cannot be written to a pipe; name a file, or pass --format jsonl");
    }
    ASSIGN_OR_RETURN(side_, Output::Open(side_file_));
    return matrix_->Write(FormatNpyHeader(rows_, dimension_));
  }

  absl::Status Add(std::string_view id, std::span<const float> vector,
                   std::string_view payload) override {
    if (!vector.empty() && vector.size() != dimension_) {
      return Invalid("the vector of ", Quote(id), " has ", vector.size(), " components, not ",
                     dimension_);
    }
    rows_ += vector.empty() ? 0 : 1;
    RETURN_IF_ERROR(
        matrix_->Write({reinterpret_cast<const char*>(vector.data()), vector.size_bytes()}));
    return WriteLine(id, kNoVectorKey, vector.empty() ? "true" : "", payload, *side_);
  }

  absl::Status Finish() override {
    RETURN_IF_ERROR(matrix_->Rewind());
    RETURN_IF_ERROR(matrix_->Write(FormatNpyHeader(rows_, dimension_)));
    RETURN_IF_ERROR(matrix_->Sync());
    RETURN_IF_ERROR(side_->Sync());
    RETURN_IF_ERROR(side_->Publish());
    return matrix_->Publish();
  }

  std::string side_file() const override { return side_file_; }

 private:
  const uint32_t dimension_;
  const std::string side_file_;
  std::unique_ptr<Output> matrix_;
  std::unique_ptr<Output> side_;
  uint64_t rows_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Writer>> OpenWriter(const std::string& path,
                                                   const WriteOptions& options) {
  std::string format = Folded(options.format);
  if (format.empty()) format = path == "-" ? "jsonl" : ExtensionOf(path);
  if (format == "npy") {
    auto writer = std::make_unique<NpyWriter>(
        options.dimension, options.side_file.empty() ? DefaultSideFile(path) : options.side_file);
    RETURN_IF_ERROR(writer->Open(path));
    return writer;
  }
  if (format != "jsonl" && format != "ndjson") {
    return Invalid(ShowPath(path),
                   ": export writes JSON Lines and npy; end the name in .jsonl or .npy, or pass "
                   "one of these as --format");
  }
  if (!options.side_file.empty()) return Invalid("--side-file goes only with npy");
  ASSIGN_OR_RETURN(std::unique_ptr<Output> output, Output::Open(path));
  return std::make_unique<JsonLinesWriter>(std::move(output));
}

}  // namespace sixhop::formats
