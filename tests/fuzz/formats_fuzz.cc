// Feeds the readers arbitrary files. Whatever they accept must be well formed, and must survive an
// export and a second import unchanged. Input: a byte for the format, a byte of flags, the file.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/reader.h"
#include "client/cli/formats/writer.h"

namespace sixhop::formats {
namespace {

// HDF5 is left out: its parser is not ours.
constexpr std::array kFormats = {"csv", "jsonl", "glove", "npy", "fvecs", "u8bin", "csv", "jsonl"};

void Require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "broken: %s\n", what);
  std::abort();
}

// A file in memory.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view content) : descriptor_(memfd_create("fuzz", 0)) {
    Require(write(descriptor_, content.data(), content.size()) == std::ssize(content), "write");
  }
  ~MemoryFile() { close(descriptor_); }
  std::string path() const { return Cat("/proc/self/fd/", descriptor_); }

 private:
  const int descriptor_;
};

ReadOptions OptionsFor(uint8_t format, uint8_t flags) {
  ReadOptions options{.format = kFormats[format % kFormats.size()]};
  if ((flags & 1) != 0) options.id_column = "1";
  options.no_ids = (flags & 3) == 2;
  if ((flags & 4) != 0) options.header = (flags & 8) != 0;
  if ((flags & 16) != 0) options.vector_columns = {(flags & 8) != 0 ? "v*" : "2:3"};
  if ((flags & 64) != 0) options.batch_bytes = 1;
  return options;
}

void CheckMessage(const absl::Status& status) {
  const auto printable = [](char c) { return c >= ' ' && c <= '~'; };
  Require(std::all_of(status.message().begin(), status.message().end(), printable), "message");
}

void CheckBatch(const Batch& batch, const FileInfo& info) {
  const size_t vectors = batch.size() - batch.rows_without_vector.size();
  Require(batch.vectors.size() == vectors * info.dimension, "vector count");
  Require(batch.ids.size() == (info.has_ids ? batch.size() : 0), "id count");
  Require(batch.payloads.empty() || batch.payloads.size() == batch.size(), "payload count");
  for (const float value : batch.vectors) Require(std::isfinite(value), "finite");
  for (const std::string& id : batch.ids) Require(!id.empty() && IsUtf8(id), "id");
  for (const std::string& payload : batch.payloads) Require(IsUtf8(payload), "payload");
}

void CheckRoundTrip(const Batch& batch, uint32_t dimension) {
  JsonParser parser;
  const auto is_valid = [&](const std::string& text) {
    return text.empty() || parser.IsContainer(text);
  };
  if (batch.ids.empty() || !std::all_of(batch.payloads.begin(), batch.payloads.end(), is_valid))
    return;

  // The pipe holds all of a small batch's text.
  std::array<int, 2> ends{};
  Require(pipe(ends.data()) == 0 && fcntl(ends[1], F_SETPIPE_SZ, 1 << 20) > 0, "pipe");
  auto writer = OpenWriter(Cat("/proc/self/fd/", ends[1]), {.format = "jsonl"}).value();
  const std::vector<size_t>& without = batch.rows_without_vector;
  std::span<const float> vectors = batch.vectors;
  for (size_t row = 0; row < batch.size(); ++row) {
    const size_t size = std::binary_search(without.begin(), without.end(), row) ? 0 : dimension;
    const std::string payload = batch.payloads.empty() ? "" : batch.payloads[row];
    Require(writer->Add(batch.ids[row], vectors.first(size), payload).ok(), "export");
    vectors = vectors.subspan(size);
  }
  Require(writer->Finish().ok(), "export");
  writer.reset();
  close(ends[1]);
  const auto reader = OpenReader(Cat("/proc/self/fd/", ends[0]), {});
  close(ends[0]);
  Require(reader.ok(), "import of an export");
  const Batch again = (*reader)->Next().value();
  Require(again.ids == batch.ids && again.payloads == batch.payloads &&
              VectorToJson(again.vectors) == VectorToJson(batch.vectors),
          "round trip");
}

// The quick path for numbers must agree with the C library.
void CheckNumber(std::string_view text) {
  const std::string padded = Cat(text, std::string(64, '\0'));
  const std::string_view view(padded.data(), text.size());
  float value = 0;
  if (ParsePaddedFloats({&view, 1}, '.', &value) == 0) return;
  Require(value == std::strtof(padded.c_str(), nullptr), "rounding");
}

void Run(uint8_t format, uint8_t flags, std::string_view content) {
  CheckNumber(content.substr(0, content.find_first_of(", \n")));
  ReadOptions options = OptionsFor(format, flags);
  // Without a stated format, a leading HDF5 signature would reach that library.
  if ((flags & 32) != 0 && !content.starts_with("\x89HDF")) options.format.clear();
  const size_t split = (flags & 128) != 0 ? content.find('~') : std::string_view::npos;
  const MemoryFile main(content.substr(0, split));
  const MemoryFile side(split == std::string_view::npos ? "" : content.substr(split + 1));
  if (split != std::string_view::npos) options.side_files = {side.path()};

  const auto reader = OpenReader(main.path(), options);
  if (!reader.ok()) return CheckMessage(reader.status());
  for (;;) {
    const auto batch = (*reader)->Next();
    if (!batch.ok()) return CheckMessage(batch.status());
    if (batch->empty()) return;
    CheckBatch(*batch, (*reader)->info());
    if (batch->first_row == 0) CheckRoundTrip(*batch, (*reader)->info().dimension);
  }
}

}  // namespace
}  // namespace sixhop::formats

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= 2) {
    sixhop::formats::Run(data[0], data[1], {reinterpret_cast<const char*>(data) + 2, size - 2});
  }
  return 0;
}
