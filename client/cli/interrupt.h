// Lets a long command stop tidily on Ctrl-C, SIGTERM or a closed terminal.
#pragma once

#include "absl/status/status.h"

namespace sixhop::cli {

// From now on the first such signal only makes CheckInterrupt fail. A second one ends the process,
// and so do a few seconds without an end, since the command may be blocked on a pipe.
void DeferInterrupts();

// CANCELLED once a deferred signal has arrived.
absl::Status CheckInterrupt();

// Undoes DeferInterrupts. If a signal was deferred, the process now ends by it, so that a shell's
// loop stops too.
void ResumeInterrupts();

}  // namespace sixhop::cli
