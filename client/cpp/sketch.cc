#include "client/cpp/sketch.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "client/cpp/status.h"
#include "client/cpp/text.h"
#include "client/cpp/wire.h"
#include "sixhop/v1/sketch.pb.h"

namespace sixhop::client {
namespace {

// Their sketches fit a reply at any length.
constexpr size_t kMaxVectorsPerRequest = 7'000;

v1::SketchRequest RequestFor(const SketchOptions& options) {
  v1::SketchRequest request;
  request.set_bits(options.bits);
  request.set_seed(options.seed);
  return request;
}

// Sends the request, and appends its sketches: `count` of them, or one for each id of the reply.
absl::Status Send(const Client& client, const v1::SketchRequest& request, size_t count,
                  v1::SketchResponse& reply, std::vector<std::string>& sketches) {
  RETURN_IF_ERROR(ShiftFailedRow(client.Call("/sixhop.v1.SearchService/Sketch", request, reply),
                                 sketches.size()));
  const size_t bytes = (request.bits() + 7) / 8;
  if (reply.sketches().size() != (count + reply.ids_size()) * bytes) {
    return absl::InternalError("the server did not sketch every vector");
  }
  for (size_t at = 0; at < reply.sketches().size(); at += bytes) {
    sketches.push_back(reply.sketches().substr(at, bytes));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Sketch(const Client& client,
                                                std::span<const float> vectors, uint32_t dimension,
                                                const SketchOptions& options) {
  if (dimension == 0 || vectors.size() % dimension != 0) {
    return absl::InvalidArgumentError(absl::StrCat(
        "the ", vectors.size(), " components of vectors make no whole rows of ", dimension));
  }
  const size_t per_request = std::clamp<size_t>(
      client.options().request_bytes / (dimension * sizeof(float)), 1, kMaxVectorsPerRequest);
  std::vector<std::string> sketches;
  do {
    const size_t count = std::min(per_request, vectors.size() / dimension);
    v1::SketchRequest request = RequestFor(options);
    request.mutable_dense()->set_dimension(dimension);
    AppendVector(vectors.first(count * dimension), *request.mutable_dense()->mutable_vectors());
    v1::SketchResponse reply;
    RETURN_IF_ERROR(Send(client, request, count, reply, sketches));
    vectors = vectors.subspan(count * dimension);
  } while (!vectors.empty());
  return sketches;
}

absl::StatusOr<std::vector<std::string>> Sketch(const Client& client,
                                                std::span<const SparseVector> vectors,
                                                const SketchOptions& options) {
  const size_t most_pairs = client.options().request_bytes / (sizeof(uint32_t) + sizeof(float));
  std::vector<std::string> sketches;
  do {
    v1::SketchRequest request = RequestFor(options);
    v1::SparseVectors& sparse = *request.mutable_sparse();
    size_t count = 0;
    for (size_t pairs = 0; sketches.size() + count < vectors.size(); ++count) {
      const SparseVector& vector = vectors[sketches.size() + count];
      pairs += vector.indexes.size();
      if (count == kMaxVectorsPerRequest || (count > 0 && pairs > most_pairs)) break;
      if (vector.indexes.size() != vector.values.size()) {
        return absl::InvalidArgumentError(
            absl::StrCat("row ", sketches.size() + count, ": it has ", vector.indexes.size(),
                         " indexes and ", vector.values.size(), " values; give one for each"));
      }
      sparse.add_sizes(vector.indexes.size());
      sparse.mutable_indexes()->Add(vector.indexes.begin(), vector.indexes.end());
      AppendVector(vector.values, *sparse.mutable_values());
    }
    v1::SketchResponse reply;
    RETURN_IF_ERROR(Send(client, request, count, reply, sketches));
  } while (sketches.size() < vectors.size());
  return sketches;
}

absl::Status SketchCollection(const Client& client, std::string_view collection,
                              std::string_view filter, const SketchOptions& options,
                              const SketchPageHandler& on_page) {
  v1::SketchRequest request = RequestFor(options);
  v1::StoredVectors& stored = *request.mutable_stored();
  RETURN_IF_ERROR(SetText("collection", collection, stored.mutable_collection()));
  RETURN_IF_ERROR(SetText("filter", filter, stored.mutable_filter()));
  do {
    v1::SketchResponse reply;
    std::vector<std::string> sketches;
    RETURN_IF_ERROR(Send(client, request, 0, reply, sketches));
    RETURN_IF_ERROR(
        on_page(std::vector<std::string>(reply.ids().begin(), reply.ids().end()), sketches));
    stored.set_after(reply.next_after());
  } while (!stored.after().empty());
  return absl::OkStatus();
}

}  // namespace sixhop::client
