// The server's log, on stderr. Thread-safe.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace sixhop::server {

enum class LogLevel { kDebug, kInfo, kWarning, kError };
enum class LogFormat { kText, kJson };

// A key of a JSON line, or NAME=VALUE in a text line. The value may be a user's text.
struct LogField {
  const char* name;
  std::variant<std::string, uint64_t, double> value;
};

// Also takes over the logs of gRPC and Protobuf. Call it before other threads start.
void StartLogging(LogLevel least, LogFormat format = LogFormat::kText);

bool IsLogged(LogLevel level);
// Writes one line. Pass users' text in `message` through Quote.
void Log(LogLevel level, std::string_view message, std::span<const LogField> fields = {});
// Writes one line at every level of logging, for what a person or a script waits for.
void Announce(std::string_view message);

}  // namespace sixhop::server
