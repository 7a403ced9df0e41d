#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "client/cli/formats/source.h"

namespace sixhop::formats {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// A file's layout is taken from its first rows.
inline constexpr size_t kMaxSampleRows = 200;
inline constexpr size_t kMaxSampleBytes = size_t{4} << 20;

// What the text formats share: the byte-order mark, line ends and line numbers. Every view of the
// file is followed by Input::kPaddingBytes readable bytes.
class TextSource : public Source {
 public:
  explicit TextSource(SourceSetup setup) : setup_(std::move(setup)) {}

  absl::Status Start() final;
  std::optional<double> progress() const final { return setup_.input->progress(); }
  const char* unit() const final { return "line"; }

 protected:
  // The start of the file, or of its unread part. It ends at any byte, unless `complete`.
  struct Window {
    std::string_view text;
    bool complete = false;
  };
  struct Line {
    std::string_view text;  // Trimmed.
    uint64_t number = 0;
  };

  // Chooses the layout. The sample is still unread.
  virtual absl::Status Inspect(Window sample) = 0;

  // The first whole lines of the sample that are not blank.
  std::vector<Line> SampleLines(Window sample) const;
  // Consumes the next line that is not blank, and returns it trimmed. Empty at the end.
  absl::StatusOr<std::string_view> NextLine();

  // A window of more than `bytes`, which were too few for a row, unless it is complete.
  absl::StatusOr<Window> Widen(size_t bytes);
  // Consumes a row, and makes its first line the place.
  void Consume(size_t bytes, uint64_t lines);

  SourceSetup setup_;
  char newline_ = '\n';

 private:
  uint64_t next_line_ = 1;
};

}  // namespace sixhop::formats
