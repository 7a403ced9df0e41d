#include "server/logging.h"

#include <google/protobuf/stubs/common.h>
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"

namespace sixhop::server {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

LogFormat format_in_use = LogFormat::kText;

// Libraries repeat what a peer sent without escaping it.
std::string OneLine(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  google::protobuf::internal::UTF8CoerceToStructurallyValid(line, line.data(), '?');
  return line;
}

std::string JsonString(std::string_view text) {
  return '"' + absl::StrReplaceAll(OneLine(text), {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
}

std::string Format(std::string_view message, std::span<const LogField> fields) {
  const bool json = format_in_use == LogFormat::kJson;
  std::string line = json ? JsonString(message) : OneLine(message);
  for (const auto& [name, value] : fields) {
    absl::StrAppend(&line, json ? ",\"" : " ", name, json ? "\":" : "=");
    if (const auto* text = std::get_if<std::string>(&value)) {
      line += json ? JsonString(*text) : Quote(*text);
    } else if (const auto* real = std::get_if<double>(&value)) {
      line += std::isfinite(*real) ? absl::StrCat(*real) : "null";
    } else {
      absl::StrAppend(&line, std::get<uint64_t>(value));
    }
  }
  return line;
}

}  // namespace

void StartLogging(LogLevel least, LogFormat format) {
  format_in_use = format;
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern(format == LogFormat::kJson
                          ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})"
                          : "%Y-%m-%dT%H:%M:%S.%eZ %l %v",
                      spdlog::pattern_time_type::utc);
  spdlog::set_level(ToSpdlog(least));
  gpr_set_log_function([](gpr_log_func_args* entry) {
    Log(entry->severity == GPR_LOG_SEVERITY_ERROR ? LogLevel::kWarning : LogLevel::kDebug,
        std::string("gRPC: ") + entry->message);
  });
  // It complains of every bad request, which the caller is told about anyway.
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel level, const char* /*file*/,
                                     int /*line*/, const std::string& message) {
    Log(level == google::protobuf::LOGLEVEL_FATAL ? LogLevel::kError : LogLevel::kDebug,
        "Protobuf: " + message);
  });
}

void Announce(std::string_view message) {
  const std::shared_ptr<spdlog::logger> logger = spdlog::default_logger()->clone("");
  logger->set_level(spdlog::level::info);
  logger->info(Format(message, {}));
}

bool IsLogged(LogLevel level) { return spdlog::should_log(ToSpdlog(level)); }

void Log(LogLevel level, std::string_view message, std::span<const LogField> fields) {
  if (IsLogged(level)) spdlog::log(ToSpdlog(level), Format(message, fields));
}

}  // namespace sixhop::server
