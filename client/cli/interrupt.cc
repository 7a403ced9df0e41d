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

void SetAction(const struct sigaction& action) {
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // Under nohup it stays ignored.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaction(SIGHUP, &action, nullptr);
}

}  // namespace

void DeferInterrupts() {
  struct sigaction action{};
  action.sa_handler = Defer;
  action.sa_flags = static_cast<int>(SA_RESETHAND);
  SetAction(action);
}

absl::Status CheckInterrupt() {
  return deferred_signal == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

void ResumeInterrupts() {
  struct sigaction action{};
  action.sa_handler = SIG_DFL;
  SetAction(action);
  if (deferred_signal != 0) std::raise(deferred_signal);
}

}  // namespace sixhop::cli
