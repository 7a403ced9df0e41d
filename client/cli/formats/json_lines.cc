// JSON Lines: one object a line, or one bare vector a line.
#include <map>
#include <set>

#include "client/cli/formats/columns.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/json.h"
#include "client/cli/formats/json_keys.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/text_source.h"

namespace sixhop::formats {
namespace {

constexpr const char* kPandasAdvice = R"(; pandas needs to_json(orient="records", lines=True))";

// Whether a file's first line starts a list of rows or an indented object.
bool StartsDocument(std::string_view line) {
  const std::string_view rest = Trim(line.substr(1));
  return (line[0] == '[' || line[0] == '{') && (rest.empty() || rest[0] == '[' || rest[0] == '{');
}

absl::Status ReadId(const JsonField& field, std::string& id) {
  if (field.text) {
    id = *field.text;
  } else if (AllDigits(field.json.substr(field.json.starts_with('-') ? 1 : 0))) {
    id = field.json;
  } else {
    return Invalid("the id ", Quote(field.json), " is neither a string nor an integer",
                   field.json.starts_with('{') ? kPandasAdvice : "");
  }
  return absl::OkStatus();
}

absl::Status ReadVector(const JsonField& field, std::vector<float>& vector) {
  if (field.text) return ParseVector(*field.text, vector);
  if (field.json.empty() || field.json == "null") return absl::OkStatus();
  return Invalid("the vector ", Quote(field.json), " is not an array of numbers");
}

class JsonLinesSource final : public TextSource {
 public:
  using TextSource::TextSource;

  absl::StatusOr<bool> Next(Row& row) override {
    ASSIGN_OR_RETURN(const std::string_view line, NextLine());
    if (line.empty()) return false;
    if (bare_vectors_) {
      RETURN_IF_ERROR(ParseVector(line, row.vector));
    } else {
      RETURN_IF_ERROR(parser_.SplitObject(line, vector_key_, fields_, row.vector));
      RETURN_IF_ERROR(ReadFields(row));
    }
    return true;
  }

 private:
  absl::Status Inspect(Window sample) override {
    const std::string_view start = Trim(sample.text);
    if (start.empty()) return absl::OkStatus();
    if (StartsDocument(start.substr(0, start.find(newline_)))) {
      return Invalid(
          "it is one JSON document, not one object a line; convert a list of objects with "
          "jq -c '.[]'");
    }
    bare_vectors_ = start[0] == '[' && setup_.role == Role::kMain;
    if (bare_vectors_) return absl::OkStatus();

    std::vector<Column> columns;
    std::map<std::string, size_t, std::less<>> column_of;
    std::vector<float> unused;
    for (const Line& line : SampleLines(sample)) {
      place_ = line.number;
      RETURN_IF_ERROR(parser_.SplitObject(line.text, std::nullopt, fields_, unused));
      for (const JsonField& field : fields_) {
        const auto [entry, added] = column_of.emplace(field.key, columns.size());
        if (added) columns.push_back({.name = entry->first});
        if (field.json != "null") columns[entry->second].cells.push_back(field.json);
      }
    }
    place_.reset();
    ASSIGN_OR_RETURN(const Layout layout,
                     ChooseLayout(columns, Naming::kKeys, setup_.role, setup_.options));
    if (layout.id) id_key_ = columns[*layout.id].name;
    if (layout.whole_vector) vector_key_ = columns[*layout.whole_vector].name;
    for (const size_t column : layout.payload) payload_keys_.insert(columns[column].name);
    info_.has_ids = layout.id.has_value();
    info_.notes = layout.notes;
    return absl::OkStatus();
  }

  absl::Status ReadFields(Row& row) {
    const JsonField* id = nullptr;
    const JsonField* vector = nullptr;
    const JsonField* payload = nullptr;
    std::optional<std::string_view> payload_text;
    for (const JsonField& field : fields_) {
      if (field.key == id_key_ || field.key == vector_key_) {
        const JsonField*& slot = field.key == id_key_ ? id : vector;
        if (slot != nullptr) return Invalid("the key ", Quote(field.key), " stands twice");
        slot = &field;
      } else if (setup_.role == Role::kSide && field.key == kNoVectorKey && field.json == "true") {
        row.stands_alone = true;
      } else if (payload != nullptr && field.key == kPayloadTextKey && field.text) {
        payload_text = field.text;
      } else if (!InPayload(field.key) || (field.key == kPayloadKey && field.json == "null")) {
        continue;
      } else if (payload == nullptr && field.key == kPayloadKey && field.json.starts_with('{') &&
                 field.json.ends_with('}')) {
        payload = &field;
      } else {
        AddMember(field.key, field.json, row.payload);
      }
    }
    if (payload != nullptr) {
      // Where the two differ, someone has edited the payload since the export.
      const bool exact = payload_text && OnOneLine(*payload_text) == payload->json;
      AddMembers(exact ? *payload_text : payload->json, row.payload);
    }
    if (id != nullptr) RETURN_IF_ERROR(ReadId(*id, row.id));
    if (vector != nullptr) RETURN_IF_ERROR(ReadVector(*vector, row.vector));
    return CheckForStrays(id != nullptr, vector != nullptr);
  }

  bool InPayload(std::string_view key) const {
    const ReadOptions& options = setup_.options;
    return !options.no_payload && (options.payload_columns.empty() || payload_keys_.contains(key));
  }

  // An id or a vector under a key that the first lines lack must not pass as payload.
  absl::Status CheckForStrays(bool has_id, bool has_vector) const {
    if (id_key_ && !has_id) return Invalid("the key ", Quote(*id_key_), " is missing");
    const bool wants_id = !has_id && !setup_.options.no_ids;
    const bool wants_vector = !has_vector && setup_.role == Role::kMain;
    for (const JsonField& field : fields_) {
      if ((wants_id && IsIdName(field.key)) ||
          (wants_vector && IsVectorName(field.key) && LooksLikeVector(field.json))) {
        return Invalid("it has the key ", Quote(field.key),
                       ", unlike other lines; give every line the same keys for id and vector");
      }
    }
    return absl::OkStatus();
  }

  JsonParser parser_;
  std::vector<JsonField> fields_;
  bool bare_vectors_ = false;
  std::optional<std::string> id_key_;
  std::optional<std::string> vector_key_;
  std::set<std::string, std::less<>> payload_keys_;
};

}  // namespace

std::unique_ptr<Source> MakeJsonLinesSource(SourceSetup setup) {
  return std::make_unique<JsonLinesSource>(std::move(setup));
}

}  // namespace sixhop::formats
