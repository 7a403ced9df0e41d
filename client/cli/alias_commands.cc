// sixhop alias ...
#include <map>

#include "client/cli/command.h"
#include "client/cli/formats/errors.h"
#include "client/cli/terminal.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

struct AliasArguments {
  std::vector<std::string> pairs;  // An alias, its collection, the next alias, and so on.
  std::vector<std::string> removed;
};

absl::Status Change(const Context& context, const AliasArguments& arguments) {
  std::vector<client::AliasChange> changes;
  changes.reserve(arguments.removed.size() + arguments.pairs.size() / 2);
  for (const std::string& alias : arguments.removed) changes.push_back({alias, ""});
  for (size_t i = 0; i < arguments.pairs.size(); i += 2) {
    // An empty collection would mean removal.
    if (i + 1 == arguments.pairs.size() || arguments.pairs[i + 1].empty()) {
      return formats::Invalid("no collection follows the alias ", arguments.pairs[i]);
    }
    changes.push_back({arguments.pairs[i], arguments.pairs[i + 1]});
  }
  RETURN_IF_ERROR(context.client.UpdateAliases(changes));
  context.output.Result({CountField("changed", changes.size())},
                        formats::Cat("Applied ", Counted(changes.size(), "alias change"), "."));
  return absl::OkStatus();
}

absl::Status ListAliases(const Context& context) {
  ASSIGN_OR_RETURN(const auto collections, context.client.ListCollections());
  std::map<std::string, std::string> targets;
  for (const client::CollectionInfo& info : collections) {
    for (const std::string& alias : info.aliases) targets[alias] = info.name;
  }
  std::vector<Record> records;
  records.reserve(targets.size());
  for (const auto& [alias, collection] : targets) {
    records.push_back({TextField("alias", alias), TextField("collection", collection)});
  }
  Listing listing(context.output, "aliases");
  listing.Add(records);
  listing.Finish();
  return absl::OkStatus();
}

}  // namespace

Command AliasCommand() {
  const auto arguments = std::make_shared<AliasArguments>();
  return {
      .name = "alias",
      .summary = "Give collections second names that can be switched atomically",
      .examples = {"sixhop alias set live docs-v2", "sixhop alias list"},
      .subcommands =
          {
              {"set",
               "Point aliases at collections: all changes apply, or none",
               {{"PAIRS", "", &arguments->pairs, "ALIAS COLLECTION, once or several times", true},
                {"--remove", "ALIAS", &arguments->removed,
                 "Remove this alias first, in the same step (repeatable)"}},
               {"sixhop alias set live docs-v2",
                "sixhop alias set live docs-v2 previous docs-v1 --remove staging"},
               Runs(Change, arguments)},
              {"remove",
               "Remove aliases, and leave their collections",
               {{"ALIAS", "", &arguments->removed, "The aliases", true}},
               {"sixhop alias remove staging"},
               Runs(Change, arguments)},
              {"list", "List the aliases", {}, {"sixhop alias list"}, ListAliases},
          },
  };
}

}  // namespace sixhop::cli
