#include "server/logging.h"

#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/ascii.h"

namespace sixhop::server {
namespace {

spdlog::level::level_enum ToSpdlog(LogLevel level) {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                  spdlog::level::err};
  return kLevels[static_cast<size_t>(level)];
}

}  // namespace

void StartLogging(LogLevel least) {
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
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
  logger->info(message);
}

void Log(LogLevel level, std::string_view message) {
  if (!spdlog::should_log(ToSpdlog(level))) return;
  // Libraries repeat what a peer sent without escaping it.
  std::string line(message);
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  spdlog::log(ToSpdlog(level), spdlog::string_view_t(line));
}

}  // namespace sixhop::server
