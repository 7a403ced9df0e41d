// sixhop collection ...
#include <algorithm>

#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/statistics.h"
#include "client/cli/terminal.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

using client::CollectionInfo;
using client::CollectionState;
using formats::Cat;

struct CollectionArguments {
  std::string name;
  std::optional<uint32_t> dimension;
  std::string metric;
  CollectionFlags flags;
  bool wait = false;
  bool yes = false;
};

const char* StateName(CollectionState state) {
  if (state == CollectionState::kReady) return "ready";
  return state == CollectionState::kFailed ? "failed" : "loading";
}

Record Description(const CollectionInfo& info) {
  Record record = {
      TextField("name", info.name),
      CountField("dimension", info.dimension),
      TextField("metric", MetricName(info.metric)),
      FloatField("target_recall", *info.options.target_recall),
      BoolField("lsh", *info.options.lsh),
      TextField("memory", MemoryName(*info.options.memory)),
      CountField("m", *info.options.m),
      CountField("ef_construction", *info.options.ef_construction),
      CountField("graph_threshold", *info.options.graph_threshold),
      CountField("shards", *info.options.shards),
      CountField("replicas", *info.options.replicas),
      TextsField("aliases", info.aliases),
      TextField("state", StateName(info.state)),
      CountField("point_count", info.point_count),
      CountField("vector_count", info.vector_count),
      CountField("pending_count", info.pending_count),
      BoolField("indexed", info.indexed),
      BytesField("memory_bytes", info.memory_bytes),
      TextsField("indexed_fields", info.indexed_fields),
      TextField("simd_target", info.simd_target),
  };
  std::ranges::move(StatisticsFields(info.searches), std::back_inserter(record));
  if (!info.error.empty()) record.push_back(TextField("error", info.error));
  return record;
}

// As much of the description as fits a line of a table.
Record Summary(const CollectionInfo& info) {
  return {TextField("name", info.name),
          CountField("dimension", info.dimension),
          TextField("metric", MetricName(info.metric)),
          CountField("shards", *info.options.shards),
          CountField("replicas", *info.options.replicas),
          CountField("points", info.point_count),
          CountField("pending", info.pending_count),
          BytesField("memory", info.memory_bytes),
          TextField("state", StateName(info.state)),
          TextsField("aliases", info.aliases)};
}

absl::Status Create(const Context& context, const CollectionArguments& arguments) {
  ASSIGN_OR_RETURN(const client::CollectionOptions options, arguments.flags.Options());
  ASSIGN_OR_RETURN(const CollectionInfo info,
                   context.client.CreateCollection(arguments.name, *arguments.dimension,
                                                   MetricNamed(arguments.metric), options));
  context.output.Result(Description(info), Cat("Created ", info.name, "."));
  return absl::OkStatus();
}

absl::Status List(const Context& context) {
  ASSIGN_OR_RETURN(const std::vector<CollectionInfo> collections, context.client.ListCollections());
  std::vector<Record> records;
  records.reserve(collections.size());
  for (const CollectionInfo& info : collections) {
    records.push_back(context.output.json() ? Description(info) : Summary(info));
  }
  Listing listing(context.output, "collections");
  listing.Add(records);
  listing.Finish();
  return absl::OkStatus();
}

absl::Status Describe(const Context& context, const CollectionArguments& arguments) {
  ASSIGN_OR_RETURN(const CollectionInfo info, context.client.DescribeCollection(arguments.name));
  context.output.Details(Description(info));
  return absl::OkStatus();
}

absl::Status Update(const Context& context, const CollectionArguments& arguments) {
  ASSIGN_OR_RETURN(const client::CollectionOptions options, arguments.flags.Options());
  if (options == client::CollectionOptions{}) {
    return formats::Invalid("give an option to change (see `sixhop collection update --help`)");
  }
  ASSIGN_OR_RETURN(const CollectionInfo info,
                   context.client.UpdateCollection(arguments.name, options));
  context.output.Result(Description(info), Cat("Updated ", info.name, "."));
  return absl::OkStatus();
}

absl::Status Wait(const Context& context, const CollectionArguments& arguments) {
  ASSIGN_OR_RETURN(const CollectionInfo info, WaitIndexed(context, arguments.name));
  context.output.Result(Description(info), Cat(info.name, " is indexed."));
  return absl::OkStatus();
}

absl::Status Rebuild(const Context& context, const CollectionArguments& arguments) {
  RETURN_IF_ERROR(context.client.RebuildCollection(arguments.name));
  if (arguments.wait) return Wait(context, arguments);
  ASSIGN_OR_RETURN(const CollectionInfo info, context.client.DescribeCollection(arguments.name));
  context.output.Result(Description(info), Cat("Rebuilding ", info.name, " in the background."));
  return absl::OkStatus();
}

absl::Status Drop(const Context& context, const CollectionArguments& arguments) {
  if (!arguments.yes) {
    ASSIGN_OR_RETURN(const CollectionInfo info, context.client.DescribeCollection(arguments.name));
    RETURN_IF_ERROR(Confirm(
        Cat("Drop ", arguments.name, " and its ", Counted(info.point_count, "point"), "?")));
  }
  RETURN_IF_ERROR(context.client.DropCollection(arguments.name));
  context.output.Result({TextField("dropped", arguments.name)},
                        Cat("Dropped ", arguments.name, "."));
  return absl::OkStatus();
}

}  // namespace

Command CollectionCommand() {
  const auto arguments = std::make_shared<CollectionArguments>();
  const Parameter name = NameParameter(arguments->name);
  return {
      .name = "collection",
      .summary = "Create, inspect, change and drop collections",
      .examples = {"sixhop collection create docs --dimension 384 --metric cosine",
                   "sixhop collection list"},
      .subcommands =
          {
              {"create",
               "Create an empty collection",
               arguments->flags.After(
                   {name,
                    {"--dimension", "D", &arguments->dimension, "Components of each vector", true},
                    MetricParameter(arguments->metric, "How distance is measured", true)}),
               {"sixhop collection create docs --dimension 384 --metric cosine"},
               Runs(Create, arguments)},
              {"list", "List the collections", {}, {"sixhop collection list"}, List},
              {"describe",
               "Show a collection's settings, size and measured recall",
               {name},
               {"sixhop collection describe docs"},
               Runs(Describe, arguments)},
              {"update",
               "Change a collection's options",
               arguments->flags.After({name}),
               {"sixhop collection update docs --target-recall 0.99",
                "sixhop collection update docs --no-lsh --memory compact"},
               Runs(Update, arguments)},
              {"rebuild",
               "Build a new graph beside the one that serves",
               {name, WaitParameter(arguments->wait)},
               {"sixhop collection rebuild docs --wait"},
               Runs(Rebuild, arguments)},
              {"wait",
               "Wait until background indexing has caught up",
               {name},
               {"sixhop collection wait docs"},
               Runs(Wait, arguments)},
              {"drop",
               "Delete a collection, its points and its aliases",
               {name, YesParameter(arguments->yes)},
               {"sixhop collection drop docs --yes"},
               Runs(Drop, arguments)},
          },
  };
}

}  // namespace sixhop::cli
