// sixhop upsert, patch and delete.
#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/terminal.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

using client::UpsertMode;

struct UpsertArguments {
  std::string name;
  std::string id;
  std::optional<std::string> vector;
  std::string payload;
  std::string mode;
};

struct SelectorArguments {
  std::string name;
  client::Selector selector;
  std::string patch;
};

std::vector<Parameter> SelectorParameters(SelectorArguments& arguments) {
  return {NameParameter(arguments.name),
          {"ID,--id", "ID", &arguments.selector.ids, "The ids of the points"},
          FilterParameter(arguments.selector.filter),
          {"--all", "", &arguments.selector.all, "Every point"}};
}

absl::Status Report(const Context& context, const char* verb,
                    const absl::StatusOr<uint64_t>& changed) {
  if (!changed.ok()) return changed.status();
  context.output.Result({CountField("changed", *changed)},
                        formats::Cat(verb, " ", Counted(*changed, "point"), "."));
  return absl::OkStatus();
}

void NoteIfEmpty(const Context& context, const client::Selector& selector) {
  if (selector.ids.empty() && selector.filter.empty() && !selector.all) {
    context.output.Note("No points are selected: give ids, --filter or --all.");
  }
}

absl::Status Upsert(const Context& context, const UpsertArguments& arguments) {
  std::vector<float> vector;
  if (arguments.vector) {
    ASSIGN_OR_RETURN(vector, ReadVectorArgument(*arguments.vector));
  }
  const UpsertMode mode = arguments.mode == "insert-only"     ? UpsertMode::kInsertOnly
                          : arguments.mode == "skip-existing" ? UpsertMode::kSkipExisting
                          : arguments.mode == "update-only"   ? UpsertMode::kUpdateOnly
                                                              : UpsertMode::kUpsert;
  const client::PointView point{arguments.id, vector, arguments.payload};
  return Report(context, "Wrote", context.client.Upsert(arguments.name, {&point, 1}, mode));
}

absl::Status Patch(const Context& context, const SelectorArguments& arguments) {
  NoteIfEmpty(context, arguments.selector);
  return Report(context, "Patched",
                context.client.UpdatePayload(arguments.name, arguments.selector, arguments.patch));
}

absl::Status Delete(const Context& context, const SelectorArguments& arguments) {
  NoteIfEmpty(context, arguments.selector);
  return Report(context, "Deleted", context.client.Delete(arguments.name, arguments.selector));
}

}  // namespace

Command UpsertCommand() {
  const auto arguments = std::make_shared<UpsertArguments>();
  return {
      .name = "upsert",
      .summary = "Store one point, replacing any that has its id",
      .parameters =
          {
              NameParameter(arguments->name),
              {"ID,--id", "ID", &arguments->id, "The point's id", true},
              {"--vector", "NUMBERS", &arguments->vector, "Its vector, or - for standard input"},
              {"--payload", "JSON", &arguments->payload, "Its payload, a JSON object"},
              {"--mode",
               "MODE",
               &arguments->mode,
               "What to do about an existing id",
               false,
               {"upsert", "insert-only", "skip-existing", "update-only"}},
          },
      .examples = {R"(sixhop upsert docs a --vector 0.1,0.2,0.3 --payload '{"lang": "en"}')",
                   "sixhop upsert docs b --vector - --mode insert-only <vector.json"},
      .run = Runs(Upsert, arguments),
  };
}

Command PatchCommand() {
  const auto arguments = std::make_shared<SelectorArguments>();
  std::vector<Parameter> parameters = SelectorParameters(*arguments);
  parameters.push_back({"--payload", "JSON", &arguments->patch,
                        "A JSON merge patch, in which null removes a key", true});
  return {
      .name = "patch",
      .summary = "Change the payloads of points, by id or by filter",
      .parameters = std::move(parameters),
      .examples = {R"(sixhop patch docs a b --payload '{"seen": true, "draft": null}')",
                   R"(sixhop patch docs --filter '{"lang": "en"}' --payload '{"region": "eu"}')"},
      .run = Runs(Patch, arguments),
  };
}

Command DeleteCommand() {
  const auto arguments = std::make_shared<SelectorArguments>();
  return {
      .name = "delete",
      .summary = "Delete points, by id or by filter",
      .parameters = SelectorParameters(*arguments),
      .examples = {"sixhop delete docs a b",
                   R"(sixhop delete docs --filter '{"year": {"$lt": 2020}}')"},
      .run = Runs(Delete, arguments),
  };
}

}  // namespace sixhop::cli
