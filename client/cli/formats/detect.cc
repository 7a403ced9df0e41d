// Picks a file's format from the flag, its first bytes and its name.
#include <algorithm>
#include <array>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "client/cli/formats/columns.h"
#include "client/cli/formats/csv_split.h"
#include "client/cli/formats/errors.h"
#include "client/cli/formats/npy_header.h"
#include "client/cli/formats/numbers.h"
#include "client/cli/formats/source.h"
#include "client/cli/formats/text.h"
#include "client/cli/formats/text_source.h"

namespace sixhop::formats {
namespace {

using std::string_view_literals::operator""sv;

// Holds the longest first line of word vectors.
constexpr size_t kProbeBytes = size_t{512} << 10;
constexpr std::string_view kHdf5Magic = "\x89HDF\r\n\x1A\n";

template <char kKind, size_t kBytes>
std::unique_ptr<Source> Vecs(SourceSetup setup) {
  return MakeVecsSource(std::move(setup), {kKind, kBytes});
}

template <char kKind, size_t kBytes>
std::unique_ptr<Source> Bin(SourceSetup setup) {
  return MakeBinSource(std::move(setup), {kKind, kBytes});
}

struct Format {
  std::string_view name;   // Also an extension.
  std::string_view alias;  // Likewise.
  std::unique_ptr<Source> (*make)(SourceSetup);
  bool starts_with_any_bytes = false;
};

constexpr std::array<Format, 13> kFormats = {{
    {"npy", "", MakeNpySource},
    {"fvecs", "", Vecs<'f', 4>, true},
    {"bvecs", "", Vecs<'u', 1>, true},
    {"ivecs", "", Vecs<'i', 4>, true},
    {"fbin", "", Bin<'f', 4>, true},
    {"u8bin", "", Bin<'u', 1>, true},
    {"i8bin", "", Bin<'i', 1>, true},
    {"hdf5", "h5", MakeHdf5Source},
    {"jsonl", "ndjson", MakeJsonLinesSource},
    {"csv", "", MakeCsvSource},
    {"tsv", "tab", MakeCsvSource},
    {"glove", "", MakeWordVectorSource},
    {"word2vec", "vec", MakeWordVectorSource},
}};

const Format* FindFormat(std::string_view name) {
  for (const Format& format : kFormats) {
    if (!name.empty() && (name == format.name || name == format.alias)) return &format;
  }
  return nullptr;
}

// A kind of file that has to be converted first.
struct Foreign {
  std::string_view magic;
  std::string_view extension;
  std::string_view advice;
};

constexpr std::string_view kUsePython =
    "load it in Python, and pass it to the SDK or to numpy.save";
constexpr std::string_view kSaveAsCsv = "it is a spreadsheet; save it as CSV";
constexpr std::string_view kSaveAsUtf8 = "it is UTF-16 text; save it as UTF-8";

constexpr std::array<Foreign, 17> kForeign = {{
    {"PAR1\x15", "parquet", "it is Parquet; load it with pyarrow and the Python SDK"},
    {"ARROW1\0"sv, "arrow", "it is Arrow; load it with pyarrow and the Python SDK"},
    {"\x1F\x8B\x08", "gz", "it is compressed; unpack it with gunzip, or pipe it in from zcat"},
    {"\x28\xB5\x2F\xFD", "zst",
     "it is compressed; unpack it with unzstd, or pipe it in from zstdcat"},
    {"\xFD\x37zXZ", "xz", "it is compressed; unpack it with unxz, or pipe it in from xzcat"},
    {"BZh91AY", "bz2", "it is compressed; unpack it with bunzip2, or pipe it in from bzcat"},
    {"", "npz", "it is an archive of npy files; unzip it, and import one of them"},
    {"", "xlsx", kSaveAsCsv},
    {"", "ods", kSaveAsCsv},
    {"\xD0\xCF\x11\xE0", "xls", kSaveAsCsv},
    {"", "pt", kUsePython},
    {"", "safetensors", kUsePython},
    {"\x80\x04\x95", "pkl", kUsePython},
    {"", "bin", "pass --format if it is fbin or the like; save binary word2vec as text"},
    {"PK\x03\x04", "zip",
     "it is a zip archive; unzip it, or save it as CSV if it is a spreadsheet"},
    {"\xFF\xFE", "", kSaveAsUtf8},
    {"\xFE\xFF", "", kSaveAsUtf8},
}};

absl::Status RefuseForeign(std::string_view start, std::string_view extension) {
  for (const Foreign& foreign : kForeign) {
    if ((!foreign.magic.empty() && start.starts_with(foreign.magic)) ||
        (!extension.empty() && extension == foreign.extension)) {
      return Invalid(foreign.advice);
    }
  }
  return absl::OkStatus();
}

// A word, and then numbers with spaces between them.
bool IsWordVector(std::string_view line) {
  const size_t blank = line.find_first_of(" \t");
  if (blank == std::string_view::npos) return false;
  const std::string_view numbers = line.substr(blank + 1);
  std::vector<float> vector;
  return numbers.find_first_of(",\t[") == std::string_view::npos &&
         (line[blank] == ' ' || numbers.contains(' ')) && ParseVector(numbers, vector).ok();
}

// Requires trimmed text.
std::string_view FirstLine(std::string_view text) {
  return Trim(text.substr(0, text.find_first_of("\r\n")));
}

// numpy.savetxt puts spaces between numbers whatever the file's name, and may write a header.
bool HasOnlySpacedVectors(std::string_view text) {
  while (IsTitleLine(FirstLine(text))) text = Trim(text.substr(FirstLine(text).size()));
  return text.find_first_of(kCsvDelimiters) == std::string_view::npos &&
         IsWordVector(FirstLine(text));
}

// Whether a side file's first line starts a table, and is not one id.
bool StartsTable(std::string_view line, const ReadOptions& options) {
  if (line.find_first_of(kCsvDelimiters) == std::string_view::npos) return false;
  if (!options.id_column.empty() || !options.payload_columns.empty()) return true;
  const std::vector<std::string> cells =
      absl::StrSplit(AsPiece(line), absl::ByAnyChar(Cat(kCsvDelimiters, "\"")));
  return line.contains('\t') || std::ranges::any_of(cells, IsIdName);
}

absl::StatusOr<decltype(Format::make)> ChooseByContent(std::string_view line,
                                                       const ReadOptions& options, Role role) {
  if (line.contains('\0')) {
    return Invalid("it is not text, and its name does not tell its format; pass --format");
  }
  if (role == Role::kSide) {
    if (line.starts_with("{\"")) return MakeJsonLinesSource;
    return StartsTable(line, options) ? MakeCsvSource : MakeIdListSource;
  }
  if (line.empty()) return Invalid("it is empty");
  if (line[0] == '{' || line[0] == '[') return MakeJsonLinesSource;
  return IsWordVector(line) ? MakeWordVectorSource : MakeCsvSource;
}

absl::StatusOr<decltype(Format::make)> Choose(std::string_view start, const std::string& path,
                                              const ReadOptions& options, Role role) {
  const bool given = !options.format.empty();
  const std::string extension = given ? "" : ExtensionOf(path);
  const Format* format = FindFormat(given ? Folded(options.format) : extension);
  if (given && format == nullptr) {
    return Invalid("--format is ", Quote(options.format), "; use one of ",
                   absl::StrJoin(FormatNames(), ", "));
  }
  if (format != nullptr && format->starts_with_any_bytes) return format->make;
  if (!given && start.starts_with(kNpyMagic)) return MakeNpySource;
  if (!given && start.starts_with(kHdf5Magic)) return MakeHdf5Source;
  RETURN_IF_ERROR(RefuseForeign(start, extension));
  if (extension == "json") return MakeJsonLinesSource;
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  start = Trim(start);
  const bool may_be_table = !given && (format == nullptr || format->make == MakeCsvSource);
  if (may_be_table && !options.delimiter.empty()) return MakeCsvSource;
  if (may_be_table && role == Role::kMain && options.vector_columns.empty() &&
      HasOnlySpacedVectors(start)) {
    return MakeWordVectorSource;
  }
  if (format != nullptr) return format->make;
  return ChooseByContent(FirstLine(start), options, role);
}

}  // namespace

std::vector<std::string> FormatNames() {
  std::vector<std::string> names;
  names.reserve(kFormats.size());
  for (const Format& format : kFormats) names.emplace_back(format.name);
  return names;
}

absl::StatusOr<std::unique_ptr<Source>> OpenSource(const std::string& path,
                                                   const ReadOptions& options, Role role) {
  ASSIGN_OR_RETURN(std::unique_ptr<Input> input, Input::Open(path));
  ASSIGN_OR_RETURN(const std::string_view start, input->Peek(kProbeBytes));
  ASSIGN_OR_RETURN(const auto make, Choose(start.substr(0, kProbeBytes), path, options, role));
  if (role == Role::kSide && make != MakeJsonLinesSource && make != MakeCsvSource &&
      make != MakeIdListSource) {
    return Invalid("a side file is JSON Lines, CSV, TSV, or text with one id a line");
  }
  return make({std::move(input), options, role});
}

}  // namespace sixhop::formats
