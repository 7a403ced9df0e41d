#include "client/cli/interrupt.h"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace sixhop::cli {
namespace {

constexpr unsigned kGraceSeconds = 5;

std::atomic<int> deferred_signal = 0;

void Defer(int number) {
  deferred_signal = number;
  alarm(kGraceSeconds);
}

}  // namespace

void DeferInterrupts() {
  struct sigaction action{};
  action.sa_handler = Defer;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

absl::Status CheckInterrupt() {
  return deferred_signal == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

void ResumeInterrupts() {
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
  if (deferred_signal != 0) std::raise(deferred_signal);
}

}  // namespace sixhop::cli
