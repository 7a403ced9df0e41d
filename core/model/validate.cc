#include "core/model/validate.h"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/invalid.h"
#include "core/model/limits.h"
#include "core/model/payload.h"

namespace sixhop {
namespace {

// NaN or infinity if a component is. Separate sums let the compiler use vector instructions.
double SquaredNorm(std::span<const float> vector) {
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= vector.size(); i += sums.size()) {
#pragma GCC unroll 8
    for (size_t j = 0; j < sums.size(); ++j) sums[j] += double{vector[i + j]} * vector[i + j];
  }
  double sum = 0;
  for (; i < vector.size(); ++i) sum += double{vector[i]} * vector[i];
  for (const double part : sums) sum += part;
  return sum;
}

absl::Status ValidatePoint(const PointInput& point, uint32_t dimension, Metric metric) {
  if (!point.vector.empty()) {
    SIXHOP_RETURN_IF_ERROR(ValidateVector(point.vector, dimension, metric));
  }
  if (point.payload.empty()) return absl::OkStatus();
  return Annotate(ValidatePayload(point.payload), "payload");
}

absl::Status ValidateUpsert(const Upsert& upsert, uint32_t dimension, Metric metric) {
  for (size_t row = 0; row < upsert.points.size(); ++row) {
    const PointInput& point = upsert.points[row];
    if (absl::Status status = ValidateId(point.id); !status.ok()) {
      return Annotate(status, absl::StrCat("row ", row));
    }
    if (absl::Status status = ValidatePoint(point, dimension, metric); !status.ok()) {
      return Annotate(status, absl::StrCat("row ", row, " (id ", Quote(point.id), ")"));
    }
  }
  return absl::OkStatus();
}

absl::Status ValidateSelector(const Selector& selector) {
  if (!selector.ids.empty() && (selector.all || !selector.filter.empty())) {
    return Invalid("ids are set together with ", selector.all ? "all" : "filter",
                   "; use one of them");
  }
  return ValidateIds(selector.ids);
}

}  // namespace

absl::Status ValidateRange(const char* field, uint64_t value, uint64_t low, uint64_t high) {
  if (value >= low && value <= high) return absl::OkStatus();
  return Invalid(field, " is ", value, "; use ", low, " to ", high);
}

absl::Status ValidateName(std::string_view field, std::string_view name) {
  const auto allowed = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '-' || c == '.';
  };
  if (!name.empty() && name.size() <= kMaxNameCharacters && std::ranges::all_of(name, allowed) &&
      name[0] != '.' && name[0] != '-') {
    return absl::OkStatus();
  }
  return Invalid(std::string(field), " is ", Quote(name), "; use 1 to ", kMaxNameCharacters,
                 " ASCII letters, digits, '_', '-' and '.', not starting with '.' or '-'");
}

absl::Status ValidateRecall(std::string_view field, float recall) {
  if (recall > 0 && recall <= 1) return absl::OkStatus();
  return Invalid(std::string(field), " is ", recall,
                 "; use a share above 0 and at most 1, such as 0.98");
}

absl::Status ValidateConfig(const CollectionConfig& config) {
  SIXHOP_RETURN_IF_ERROR(ValidateName("name", config.name));
  SIXHOP_RETURN_IF_ERROR(ValidateRange("dimension", config.dimension, 1, kMaxDimension));
  SIXHOP_RETURN_IF_ERROR(ValidateRange("m", config.options.m, kMinM, kMaxM));
  SIXHOP_RETURN_IF_ERROR(ValidateRecall("target_recall", config.options.target_recall));
  return ValidateRange("ef_construction", config.options.ef_construction, kMinEfConstruction,
                       kMaxEfConstruction);
}

absl::Status ValidateId(std::string_view id) {
  if (id.empty()) return Invalid("id is empty; use 1 to ", kMaxIdBytes, " bytes");
  if (id.size() > kMaxIdBytes) {
    return Invalid("id has ", id.size(), " bytes; use at most ", kMaxIdBytes);
  }
  if (!simdjson::validate_utf8(id)) return Invalid("id ", Quote(id), " is not valid UTF-8");
  return absl::OkStatus();
}

absl::Status ValidateIds(std::span<const std::string_view> ids) {
  for (size_t row = 0; row < ids.size(); ++row) {
    if (absl::Status status = ValidateId(ids[row]); !status.ok()) {
      return Annotate(status, absl::StrCat("ids, row ", row));
    }
  }
  return absl::OkStatus();
}

absl::Status ValidateVector(std::span<const float> vector, uint32_t dimension, Metric metric) {
  if (vector.size() != dimension) {
    return Invalid("vector has ", vector.size(), " components, but the collection's dimension is ",
                   dimension);
  }
  const double norm = std::sqrt(SquaredNorm(vector));
  if (!std::isfinite(norm)) {
    const auto bad = std::ranges::find_if(vector, [](float x) { return !std::isfinite(x); });
    return Invalid("vector[", bad - vector.begin(), "] is ", std::isnan(*bad) ? "NaN" : "infinity",
                   "; use finite numbers");
  }
  if (norm > kMaxVectorNorm) {
    return Invalid("vector has length ", norm,
                   ", so distances would overflow; scale it to at most ", kMaxVectorNorm);
  }
  if (metric == Metric::kCosine && norm == 0) {
    return Invalid("vector is zero, so it has no cosine distance; leave it out, or use l2 or dot");
  }
  return absl::OkStatus();
}

absl::Status ValidateOperation(const Operation& operation, uint32_t dimension, Metric metric) {
  if (const auto* upsert = std::get_if<Upsert>(&operation)) {
    return ValidateUpsert(*upsert, dimension, metric);
  }
  if (const auto* update = std::get_if<UpdatePayload>(&operation)) {
    SIXHOP_RETURN_IF_ERROR(ValidateSelector(update->selector));
    return Annotate(ValidatePayload(update->patch), "patch");
  }
  return ValidateSelector(std::get<Delete>(operation).selector);
}

absl::Status ValidateSearchOptions(const SearchOptions& options) {
  SIXHOP_RETURN_IF_ERROR(ValidateRange("k", options.k, 1, kMaxK));
  if (options.ef) {
    if (options.exact) return Invalid("ef is set together with exact; use one of them");
    SIXHOP_RETURN_IF_ERROR(ValidateRange("ef", *options.ef, 1, kMaxEf));
  }
  if (options.target_recall) {
    if (options.ef || options.exact) {
      return Invalid("target_recall is set together with ", options.ef ? "ef" : "exact",
                     "; use one of them");
    }
    SIXHOP_RETURN_IF_ERROR(ValidateRecall("target_recall", *options.target_recall));
  }
  if (options.max_distance && std::isnan(*options.max_distance)) {
    return Invalid("max_distance is NaN; use a number");
  }
  return absl::OkStatus();
}

absl::Status ValidateQueries(std::span<const float> queries, uint32_t k, uint32_t dimension,
                             Metric metric) {
  if (queries.size() % dimension != 0) {
    return Invalid("vectors has ", queries.size(),
                   " components, which is not a multiple of the collection's dimension, ",
                   dimension);
  }
  const size_t count = queries.size() / dimension;
  if (count * k > kMaxBatchHits) {
    return Invalid(count, " queries with k ", k, " ask for over ", kMaxBatchHits,
                   " hits; send fewer queries a call");
  }
  for (size_t row = 0; row < count; ++row) {
    const absl::Status status =
        ValidateVector(queries.subspan(row * dimension, dimension), dimension, metric);
    if (!status.ok()) return Annotate(status, absl::StrCat("row ", row));
  }
  return absl::OkStatus();
}

}  // namespace sixhop
