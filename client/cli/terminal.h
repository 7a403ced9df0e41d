// Text for a person at a terminal.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace sixhop::cli {

// `text` with whatever a terminal would act on, or could not show, written as an escape.
// It reads UTF-8 through the C locale, which main sets.
std::string Printable(std::string_view text);

// The columns that printable text takes.
size_t DisplayWidth(const std::string& text);

// "1 row", "1,200 rows".
std::string Counted(uint64_t count, std::string_view noun);

// Asks on stderr. OK on a yes, CANCELLED on anything else, FAILED_PRECONDITION with no terminal.
absl::Status Confirm(const std::string& question);

// One line on stderr that is redrawn in place and erased at the end. Silent unless stderr is a
// terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // Does nothing if the last text was drawn a moment ago.
  void Show(const std::string& text);
  // Shows the rows done, their rate and, if it is known, the share of the work.
  void ShowRows(std::string_view verb, uint64_t rows, std::optional<double> share);

  // Since construction.
  double seconds() const;

 private:
  using Clock = std::chrono::steady_clock;

  bool enabled_;
  bool drawn_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace sixhop::cli
