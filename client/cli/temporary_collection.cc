#include "client/cli/temporary_collection.h"

#include <random>

#include "absl/strings/str_format.h"
#include "client/cli/common.h"
#include "client/cli/formats/errors.h"
#include "client/cli/importer.h"
#include "client/cli/interrupt.h"
#include "client/cli/terminal.h"

namespace sixhop::cli {
namespace {

constexpr uint64_t kNeverReachedVectors = UINT32_MAX;

absl::StatusOr<client::CollectionInfo> Fill(const Context& context,
                                            const client::CollectionInfo& empty,
                                            formats::Reader& reader) {
  const client::Client client = context.client.WithCancellation(CheckInterrupt);
  const Context interruptible = {client, context.output};
  {
    ProgressLine progress;
    Importer importer(interruptible, empty, reader, {.overwrite = true});
    RETURN_IF_ERROR(importer.Run(
        [&] { progress.ShowRows("Importing", importer.rows_written(), reader.progress()); }));
  }
  return WaitIndexed(interruptible, empty.name);
}

}  // namespace

absl::Status WithTemporaryCollection(
    const Context& context, formats::Reader& reader, client::Metric metric, bool with_graph,
    const std::function<absl::Status(const client::CollectionInfo&)>& use) {
  std::random_device random;
  const std::string name = absl::StrFormat("temporary-%08x%08x", random(), random());
  const absl::StatusOr<client::CollectionInfo> created = context.client.CreateCollection(
      name, reader.info().dimension, metric,
      {.graph_threshold = with_graph ? 0 : kNeverReachedVectors, .replicas = 1});
  absl::Status status = created.status();
  if (!status.ok()) {
    if (client::OutcomeIsUnknown(status)) context.client.DropCollection(name).IgnoreError();
    return status;
  }
  const absl::StatusOr<client::CollectionInfo> info = Fill(context, *created, reader);
  status = info.ok() ? use(*info) : info.status();

  const absl::Status dropped = context.client.DropCollection(name);
  if (dropped.ok() || absl::IsNotFound(dropped)) return status;
  status.Update(dropped);
  return {status.code(),
          formats::Cat(std::string(status.message()), ". The temporary collection may be left; ",
                       "run `sixhop collection drop ", name, " --yes`")};
}

}  // namespace sixhop::cli
