// sixhop cluster ...
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/cli/command.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/terminal.h"
#include "client/cpp/cluster.h"
#include "client/cpp/status.h"

namespace sixhop::cli {
namespace {

using client::ClusterStatus;
using client::ReplicaStatus;
using client::ShardMove;
using client::ShardStatus;
using formats::Cat;

struct ClusterArguments {
  std::string node;
  std::string collection;
  std::optional<uint32_t> shard;
  std::string from_node;
  std::optional<uint32_t> max_stall_seconds;
  bool no_wait = false;
  bool yes = false;
};

// For programs only.
template <class Item>
Field ListField(std::string name, const std::vector<Item>& items,
                Record (*to_record)(const Item&)) {
  const auto append = [&](std::string* out, const Item& item) { *out += ToJson(to_record(item)); };
  return {std::move(name), "[" + absl::StrJoin(items, ",", append) + "]"};
}

Field LagField(const ReplicaStatus& replica) {
  return replica.lag ? CountField("lag", *replica.lag) : Field{"lag", "null"};
}

Record MoveRecord(const ShardMove& move) {
  return {TextField("collection", move.collection), CountField("shard", move.shard),
          TextField("from_node", move.from_node), TextField("to_node", move.to_node)};
}

Record NodeRecord(const client::NodeStatus& node) {
  return {TextField("id", node.id),
          TextField("address", node.address),
          TextField("state", node.state),
          BoolField("up", node.up),
          CountField("replica_count", node.replica_count),
          BytesField("memory_bytes", node.memory_bytes),
          TextField("problem", node.problem)};
}

Record ReplicaRecord(const ReplicaStatus& replica) {
  return {TextField("node", replica.node), TextField("state", replica.state),
          CountField("position", replica.position), LagField(replica),
          CountField("point_count", replica.point_count),
          // As text, since many readers of JSON would round it.
          TextField("digest", absl::StrCat(absl::Hex(replica.digest, absl::kZeroPad16))),
          TextField("problem", replica.problem)};
}

Record ShardRecord(const ShardStatus& shard) {
  return {TextField("collection", shard.collection),
          CountField("shard", shard.shard),
          ListField("replicas", shard.replicas, ReplicaRecord),
          {"move", shard.move ? ToJson(MoveRecord(*shard.move)) : "null"},
          TextField("topic", shard.topic),
          TextField("problem", shard.problem)};
}

void PrintTable(const Context& context, const char* name, const std::vector<Record>& records) {
  Listing listing(context.output, name);
  listing.Add(records);
  listing.Finish();
}

// A table of nodes, a table of replicas, and a line for each problem.
void PrintForPeople(const Context& context, const ClusterStatus& status) {
  std::string problems;
  const auto note = [&](const std::string& place, const std::string& problem) {
    if (!problem.empty()) problems += Printable(Cat(place, ": ", problem)) + "\n";
  };
  note("Kafka, as node " + status.node + " sees it", status.problem);
  std::vector<Record> nodes;
  for (const client::NodeStatus& node : status.nodes) {
    nodes.push_back({TextField("node", node.id), TextField("address", node.address),
                     TextField("state", node.state), BoolField("up", node.up),
                     CountField("replicas", node.replica_count),
                     BytesField("memory", node.memory_bytes)});
    if (node.problem != status.problem) note("Node " + node.id, node.problem);
  }
  std::vector<Record> replicas;
  for (const ShardStatus& shard : status.shards) {
    const std::string place = Cat("Shard ", shard.shard, " of ", shard.collection);
    note(place, shard.problem);
    for (const ReplicaStatus& replica : shard.replicas) {
      std::string move;
      if (shard.move && shard.move->from_node == replica.node) move = "to " + shard.move->to_node;
      if (shard.move && shard.move->to_node == replica.node) move = "from " + shard.move->from_node;
      replicas.push_back(
          {TextField("collection", shard.collection), CountField("shard", shard.shard),
           TextField("node", replica.node), TextField("state", replica.state),
           CountField("points", replica.point_count), CountField("position", replica.position),
           LagField(replica), TextField("moving", move)});
      note(Cat(place, " on ", replica.node), replica.problem);
    }
  }
  PrintTable(context, "nodes", nodes);
  Print("\n");
  PrintTable(context, "shards", replicas);
  if (!problems.empty()) Print("\n" + problems);
}

absl::Status Status(const Context& context) {
  ASSIGN_OR_RETURN(const ClusterStatus status, client::GetClusterStatus(context.client));
  if (context.output.json()) {
    context.output.Details({TextField("node", status.node), TextField("problem", status.problem),
                            ListField("nodes", status.nodes, NodeRecord),
                            ListField("shards", status.shards, ShardRecord)});
  } else {
    PrintForPeople(context, status);
  }
  return absl::OkStatus();
}

// `outcome` is a sentence that holds once the moves have ended.
absl::Status Follow(const Context& context, const ClusterArguments& arguments,
                    const std::vector<ShardMove>& moves, const std::string& outcome) {
  const std::string replicas = Counted(moves.size(), "replica");
  const bool ended = !arguments.no_wait || moves.empty();
  if (ended) {
    ProgressLine progress;
    const std::chrono::seconds max_stall(
        arguments.max_stall_seconds.value_or(client::kDefaultMaxStall.count()));
    const absl::Status status =
        client::WaitForMoves(context.client, moves, max_stall, [&](size_t done) {
          progress.Show(Cat("Moving  ", done, " of ", replicas, "  ",
                            static_cast<int>(progress.seconds()), " s"));
        });
    if (!status.ok()) {
      return {status.code(), Cat(std::string(status.message()),
                                 ". `sixhop cluster status` shows the moves that remain.")};
    }
  }
  context.output.Result({ListField("moves", moves, MoveRecord), BoolField("ended", ended)},
                        ended ? Cat("Moved ", replicas, ". ", outcome)
                              : Cat("Moving ", replicas, " in the background."));
  return absl::OkStatus();
}

absl::Status Add(const Context& context, const ClusterArguments& arguments) {
  ASSIGN_OR_RETURN(const auto moves, client::AddNode(context.client, arguments.node));
  return Follow(context, arguments, moves, Cat("Node ", arguments.node, " has its share."));
}

absl::Status Move(const Context& context, const ClusterArguments& arguments) {
  const ShardMove move{arguments.collection, *arguments.shard, arguments.from_node, arguments.node};
  ASSIGN_OR_RETURN(const auto moves, client::MoveShard(context.client, move));
  return Follow(
      context, arguments, moves,
      Cat("Node ", move.to_node, " holds shard ", move.shard, " of ", move.collection, "."));
}

absl::Status Retire(const Context& context, const ClusterArguments& arguments) {
  if (!arguments.yes) {
    RETURN_IF_ERROR(Confirm(Cat("Retire ", arguments.node, ", and move its replicas away?")));
  }
  ASSIGN_OR_RETURN(const auto moves, client::RetireNode(context.client, arguments.node));
  return Follow(context, arguments, moves, Cat("Node ", arguments.node, " is retired."));
}

}  // namespace

Command ClusterCommand() {
  const auto arguments = std::make_shared<ClusterArguments>();
  const Parameter node = {"NODE", "", &arguments->node, "The node's --node-id", true};
  const Parameter no_wait = {"--no-wait", "", &arguments->no_wait,
                             "Return once the moves have begun"};
  const Parameter max_stall = {"--max-stall", "SECONDS", &arguments->max_stall_seconds,
                               "Fail once a move has been held up this long (default 30)"};
  return {
      .name = "cluster",
      .summary = "Show a cluster's nodes and shards, and move shards while it serves",
      .examples = {"sixhop cluster status", "sixhop cluster add node4"},
      .subcommands =
          {
              {"status",
               "Show the nodes, each replica's lag, and any problems",
               {},
               {"sixhop cluster status"},
               Status},
              {"add",
               "Move a fair share of the replicas to a node that has been started",
               {node, no_wait, max_stall},
               {"sixhop cluster add node4"},
               Runs(Add, arguments)},
              {"move",
               "Move one replica of a shard to another node",
               {NameParameter(arguments->collection),
                {"SHARD", "", &arguments->shard, "The shard, counted from 0", true},
                {"--from", "NODE", &arguments->from_node, "Its node, if the shard has several"},
                {"--to", "NODE", &arguments->node, "The node that takes it", true},
                no_wait,
                max_stall},
               {"sixhop cluster move docs 2 --from node1 --to node4"},
               Runs(Move, arguments)},
              {"retire",
               "Move every replica off a node, which may be down, and give it no new ones",
               {node, YesParameter(arguments->yes), no_wait, max_stall},
               {"sixhop cluster retire node1 --yes"},
               Runs(Retire, arguments)},
          },
  };
}

}  // namespace sixhop::cli
