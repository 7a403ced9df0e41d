// What holds for every format: batches, side files, and the way back from an export.
#include <bit>
#include <cmath>
#include <filesystem>
#include <random>

#include "client/cli/formats/errors.h"
#include "client/cli/formats/writer.h"
#include "tests/client/formats/files.h"

namespace sixhop::formats {
namespace {

using Reading = FileTest;

const std::string kMatrix = Npy("<f4", "(2, 1)", Bytes<float>({1, 2}));

TEST_F(Reading, CutsBatchesByBytesAndStopsAtABadRow) {
  std::string content;
  for (int row = 0; row < 100; ++row) content += Cat("w", row, " ", row, " 0.5\n\n");
  const auto reader =
      OpenReader(Save("a.txt", content + "bad 1\n"), {.batch_bytes = 1'000}).value();
  uint64_t rows = 0;
  absl::StatusOr<Batch> batch;
  while ((batch = reader->Next()).ok()) {
    ASSERT_EQ(batch->size(), 14);
    EXPECT_EQ(batch->first_row, rows);
    EXPECT_EQ(batch->vectors[0], rows);
    EXPECT_EQ(reader->Describe(batch->places[0]), Cat("a.txt, line ", 2 * rows + 1));
    rows += batch->size();
    EXPECT_NEAR(reader->progress().value(), rows / 100.0, 0.05);
  }
  EXPECT_EQ(rows, 98);
  EXPECT_EQ(batch.status().code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(reader->Next().status(), batch.status());
}

TEST_F(Reading, FindsADimensionPastTheFirstBatch) {
  Save("a.jsonl", "{\"id\":1,\"vector\":null}\n{\"id\":2,\"vector\":[1,2,3]}\n");
  EXPECT_EQ(OpenReader("a.jsonl", {.batch_bytes = 1}).value()->info().dimension, 3);
  EXPECT_TRUE(Refused(Dump("a.jsonl", {.dimension = 4}),
                      "line 2: the dimension is 3, but the collection's is 4"));
  EXPECT_TRUE(Refused(Read("a.npy", kMatrix, {.dimension = 4}), "a.npy: the dimension is 1"));
}

TEST_F(Reading, TellsWhatItChose) {
  Save("a.csv", "Title\n,d0,d1,n\n0,1,2,1\n1,1,2,2\n2,1,2,n/a\n");
  EXPECT_EQ(OpenReader("a.csv", {}).value()->info().notes,
            (std::vector<std::string>{
                "a.csv: the table starts in line 2; what stands above is left out",
                "a.csv: the ids are the first column, which has no name",
                R"(a.csv: the vector is the 2 columns "d0" to "d1")",
                R"(a.csv: in column "n", cells such as "n/a" stay text, unlike the others)"}));
}

TEST_F(Reading, NamesTheRemedyForOtherFiles) {
  EXPECT_TRUE(Refused(Read("a.parquet", "PAR1"), "pyarrow"));
  EXPECT_TRUE(Refused(Pipe("\x1F\x8B\x08"), "zcat"));
  EXPECT_TRUE(Refused(Read("a.npz", "PK\x03\x04"), "unzip it, and import one"));
  EXPECT_TRUE(Refused(Read("a.xlsx", "PK\x03\x04"), "save it as CSV"));
  EXPECT_TRUE(Refused(Read("a.csv", "\xFF\xFEi"), "save it as UTF-8"));
  EXPECT_TRUE(Refused(Read("a.csv", "x", {.format = "xml"}), "use one of npy, fvecs"));
  EXPECT_TRUE(Refused(Pipe(""), "standard input: it is empty"));
  EXPECT_TRUE(Refused(Dump("."), "Is a directory"));
  EXPECT_TRUE(Refused(Dump("no\x1B[2J"), "no\\x1b[2J: cannot open it"));
}

TEST_F(Reading, JoinsSideFiles) {
  Save("a.npy", kMatrix);
  for (const auto& [name, content] : std::vector<std::pair<std::string, std::string>>{
           {"s.txt",
            "\xEF\xBB\xBF"
            "007\r\n\r\nb, c\r\n"},
           {"s.txt", "ID\n007\nb, c"},
           {"s.csv", "id\n007\n\"b, c\"\n"},
           {"s.jsonl", "{\"id\":\"007\"}\n{\"id\":\"b, c\"}\n"}}) {
    EXPECT_EQ(Dump("a.npy", {.side_files = {Save(name, content)}}), "007|1|;b, c|2|;") << content;
  }
  Save("p.csv", "name;year\nx;2020\ny;2021\n");
  EXPECT_EQ(Dump("a.npy", {.side_files = {"s.txt", "p.csv"}}),
            R"(007|1|{"name":"x","year":2020};b, c|2|{"name":"y","year":2021};)");
  EXPECT_EQ(Dump("a.npy", {.id_column = "name", .side_files = {"p.csv"}}),
            R"(x|1|{"year":2020};y|2|{"year":2021};)");
  EXPECT_EQ(Dump("a.npy", {.side_files = {Save("q.csv", ",text\na,x\nb,y\n")}}),
            R"(a|1|{"text":"x"};b|2|{"text":"y"};)");
  EXPECT_TRUE(Refused(Read("a.txt", "007 0.5\nz 2\n", {.side_files = {"s.txt"}}),
                      "s.txt, line 3: the id is"));
  EXPECT_TRUE(Refused(Dump("a.npy", {.side_files = {"a.npy"}}), "a side file is JSON Lines"));
  EXPECT_TRUE(Refused(Dump("a.npy", {.id_column = "id"}), "--side-file"));
}

TEST_F(Reading, TellsATableFromAListOfIdsUnderAnyName) {
  Save("a.npy", kMatrix);
  for (const char* table : {"ID\tk\na\t1\nb\t2\n", "k,\"id\"\n1,a\n2,b\n"}) {
    EXPECT_EQ(Dump("a.npy", {.side_files = {Save("s.txt", table)}}), R"(a|1|{"k":1};b|2|{"k":2};)");
  }
  EXPECT_EQ(Dump("a.npy", {.id_column = "sku", .side_files = {Save("s.txt", "sku;k\na;\nb;\n")}}),
            "a|1|;b|2|;");
  EXPECT_EQ(Dump("a.npy", {.side_files = {Save("s.txt", "Doe, J\nRoe, R\n")}}),
            "Doe, J|1|;Roe, R|2|;");
}

TEST_F(Reading, TellsRowNumbersFromIds) {
  const auto numbered = [](const std::string& path, const ReadOptions& options) {
    return OpenReader(path, options).value()->info().ids_are_row_numbers;
  };
  EXPECT_TRUE(numbered(Save("a.csv", ",x,y\n0,1,2\n1,3,4\n"), {}));
  EXPECT_FALSE(numbered(Save("b.csv", ",x,y\na,1,2\n"), {}));
  EXPECT_FALSE(numbered(Save("b.csv", "id,x,y\n0,1,2\n"), {}));
  EXPECT_TRUE(numbered(Save("a.npy", kMatrix), {.side_files = {"a.csv"}}));
  const ReadOptions both = {.side_files = {"a.csv", Save("ids.txt", "a\nb\n")}};
  EXPECT_FALSE(numbered("a.npy", both));
  EXPECT_EQ(Dump("a.npy", both), R"(a|1|{"x":1,"y":2};b|2|{"x":3,"y":4};)");
}

TEST_F(Reading, RefusesASideFileOfAnotherLength) {
  const ReadOptions options = {.side_files = {Save("s.txt", "a\nb\nc\n")}, .batch_bytes = 1};
  for (const std::string& path : {Save("a.npy", kMatrix), Save("a.jsonl", "[1]\n[2]\n")}) {
    const auto reader = OpenReader(path, options);
    EXPECT_TRUE(std::string(reader.status().message())
                    .starts_with("s.txt has 3 rows, but " + path + " has 2"));
  }
  EXPECT_TRUE(Refused(Pipe("[1]\n[2]\n", options), "s.txt, line 3: standard input has no row"));
  EXPECT_TRUE(
      Refused(Pipe("[1]\n[2]\n[3]\n[4]\n", options), "standard input, line 4: s.txt has no row"));
}

class Exporting : public FileTest, public testing::WithParamInterface<std::string> {};

TEST_P(Exporting, GivesBackTheSameBitsIdsAndPayloads) {
  std::vector<float> floats = {-0.0F, 0, 1e-45F, 1.1754942e-38F, 3.4028235e38F, 7.038531e-26F};
  for (std::mt19937 random(1); floats.size() < 30'000;) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(random()));
    if (std::isfinite(value)) floats.push_back(value);
  }
  const std::vector<std::string> payloads = {
      "", "{}", " {\r\n\t\"a\": 1.50,\n\"n\": 123456789012345678901234567890 }\n",
      R"({"id":"x","vector":[1],"payload":{},"payload_text":"\ud800","no_vector":true})"};
  const std::vector<std::string> prefixes = {"00", " \"\\\n\t", "é😀", std::string(1, '\0'), "id"};

  Batch written;
  const auto writer = OpenWriter(GetParam(), {.dimension = 100}).value();
  for (size_t row = 0; written.vectors.size() < floats.size(); ++row) {
    const auto vector = std::span(floats).subspan(written.vectors.size(), row % 7 == 0 ? 0 : 100);
    if (vector.empty()) written.rows_without_vector.push_back(row);
    written.vectors.insert(written.vectors.end(), vector.begin(), vector.end());
    written.ids.push_back(Cat(prefixes[row % prefixes.size()], row));
    written.payloads.push_back(payloads[row % payloads.size()]);
    ASSERT_TRUE(writer->Add(written.ids.back(), vector, written.payloads.back()).ok());
  }
  ASSERT_TRUE(writer->Finish().ok());

  const Batch read = OpenReader(GetParam(), {}).value()->Next().value();
  EXPECT_TRUE(Bytes(read.vectors) == Bytes(floats));
  EXPECT_EQ(read.rows_without_vector, written.rows_without_vector);
  EXPECT_EQ(read.ids, written.ids);
  EXPECT_EQ(read.payloads, written.payloads);
}

TEST_P(Exporting, ReplacesAFileOnlyWhenItFinishes) {
  Save(GetParam(), "old");
  ASSERT_TRUE(OpenWriter(GetParam(), {.dimension = 1}).value()->Add("a", {}, "").ok());
  EXPECT_EQ(Load(GetParam()), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator("."), {}), 1);

  ASSERT_TRUE(OpenWriter(GetParam(), {.dimension = 1}).value()->Finish().ok());
  EXPECT_EQ(Dump(GetParam()), "");
}

INSTANTIATE_TEST_SUITE_P(Formats, Exporting, testing::Values("a.jsonl", "a.npy"));

using Writing = FileTest;

TEST_F(Writing, WritesWhatOtherProgramsExpect) {
  const std::vector<float> vector = {0.1F, -0.0F};
  for (const char* path : {"a.jsonl", "a.npy"}) {
    const auto writer = OpenWriter(path, {.dimension = 2}).value();
    ASSERT_TRUE(writer->Add("a", vector, "{\n}").ok());
    ASSERT_TRUE(writer->Add("b", {}, "").ok());
    ASSERT_TRUE(writer->Finish().ok());
  }
  EXPECT_EQ(Load("a.jsonl"), R"({"id":"a","vector":[0.1,-0.0],"payload":{ },"payload_text":"{\n}"}
{"id":"b","vector":null}
)");
  EXPECT_EQ(Load("a.npy.jsonl"), R"({"id":"a","payload":{ },"payload_text":"{\n}"}
{"id":"b","no_vector":true}
)");
  EXPECT_EQ(Load("a.npy"), std::string("\x93NUMPY\x01\x00v\x00", 10) +
                               "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 2), }" +
                               std::string(58, ' ') + '\n' + Bytes(vector));
  EXPECT_EQ(
      Read("edited.jsonl", R"({"id":"a","vector":[1],"payload":{"k":1},"payload_text":"{\n}"})"),
      R"(a|1|{"k":1};)");
}

TEST_F(Writing, ReportsWhatItCannotWrite) {
  EXPECT_EQ(OpenWriter("a.csv", {}).status().code(), absl::StatusCode::kInvalidArgument);
  EXPECT_EQ(OpenWriter("-", {.format = "npy"}).status().code(), absl::StatusCode::kInvalidArgument);
  EXPECT_TRUE(absl::IsInvalidArgument(OpenWriter("a.npy", {.side_file = "a.CSV"}).status()));
  EXPECT_EQ(OpenWriter("no/a.npy", {}).status().code(), absl::StatusCode::kNotFound);
  const auto writer = OpenWriter("/dev/full", {.format = "jsonl"}).value();
  ASSERT_TRUE(writer->Add("a", {}, "").ok());
  EXPECT_EQ(writer->Finish().code(), absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace sixhop::formats
