// What each setting means. config.h says where their values come from.
#pragma once

#include <span>
#include <string>

#include "core/base/status.h"
#include "server/config.h"

namespace sixhop::server {

struct Setting {
  const char* name;
  const char* value_name;
  const char* help;
  absl::Status (*set)(const std::string& value, Config& config);
};

inline constexpr char kConfigSetting[] = "config";

std::span<const Setting> AllSettings();

// INVALID_ARGUMENT for settings that are fine alone, but unsafe or incomplete together.
absl::Status CheckTogether(const Config& config);

}  // namespace sixhop::server
