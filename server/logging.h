// The server's log, on stderr. Thread-safe.
#pragma once

#include <string_view>

namespace sixhop::server {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

// Also takes over the logs of gRPC and Protobuf. Call it before other threads start.
void StartLogging(LogLevel least);

// Writes one line. Pass users' text through Quote.
void Log(LogLevel level, std::string_view message);
// Writes one line at every level of logging, for what a person or a script waits for.
void Announce(std::string_view message);

}  // namespace sixhop::server
