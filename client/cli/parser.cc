#include "client/cli/parser.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "client/cli/formats/text.h"

namespace sixhop::cli {
namespace {

constexpr size_t kHelpColumnCharacters = 28;

// CLI11 splits "[a,b]" into a list, gives "++" and "%%" a meaning, and can lose its place at "--".
// Any of these may be a point's id, so such an argument passes through it behind a byte that no
// argument can hold.
constexpr char kLiteralMark = '\0';

std::vector<std::string> MarkLiterals(std::span<const std::string> arguments) {
  std::vector<std::string> marked;
  bool after_dashes = false;
  for (const std::string& argument : arguments) {
    if (argument == "--" && !std::exchange(after_dashes, true)) continue;
    const bool literal = after_dashes || argument.empty() || argument == "++" || argument == "%%" ||
                         argument.starts_with('[');
    if (literal) {
      marked.push_back(kLiteralMark + argument);
    } else if (const size_t equals = argument.find('=');
               argument.starts_with("--") && equals != std::string::npos) {
      marked.push_back(std::string(argument).insert(equals + 1, 1, kLiteralMark));
    } else {
      marked.push_back(argument);
    }
  }
  return marked;
}

// Each Store returns what it expected if `text` is not that, and otherwise null.
const char* Store(const std::string& /*text*/, bool* target) {
  *target = true;
  return nullptr;
}

const char* Store(const std::string& text, std::vector<std::string>* target) {
  target->push_back(text);
  return nullptr;
}

template <class Text>
  requires std::is_assignable_v<Text&, std::string>
const char* Store(const std::string& text, Text* target) {
  *target = text;
  return nullptr;
}

// CLI11 would read "010" as eight, and "-1" as the largest unsigned number.
template <class Number>
  requires std::is_arithmetic_v<Number>
const char* Store(const std::string& text, std::optional<Number>* target) {
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, target->emplace());
  if (error == std::errc::result_out_of_range) return "a smaller number";
  if (error == std::errc() && rest == end) return nullptr;
  return std::is_integral_v<Number> ? "a whole number from 0" : "a number";
}

void StoreOrThrow(const Parameter& parameter, std::string text) {
  std::erase(text, kLiteralMark);
  const auto refuse = [&](const std::string& expected) {
    throw CLI::ValidationError(parameter.names.substr(parameter.names.rfind(',') + 1) + " is " +
                               formats::Quote(text) + "; use " + expected);
  };
  if (!parameter.choices.empty()) {
    if (!std::ranges::contains(parameter.choices, absl::AsciiStrToLower(text))) {
      refuse("one of " + absl::StrJoin(parameter.choices, ", "));
    }
    absl::AsciiStrToLower(&text);
  }
  const char* const expected =
      std::visit([&](auto* target) { return Store(text, target); }, parameter.target);
  if (expected != nullptr) refuse(expected);
}

// Describes once a parameter that is both an argument and a flag.
class HelpFormatter : public CLI::Formatter {
 public:
  std::string make_option(const CLI::Option* option, bool as_argument) const override {
    const std::string argument = option->get_name(/*positional=*/true);
    std::string name =
        as_argument ? argument : make_option_name(option, false) + make_option_opts(option);
    const bool repeated = !as_argument && option->get_positional();
    std::ostringstream line;
    CLI::detail::format_help(
        line, std::move(name),
        repeated ? "The same as the argument " + argument : option->get_description(),
        get_column_width());
    return line.str();
  }
};

CLI::Option* AddParameter(CLI::App& app, const Parameter& parameter) {
  std::string help = parameter.help;
  if (!parameter.choices.empty()) help += ": " + absl::StrJoin(parameter.choices, ", ");
  if (parameter.required && parameter.names.starts_with('-')) help += " (required)";
  const CLI::callback_t store = [&parameter](const CLI::results_t& values) {
    for (const std::string& value : values) StoreOrThrow(parameter, value);
    return true;
  };
  CLI::Option* option = app.add_option(parameter.names, store, help);
  option->required(parameter.required);
  option->option_text(parameter.value_name.empty() ? " " : parameter.value_name);
  if (std::holds_alternative<bool*>(parameter.target)) {
    // "--all=false" must not pass for "--all".
    option->expected(0)->take_last()->disable_flag_override();
  } else if (std::holds_alternative<std::vector<std::string>*>(parameter.target)) {
    option->take_all();
    if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
  }
  return option;
}

void Build(CLI::App& app, const Command& command, const Command& root,
           std::span<const std::string> arguments) {
  // Groups are listed in order of their first flag, so this one is added again below.
  app.set_help_flag();
  if (&command != &root) {
    for (const Parameter& parameter : command.parameters) AddParameter(app, parameter);
  }
  for (const Parameter& parameter : root.parameters) {
    AddParameter(app, parameter)->group("Global options");
  }
  app.set_help_flag("-h,--help", "Print this help")->group("Global options");
  app.footer("Examples:\n  " + absl::StrJoin(command.examples, "\n  "));
  // Parse names the choices when one is missing, which CLI11's own message does not.
  app.require_subcommand(0, 1);
  for (const Command& subcommand : command.subcommands) {
    CLI::App& inner = *app.add_subcommand(subcommand.name, subcommand.summary)->group("Commands");
    // The options of every command would take a quarter of the program's start.
    if (std::ranges::contains(arguments, subcommand.name))
      Build(inner, subcommand, root, arguments);
  }
}

// The innermost command that was named, and the words that lead to it.
std::pair<const Command*, std::string> Innermost(const CLI::App& top, const Command& root) {
  const Command* command = &root;
  std::string path = root.name;
  for (const CLI::App* app = &top; !app->get_subcommands().empty();) {
    app = app->get_subcommands().front();
    command = &*std::ranges::find(command->subcommands, app->get_name(), &Command::name);
    path += " " + command->name;
  }
  return {command, path};
}

}  // namespace

absl::StatusOr<const Command*> Parse(const Command& root, std::span<const std::string> arguments) {
  CLI::App app(root.summary, root.name);
  app.formatter(std::make_shared<HelpFormatter>());
  app.get_formatter()->column_width(kHelpColumnCharacters);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.get_formatter()->label("Positionals", "Arguments");
  Build(app, root, root, arguments);
  app.set_version_flag("--version", root.name + " " SIXHOP_VERSION)->group("Global options");

  std::vector<std::string> marked = MarkLiterals(arguments);
  std::ranges::reverse(marked);
  std::string problem;
  try {
    app.parse(marked);
  } catch (const CLI::Success& help) {
    app.exit(help);
    return nullptr;
  } catch (const CLI::ExtrasError&) {
    problem = "unexpected " + absl::StrJoin(app.remaining(/*recurse=*/true), " ");
    std::erase(problem, kLiteralMark);
  } catch (const CLI::Error& error) {
    problem = error.what();
  }
  const auto [command, path] = Innermost(app, root);
  if (problem.empty() && command->run) return command;
  if (problem.empty()) {
    problem = "name a command: " + absl::StrJoin(command->subcommands, ", ",
                                                 [](std::string* out, const Command& subcommand) {
                                                   *out += subcommand.name;
                                                 });
  }
  return absl::InvalidArgumentError(problem + " (see `" + path + " --help`)");
}

}  // namespace sixhop::cli
