// sixhop workload.
#include <algorithm>
#include <cmath>
#include <filesystem>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/output.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/workload_file.h"
#include "client/cli/interrupt.h"
#include "client/cli/measuring.h"
#include "client/cli/temporary_collection.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

using client::Metric;
using client::WorkloadOptions;
using formats::Cat;
using formats::Invalid;
using formats::ShowPath;
using Path = std::filesystem::path;

// The file is built in memory.
constexpr uint32_t kMaxWorkloadQueries = 100'000;

struct WorkloadArguments {
  std::string dataset;
  std::string collection;
  std::string distance;
  std::string output;
  std::vector<std::string> contrasts;
  std::vector<std::string> hardnesses;
  std::optional<uint32_t> k;
  std::optional<float> recall;
  std::optional<double> tolerance;
  std::optional<uint64_t> seed;
  bool overwrite = false;
  bool skip_unreached = false;
};

std::string DistanceName(Metric metric) { return metric == Metric::kL2 ? "euclidean" : "angular"; }

// One for each COUNT:TARGET. They are checked here, so that a slip costs no import.
absl::StatusOr<std::vector<WorkloadOptions>> ParseTargets(const WorkloadArguments& arguments) {
  WorkloadOptions next = {.tolerance = arguments.tolerance, .seed = arguments.seed.value_or(0)};
  next.k = arguments.k.value_or(next.k);
  next.recall = arguments.recall.value_or(next.recall);
  std::vector<WorkloadOptions> targets;
  for (const bool empirical : {false, true}) {
    for (const std::string& text : empirical ? arguments.hardnesses : arguments.contrasts) {
      const std::pair<std::string, std::string> parts =
          absl::StrSplit(text, absl::MaxSplits(':', 1));
      double value = 0;
      if (!absl::SimpleAtoi(parts.first, &next.count) || next.count == 0 ||
          !absl::SimpleAtod(parts.second, &value) ||
          !(empirical ? value > 0 && value < 1 : value > 1 && std::isfinite(value))) {
        return Invalid(empirical ? "--empirical is " : "--queries is ", formats::Quote(text),
                       empirical ? "; use COUNT:SHARE with a share between 0 and 1, such as 10:0.05"
                                 : "; use COUNT:CONTRAST with a contrast above 1, such as 10:1.5");
      }
      if (next.count > kMaxWorkloadQueries - next.offset) {
        return Invalid("a workload has at most ", kMaxWorkloadQueries, " queries; ask for fewer");
      }
      WorkloadOptions& target = targets.emplace_back(next);
      (empirical ? target.empirical_hardness : target.relative_contrast) = value;
      next.offset += next.count;
    }
  }
  if (targets.empty()) return Invalid("give --queries COUNT:CONTRAST or --empirical COUNT:SHARE");
  return targets;
}

absl::StatusOr<std::string> OutputPath(const WorkloadArguments& arguments) {
  std::string path = arguments.output;
  if (path.empty() && arguments.dataset.empty()) return Invalid("give --output FILE");
  if (path.empty()) path = Path(arguments.dataset).replace_extension().string() + "-queries.hdf5";
  if (path == "-") return Invalid("--output is -; HDF5 needs a file");
  std::error_code ignored;
  if (std::filesystem::equivalent(path, arguments.dataset, ignored)) {
    return Invalid("--output names the data set itself; choose another file");
  }
  if (!arguments.overwrite && std::filesystem::is_regular_file(path, ignored)) {
    return absl::AlreadyExistsError(
        Cat(ShowPath(path), " exists; choose another --output, or give --overwrite"));
  }
  return path;
}

absl::StatusOr<Metric> MetricOfFile(const WorkloadArguments& arguments,
                                    const formats::FileInfo& file) {
  if (!arguments.distance.empty()) {
    return arguments.distance == "euclidean" ? Metric::kL2 : Metric::kCosine;
  }
  if (file.metric == "dot") {
    return Invalid(ShowPath(arguments.dataset), " states the dot product, under which contrast is ",
                   "undefined; give --distance euclidean or angular");
  }
  if (!file.metric.empty()) return MetricNamed(file.metric);
  const std::string name = formats::Folded(Path(arguments.dataset).filename().string());
  const bool angular = name.contains("angular") || name.contains("cosine");
  if (angular != name.contains("euclidean")) return angular ? Metric::kCosine : Metric::kL2;
  return Invalid("neither the name nor the contents of ", ShowPath(arguments.dataset),
                 " settle its metric; give --distance euclidean or angular");
}

// Collects the queries that reach their targets, and says what became of each target.
class Collector {
 public:
  Collector(const Context& context, const WorkloadArguments& arguments)
      : context_(context), arguments_(arguments) {}

  absl::Status Run(const client::CollectionInfo& info, std::span<const WorkloadOptions> targets) {
    workload_ = {DistanceName(info.metric), info.dimension, targets.front().k,
                 targets.front().seed};
    ProgressLine progress;
    const client::Client client = context_.client.WithCancellation([&] {
      progress.Show(Cat("Generating  ", count() + missed_, " of ",
                        targets.back().offset + targets.back().count));
      return CheckInterrupt();
    });
    for (const WorkloadOptions& target : targets) {
      const size_t before = count();
      RETURN_IF_ERROR(client::GenerateQueries(
          client, info.name, target,
          [&](const client::GeneratedQuery& query) { return Add(target, query); }));
      records_.push_back({TextField("measure", MeasureName(target)),
                          FloatField("target", ValueOf(target)), CountField("asked", target.count),
                          CountField("reached", count() - before)});
    }
    if (count() > 0) return absl::OkStatus();
    return absl::FailedPreconditionError("no query reached its target; nothing was written");
  }

  const formats::Workload& workload() const { return workload_; }
  const std::vector<Record>& records() const { return records_; }
  size_t count() const { return workload_.test.size() / workload_.dimension; }
  size_t missed() const { return missed_; }

 private:
  static const char* MeasureName(const WorkloadOptions& target) {
    return target.relative_contrast ? "relative_contrast" : "empirical_hardness";
  }
  static double ValueOf(const WorkloadOptions& target) {
    return target.relative_contrast.value_or(target.empirical_hardness.value_or(0));
  }

  absl::Status Add(const WorkloadOptions& target, const client::GeneratedQuery& query) {
    const client::QueryHardness& hardness = query.hardness;
    const auto empirical =
        target.empirical_hardness ? std::optional(hardness.empirical.share) : std::nullopt;
    if (!query.reached) {
      ++missed_;
      if (arguments_.skip_unreached) return absl::OkStatus();
      const std::optional<double> value = empirical ? empirical : hardness.relative_contrast;
      return absl::FailedPreconditionError(
          Cat("query ", count(), " did not reach ", MeasureName(target), " ", ValueOf(target),
              ": its nearest miss is ", value ? absl::StrFormat("%.4g", *value) : "undefined",
              ". Nothing was written; change the target or --tolerance, or give --skip-unreached"));
    }
    if (query.vector.size() != workload_.dimension || query.neighbor_ids.size() != workload_.k ||
        query.neighbor_distances.size() != workload_.k) {
      return absl::AbortedError("the collection was replaced while the queries were generated");
    }
    std::ranges::copy(query.vector, std::back_inserter(workload_.test));
    std::ranges::copy(query.neighbor_ids, std::back_inserter(workload_.neighbors));
    std::ranges::copy(query.neighbor_distances, std::back_inserter(workload_.distances));
    const auto note = [&](const char* name, std::optional<double> value) {
      workload_.measures[name].push_back(value.value_or(NAN));
    };
    note("relative_contrast", hardness.relative_contrast);
    note("local_intrinsic_dimensionality", hardness.local_intrinsic_dimension);
    note("query_expansion", hardness.expansion);
    if (!arguments_.hardnesses.empty()) note("empirical_hardness", empirical);
    return absl::OkStatus();
  }

  const Context& context_;
  const WorkloadArguments& arguments_;
  formats::Workload workload_;
  std::vector<Record> records_;
  size_t missed_ = 0;
};

absl::Status Workload(const Context& context, const WorkloadArguments& arguments) {
  if (arguments.dataset.empty() == arguments.collection.empty()) {
    return Invalid("give either --dataset or --collection");
  }
  ASSIGN_OR_RETURN(const std::vector<WorkloadOptions> targets, ParseTargets(arguments));
  ASSIGN_OR_RETURN(const std::string path, OutputPath(arguments));
  // So that the unfinished file and the temporary collection can be removed.
  DeferInterrupts();
  ASSIGN_OR_RETURN(const auto file, formats::Output::Open(path));
  Collector collector(context, arguments);
  const auto collect = [&](const client::CollectionInfo& info) {
    return collector.Run(info, targets);
  };
  if (arguments.dataset.empty()) {
    ASSIGN_OR_RETURN(const auto info, context.client.DescribeCollection(arguments.collection));
    if (!arguments.distance.empty() && arguments.distance != DistanceName(info.metric)) {
      return Invalid("--distance is ", arguments.distance, ", but the collection ", info.name,
                     " has metric ", MetricName(info.metric));
    }
    RETURN_IF_ERROR(collect(info));
  } else {
    ASSIGN_OR_RETURN(const auto reader,
                     formats::OpenReader(arguments.dataset, {.no_payload = true}));
    if (reader->info().dimension == 0)
      return Invalid(ShowPath(arguments.dataset), " has no vector");
    ASSIGN_OR_RETURN(const Metric metric, MetricOfFile(arguments, reader->info()));
    RETURN_IF_ERROR(WithTemporaryCollection(context, *reader, metric,
                                            /*with_graph=*/!arguments.hardnesses.empty(), collect));
  }
  ASSIGN_OR_RETURN(const std::string bytes, formats::EncodeWorkload(collector.workload()));
  RETURN_IF_ERROR(CheckInterrupt());
  RETURN_IF_ERROR(file->Write(bytes));
  RETURN_IF_ERROR(file->Sync());
  RETURN_IF_ERROR(file->Publish());

  const std::string& distance = collector.workload().distance;
  Listing listing(context.output, "targets");
  listing.Add(collector.records());
  listing.Finish({TextField("file", Printable(path)), TextField("distance", distance),
                  CountField("query_count", collector.count()),
                  CountField("unreached_count", collector.missed())});
  context.output.Note(
      Cat("Wrote ", Counted(collector.count(), distance + " query vector"), " to ", path,
          collector.missed() > 0 ? Cat(", and left out ", collector.missed(), " that missed") : "",
          "."));
  return absl::OkStatus();
}

}  // namespace

Command WorkloadCommand() {
  const auto arguments = std::make_shared<WorkloadArguments>();
  return {
      .name = "workload",
      .summary = "Generate queries of a chosen hardness, and write them to an HDF5 file",
      .parameters =
          {
              {"-d,--dataset", "FILE", &arguments->dataset,
               "The data: an HDF5 file's train matrix, or any file that import reads"},
              {"--collection", "NAME", &arguments->collection, "The data: a stored collection"},
              {"TARGET,-q,--queries", "COUNT:CONTRAST", &arguments->contrasts,
               "So many queries of this relative contrast (repeatable)"},
              {"--empirical", "COUNT:SHARE", &arguments->hardnesses,
               "So many queries of this empirical hardness (repeatable)"},
              {"-o,--output", "FILE", &arguments->output,
               "The file (default: DATASET-queries.hdf5)"},
              {"-k,--k", "N", &arguments->k, "The number of hits (default 10)"},
              {"--distance",
               "METRIC",
               &arguments->distance,
               "The metric, if neither the file's attribute nor its name",
               false,
               {"euclidean", "angular"}},
              {"--delta,--tolerance", "SHARE", &arguments->tolerance,
               "How far a query may miss (default 0.01, or 0.1 for --empirical)"},
              HardnessRecallParameter(arguments->recall),
              {"--seed", "N", &arguments->seed, "The same seed gives the same queries (default 0)"},
              {"--skip-unreached", "", &arguments->skip_unreached,
               "Leave out the queries that miss, in place of failing"},
              {"--overwrite", "", &arguments->overwrite, "Replace the file if it exists"},
          },
      .examples = {"sixhop workload --dataset fashion-mnist-784-euclidean.hdf5 --output "
                   "queries.hdf5 --queries 10:2.7 --queries 10:1.5 -k 10",
                   "sixhop workload --collection docs --output hard.hdf5 --empirical 20:0.05"},
      .run = Runs(Workload, arguments),
      .lengthy = true,
  };
}

}  // namespace sixhop::cli
