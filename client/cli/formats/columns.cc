#include "client/cli/formats/columns.h"

#include <algorithm>
#include <array>
#include <set>

#include "client/cli/formats/column_names.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/json_keys.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/text.h"

namespace sixhop::formats {
namespace {

bool AllDistinct(const Column& column) {
  return std::set(column.cells.begin(), column.cells.end()).size() == column.cells.size();
}

bool AllWhole(const Column& column) {
  return std::all_of(column.cells.begin(), column.cells.end(), AllDigits);
}

bool HasNumber(const Column& column) {
  return std::any_of(column.cells.begin(), column.cells.end(), IsNumeric);
}

class Chooser {
 public:
  Chooser(const std::vector<Column>& columns, Naming naming, const ReadOptions& options)
      : columns_(columns), naming_(naming), options_(options), taken_(columns.size()) {}

  absl::StatusOr<Layout> Choose(Role role) {
    // What the flags name is set aside first, so that nothing else claims it.
    ASSIGN_OR_RETURN(layout_.payload, Take(options_.payload_columns, "--payload-columns"));
    ASSIGN_OR_RETURN(std::vector<size_t> vector, Take(options_.vector_columns, "--vector-columns"));
    RETURN_IF_ERROR(ChooseId(role));
    if (vector.size() == 1 && !Mostly(columns_[vector[0]], IsOneComponent)) {
      layout_.whole_vector = vector[0];
    } else if (!vector.empty()) {
      if (naming_ == Naming::kKeys) return Invalid("--vector-columns must name one array");
      layout_.components = std::move(vector);
    } else if (role == Role::kMain) {
      RETURN_IF_ERROR(ChooseVector());
    }
    if (layout_.components.size() > kMaxDimension) return TooManyComponents();
    if (options_.no_payload) {
      layout_.payload.clear();
    } else if (options_.payload_columns.empty()) {
      layout_.payload = Free([](const Column&) { return true; });
    }
    return layout_;
  }

 private:
  static bool IsOneComponent(std::string_view cell) {
    float value = 0;
    return ParseFloat(cell, '.', value);
  }

  absl::StatusOr<std::vector<size_t>> Take(const std::vector<std::string>& entries,
                                           std::string_view flag) {
    ASSIGN_OR_RETURN(std::vector<size_t> chosen, SelectColumns(columns_, entries, flag));
    Mark(chosen);
    return chosen;
  }

  void Mark(const std::vector<size_t>& chosen) {
    for (const size_t column : chosen) taken_[column] = true;
  }

  // The columns without a use so far that pass `test`.
  template <class Test>
  std::vector<size_t> Free(Test test) const {
    std::vector<size_t> found;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if (!taken_[i] && test(columns_[i])) found.push_back(i);
    }
    return found;
  }

  std::string List(const std::vector<size_t>& chosen) const {
    return ListColumns(columns_, chosen);
  }

  absl::Status ChooseId(Role role) {
    std::vector<size_t> ids;
    if (!options_.id_column.empty()) {
      ASSIGN_OR_RETURN(ids, Take({options_.id_column}, "--id-column"));
    } else if (!options_.no_ids && naming_ == Naming::kNumbers) {
      ASSIGN_OR_RETURN(ids, FindLeadingId(role));
    } else if (!options_.no_ids) {
      for (size_t i = 0; i < columns_.size(); ++i) {
        if (IsIdName(columns_[i].name)) ids.push_back(i);
      }
    }
    if (ids.size() > 1) {
      return Invalid("the id could be any of ", List(ids), "; choose one with --id-column");
    }
    Mark(ids);
    if (!ids.empty()) layout_.id = ids[0];
    if (naming_ == Naming::kHeader) UseIndex();
    return absl::OkStatus();
  }

  // The first column of a table without a header, if it can only be an id.
  absl::StatusOr<std::vector<size_t>> FindLeadingId(Role role) {
    std::vector<size_t> used = Free([](const Column& c) { return !c.cells.empty(); });
    if (used.empty()) return used;
    const Column& first = columns_[used[0]];
    if (role == Role::kSide && used.size() == 1) return used;
    const bool after_vector =
        std::find(taken_.begin(), taken_.end(), true) < taken_.begin() + used[0];
    if (after_vector || Mostly(first, LooksLikeVector)) return std::vector<size_t>();
    if (!Mostly(first, IsNumeric) && AllDistinct(first)) {
      layout_.notes.push_back(Cat("the ids are column ", first.name));
      return std::vector{used[0]};
    }
    if (Mostly(first, IsNumeric) &&
        !(Mostly(first, AllDigits) && (AllDistinct(first) || HasFractions()))) {
      return std::vector<size_t>();
    }
    return Invalid("it has no header, and column ", first.name,
                   " may or may not be the id; pass --id-column ", first.name, " or --no-ids");
  }

  bool HasFractions() const {
    return std::any_of(columns_.begin(), columns_.end(), [](const Column& column) {
      return Mostly(column, [](std::string_view cell) {
        return IsNumeric(cell) && cell.find_first_of(".,") != std::string_view::npos;
      });
    });
  }

  // pandas writes its index as a first column without a name.
  void UseIndex() {
    if (columns_.empty() || taken_[0] || !IsUnnamed(columns_[0].name) ||
        columns_[0].cells.empty()) {
      return;
    }
    if (!layout_.id && !options_.no_ids) {
      layout_.id = 0;
      layout_.ids_are_row_numbers = AllWhole(columns_[0]);
      layout_.notes.emplace_back("the ids are the first column, which has no name");
    } else if (AllWhole(columns_[0])) {
      layout_.notes.emplace_back("the row numbers in the first column are left out");
    } else {
      return;
    }
    taken_[0] = true;
  }

  absl::Status ChooseVector() {
    const auto holds_lists = [](const Column& c) { return Mostly(c, LooksLikeVector); };
    std::vector<size_t> whole = Free([](const Column& column) {
      return IsVectorName(column.name) && !Mostly(column, IsOneComponent);
    });
    const bool named = !whole.empty();
    if (!named) whole = Free(holds_lists);
    std::vector<std::vector<size_t>> series;
    if (!named && naming_ == Naming::kHeader) {
      series = FindSeries(columns_, Free([](const Column& c) { return !IsUnnamed(c.name); }));
      std::erase_if(series, [&](const std::vector<size_t>& members) { return IsText(members); });
    } else if (whole.empty() && naming_ == Naming::kNumbers) {
      series = FindRun();
    }

    if (whole.size() + series.size() != 1) return NoSingleVector(whole, series);
    if (whole.empty()) {
      layout_.components = series[0];
    } else {
      layout_.whole_vector = whole[0];
    }
    const std::vector<size_t>& chosen = whole.empty() ? series[0] : whole;
    Mark(chosen);
    if (!named) layout_.notes.push_back(Cat("the vector is ", Describe(chosen)));
    return absl::OkStatus();
  }

  // Whether these columns have cells, but no number.
  bool IsText(const std::vector<size_t>& chosen) const {
    bool filled = false;
    for (const size_t column : chosen) {
      if (HasNumber(columns_[column])) return false;
      filled |= !columns_[column].cells.empty();
    }
    return filled;
  }

  // The numeric columns of a table without a header, if they are adjacent and none of them stands
  // out as a label.
  std::vector<std::vector<size_t>> FindRun() const {
    const auto run = Free(HasNumber);
    if (run.empty() || run.back() - run.front() + 1 != run.size()) return {};
    const bool labelled =
        AllWhole(columns_[run.back()]) || (layout_.id && AllWhole(columns_[run.front()]));
    if (labelled && HasFractions()) return {};
    return {run};
  }

  std::string Describe(const std::vector<size_t>& chosen) const {
    if (chosen.size() == 1) return Cat("column ", List(chosen));
    return Cat("the ", chosen.size(), " columns ", List({chosen.front()}), " to ",
               List({chosen.back()}));
  }

  absl::Status NoSingleVector(const std::vector<size_t>& whole,
                              std::vector<std::vector<size_t>> choices) const {
    for (const size_t column : whole) choices.push_back({column});
    if (!choices.empty()) {
      return Invalid("the vector could be ", Describe(choices[0]), " or ", Describe(choices[1]),
                     "; choose with --vector-columns");
    }
    const auto others = Free([](const Column& c) { return c.name != kPayloadKey; });
    // Ids and payloads alone are points without vectors.
    if (naming_ == Naming::kKeys && layout_.id && others.empty()) return absl::OkStatus();
    return Invalid("it is not clear which of the columns ", List(others),
                   " hold the vector; name them with --vector-columns",
                   naming_ == Naming::kKeys ? "" : ", one by one or as FIRST:LAST");
  }

  const std::vector<Column>& columns_;
  const Naming naming_;
  const ReadOptions& options_;
  std::vector<bool> taken_;
  Layout layout_;
};

}  // namespace

absl::StatusOr<Layout> ChooseLayout(const std::vector<Column>& columns, Naming naming, Role role,
                                    const ReadOptions& options) {
  return Chooser(columns, naming, options).Choose(role);
}

bool IsIdName(std::string_view name) {
  const std::string folded = Folded(name);
  return folded == kIdKey || folded == "_id";
}

bool IsVectorName(std::string_view name) {
  constexpr std::array<std::string_view, 7> kNames = {kVectorKey,   "vectors", "vec",   "embedding",
                                                      "embeddings", "emb",     "values"};
  return std::find(kNames.begin(), kNames.end(), Folded(name)) != kNames.end();
}

bool IsUnnamed(std::string_view name) {
  return name.empty() || Folded(name).starts_with("unnamed: ");
}

bool IsNumeric(std::string_view cell) {
  float value = 0;
  return ParseFloat(cell, '.', value) || ParseFloat(cell, ',', value);
}

}  // namespace sixhop::formats
