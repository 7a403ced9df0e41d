#include "server/config.h"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <fstream>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "server/settings.h"

namespace sixhop::server {
namespace {

constexpr std::string_view kVariablePrefix = "SIXHOP_";
// The command-line client reads these, often in the server's shell.
constexpr std::array<std::string_view, 6> kClientVariables = {
    "SIXHOP_ADDRESS",     "SIXHOP_TLS",        "SIXHOP_CA_CERT",
    "SIXHOP_CLIENT_CERT", "SIXHOP_CLIENT_KEY", "SIXHOP_SERVER_NAME"};
// Longer than any setting's name, and shorter than a random key.
constexpr size_t kMaxShownNameBytes = 20;

struct Value {
  std::string text;
  std::string origin;  // For messages.
};

// By the setting's name. The first source to give a value keeps it.
using Values = std::map<std::string, Value>;

// Takes DATA_DIR and data_dir for data-dir. Null if there is none.
const Setting* FindSetting(std::string_view name) {
  std::string folded = absl::AsciiStrToLower({name.data(), name.size()});
  std::ranges::replace(folded, '_', '-');
  const auto found = std::ranges::find(AllSettings(), folded, &Setting::name);
  return found == AllSettings().end() ? nullptr : &*found;
}

absl::Status Offer(std::string_view name, Value value, Values& values) {
  const Setting* setting = FindSetting(name);
  if (setting == nullptr) {
    return absl::InvalidArgumentError(value.origin + " is not a setting; --help lists them");
  }
  values.emplace(setting->name, std::move(value));
  return absl::OkStatus();
}

// Whether a line of the file is surely NAME = VALUE, so that a message may repeat its name. Any
// other may hold an API key, which in base64 ends in "=".
bool IsAssignment(std::string_view name, std::string_view value) {
  // CLI11 gives this to a line without "=". No setting is a switch.
  if (value == "true") return false;
  if (FindSetting(name) != nullptr) return true;
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
  };
  return name.size() <= kMaxShownNameBytes && std::ranges::all_of(name, plain) && !value.empty() &&
         !value.starts_with('=');
}

absl::Status ReadFlags(const std::vector<std::string>& arguments, Values& values, Config& config) {
  CLI::App app("The Sixhop vector database server.", "sixhop-server");
  app.footer(
      "Every setting is also a variable, such as SIXHOP_DATA_DIR, and a key of the --config file.\n"
      "A flag beats a variable, and a variable beats the file.");
  app.set_version_flag("--version", "sixhop-server " SIXHOP_VERSION);
  for (const Setting& setting : AllSettings()) {
    const std::string flag = std::string("--") + setting.name;
    const auto take = [&, flag](const std::string& text) { values[setting.name] = {text, flag}; };
    app.add_option_function<std::string>(flag, take, setting.help)
        ->type_name(setting.value_name)
        ->take_last();
  }
  app.add_flag("--salvage", config.salvage,
               "Give up the writes from the first damage in the log on, and exit");
  app.allow_extras();
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    config.text_to_print = app.help();
  } catch (const CLI::CallForVersion& version) {
    config.text_to_print = std::string(version.what()) + '\n';
  } catch (const CLI::ParseError& error) {
    return absl::InvalidArgumentError(std::string(error.what()) + "; --help lists the flags");
  }
  if (config.text_to_print.empty() && app.remaining_size() > 0) {
    // Only the first, and without its value: after a mistyped flag, the rest may be a key.
    const std::string first = app.remaining().front();
    return absl::InvalidArgumentError(Quote(first.substr(0, first.find('='))) +
                                      " is not a flag; --help lists them");
  }
  return absl::OkStatus();
}

// Kubernetes gives each pod such variables for every service, be it sixhop or sixhop-metrics.
bool IsServiceLink(const std::string& name) {
  return name.ends_with("_SERVICE_HOST") || absl::StrContains(name + "_", "_PORT_");
}

absl::Status ReadEnvironment(const std::vector<std::string>& environment, Values& values) {
  const bool in_kubernetes = std::ranges::any_of(environment, [](const std::string& entry) {
    return entry.starts_with("KUBERNETES_SERVICE_HOST=");
  });
  for (const std::string& entry : environment) {
    const std::string name = entry.substr(0, entry.find('='));
    if (!name.starts_with(kVariablePrefix) || std::ranges::contains(kClientVariables, name) ||
        (in_kubernetes && IsServiceLink(name))) {
      continue;
    }
    Value value{entry.substr(std::min(entry.size(), name.size() + 1)), "variable " + Quote(name)};
    SIXHOP_RETURN_IF_ERROR(Offer(name.substr(kVariablePrefix.size()), std::move(value), values));
  }
  return absl::OkStatus();
}

absl::Status ReadFile(const std::string& path, Values& values) {
  std::ifstream file(path);
  const std::vector<CLI::ConfigItem> items = CLI::ConfigTOML().from_config(file);
  if (!file.eof()) return absl::InvalidArgumentError("cannot read the config file " + Quote(path));

  Values found;
  for (const CLI::ConfigItem& item : items) {
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    std::string key = item.fullname();
    if (key.starts_with(kByteOrderMark)) key.erase(0, kByteOrderMark.size());
    // A first line that holds only the mark and a comment, or a section's start or end.
    if (key.empty() || item.name == "++" || item.name == "--") continue;
    const std::string text = item.inputs.empty() ? "" : item.inputs[0];
    if (!IsAssignment(key, text)) {
      return absl::InvalidArgumentError(
          "the config file " + Quote(path) +
          " has a line that is not SETTING = VALUE; --help lists the settings");
    }
    const std::string origin = "key " + Quote(key) + " of " + Quote(path);
    const size_t known = found.size();
    SIXHOP_RETURN_IF_ERROR(Offer(key, {text, origin}, found));
    // CLI11 starts a comment at a "#" even within quotes, which leaves the first quote behind.
    if (item.inputs.size() != 1 || found.size() == known || item.inputs[0].starts_with('"') ||
        item.inputs[0].starts_with('\'')) {
      return absl::InvalidArgumentError(origin +
                                        " needs one value, given once, in quotes and without '#'");
    }
    if (found.contains(kConfigSetting)) {
      return absl::InvalidArgumentError(origin + " is not allowed: one file cannot name another");
    }
  }
  values.merge(found);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Config> ReadConfig(const std::vector<std::string>& arguments,
                                  const std::vector<std::string>& environment) {
  // CLI11 is given only the flags: it would let the file beat the environment, and pass over
  // unknown keys and variables.
  Config config;
  Values values;
  SIXHOP_RETURN_IF_ERROR(ReadFlags(arguments, values, config));
  if (!config.text_to_print.empty()) return config;
  SIXHOP_RETURN_IF_ERROR(ReadEnvironment(environment, values));
  if (const auto file = values.find(kConfigSetting); file != values.end()) {
    SIXHOP_RETURN_IF_ERROR(ReadFile(file->second.text, values));
  }
  for (const Setting& setting : AllSettings()) {
    if (const auto value = values.find(setting.name); value != values.end()) {
      SIXHOP_RETURN_IF_ERROR(
          Annotate(setting.set(value->second.text, config), value->second.origin));
    }
  }
  SIXHOP_RETURN_IF_ERROR(CheckTogether(config));
  return config;
}

}  // namespace sixhop::server
