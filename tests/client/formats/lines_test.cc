// JSON Lines and word vectors.
#include "tests/client/formats/files.h"

namespace sixhop::formats {
namespace {

class JsonLines : public FileTest {
 protected:
  static std::string Lines(std::string_view content, const ReadOptions& options = {}) {
    return Read("a.jsonl", content, options);
  }
};

TEST_F(JsonLines, ReadsTheUsualShapes) {
  for (const char* content : {
           R"({"id":"007","vector":[0.5,-1],"payload":{"k":1}})",
           "\xEF\xBB\xBF\r\n { \"k\" : 1 , \"ID\" : \"007\" , \"Embedding\" : [ 5e-1 , -1 ] } "
           "\r\n\r\n",
           R"({"_id":"\u003007","features":[0.5,-1.0],"k":1})",
           R"({"id":"007","vector":"[0.5, -1]","k":1,"payload":null})",
       }) {
    EXPECT_EQ(Lines(content), R"(007|0.5 -1|{"k":1};)") << content;
    EXPECT_EQ(Pipe(content), R"(007|0.5 -1|{"k":1};)") << content;
  }
  EXPECT_EQ(Lines("[1, 2]\n[3, 4]\n"), "|1 2|;|3 4|;");
  EXPECT_EQ(Lines(""), "");
}

TEST_F(JsonLines, KeepsIdsAndPayloadsAsTheyWereWritten) {
  EXPECT_EQ(
      Lines(R"({"id":123456789012345678901234567890,"vector":[1],)"
            R"("payload":{ "n": 18446744073709551617, "f":1.0, "s":"\u00e9" }})"),
      R"(123456789012345678901234567890|1|{ "n": 18446744073709551617, "f":1.0, "s":"\u00e9" };)");
  EXPECT_EQ(Lines(R"({"id":-5,"vector":[1],"a\"b":[1, {}],"payload":{"k":null}})"),
            R"(-5|1|{"a\"b":[1, {}],"k":null};)");
  EXPECT_EQ(Lines(R"({"id":"a","vector":[1],"payload":"text"})"), R"(a|1|{"payload":"text"};)");
}

TEST_F(JsonLines, ReadsPointsWithoutAVector) {
  EXPECT_EQ(Lines("{\"id\":1}\n{\"id\":2,\"vector\":null}\n{\"id\":3,\"vector\":[]}\n"
                  "{\"id\":4,\"vector\":[7]}\n"),
            "1||;2||;3||;4|7|;");
  EXPECT_EQ(Lines(R"({"id":"a","payload":{}})"), "a||{};");
}

TEST_F(JsonLines, FollowsTheFlagsAndAsksWithoutThem) {
  const char* content = R"({"key":"a","p":[1],"q":[2],"text":"hi"})";
  EXPECT_TRUE(Refused(Lines(content), R"(column "p" or column "q"; choose with --vector-columns)"));
  EXPECT_EQ(
      Lines(content, {.id_column = "key", .vector_columns = {"q"}, .payload_columns = {"text"}}),
      R"(a|2|{"text":"hi"};)");
  EXPECT_EQ(Lines(content, {.vector_columns = {"p"}, .no_payload = true}), "|1|;");
  EXPECT_TRUE(Refused(Lines(R"({"id":"a","text":"hi"})"), "--vector-columns"));
  EXPECT_TRUE(Refused(Lines(R"({"id":"a","_id":"b","vector":[1]})"), "--id-column"));
}

TEST_F(JsonLines, NamesTheLineOfAnError) {
  std::string start = "\n";
  for (int line = 0; line < 300; ++line) start += "{\"id\":\"a\",\"vector\":[1,2]}\n";
  for (const auto& [line, message] : std::vector<std::pair<std::string, std::string>>{
           {R"({"id":"b","vector":[1,2)", "the line is not one whole JSON object"},
           {R"({"id":"b","vector":[1 2]})", "the line is not one whole JSON object"},
           {R"({"id":"b","vector":[1,2]} {})", "more follows the JSON object"},
           {R"({"id":"b","vector":[1,NaN]})", "\"NaN\" is not a finite"},
           {R"({"id":"b","vector":[1,1e39]})", "\"1e39\" is not a finite"},
           {R"({"id":"b","vector":[1]})", "the dimension is 1"},
           {R"({"id":"b","vector":"[1 ... 2]"})", "the vector has \"...\""},
           {R"({"id":"b","Embedding":[1,2]})", "it has the key \"Embedding\""},
           {R"({"id":"b","id":"c","vector":[1,2]})", "the key \"id\" stands twice"},
           {R"({"id":1.5,"vector":[1,2]})", "the id \"1.5\" is neither"},
           {R"({"id":{"0":"a"},"vector":[1,2]})",
            R"(the id "{\"0\":\"a\"}" is neither a string nor an integer; pandas needs)"},
           {R"({"id":"b","vector":[1,2],"p":NaN})", R"(field "p": "NaN" is no JSON value)"},
           {R"({"vector":[1,2]})", "the key \"id\" is missing"},
           {"{\"id\":\"\xFF\",\"vector\":[1,2]}", "the line is not valid UTF-8"},
           {"# note", "the line is not a JSON object"}}) {
    EXPECT_TRUE(Refused(Lines(start + line), "a.jsonl, line 302: " + message));
  }
  EXPECT_TRUE(Refused(Read("a.json", R"([{"id":"a","vector":[1]}])"), "jq -c"));
  EXPECT_TRUE(Refused(Read("a.json", "{\n  \"id\": \"a\"\n}"), "one JSON document"));
}

using WordVectors = FileTest;

TEST_F(WordVectors, ReadsGloveAndWord2vec) {
  constexpr const char* kWords = ",|0.5 -1|;007|3 4|;. . .|5 6|;";
  EXPECT_EQ(Read("a.txt", ", 0.5 -1\n007 3 4\n. . . 5 6\n"), kWords);
  EXPECT_EQ(Read("a.vec", "3 2\r\n, 0.5 -1 \r\n007 3 4 \r\n. . . 5 6 \r\n"), kWords);
  EXPECT_EQ(Pipe("1 2\n7\t0.5 1\n"), "7|0.5 1|;");
}

TEST_F(WordVectors, TellsIdsFromComponents) {
  EXPECT_EQ(Read("a.txt", "5.0e-01 1.0e+00\n-2.5e+00 3.0e+00\n"), "|0.5 1|;|-2.5 3|;");
  EXPECT_TRUE(
      Refused(Read("a.txt", "1 2 3\n4 5 6\n"), "--id-column 1 if that is the id, or --no-ids"));
  EXPECT_EQ(Dump("a.txt", {.id_column = "1"}), "1|2 3|;4|5 6|;");
  EXPECT_EQ(Dump("a.txt", {.no_ids = true}), "|1 2 3|;|4 5 6|;");
}

TEST_F(WordVectors, ReadsWhatSavetxtWritesUnderAnyName) {
  for (const std::string title : {"", "# Run 7, final\n#\n\n# x y\n", "x y\r\n"}) {
    const std::string content = title + "5.0e-01 1.0e+00\n-2.5e+00 3.0e+00\n";
    EXPECT_EQ(Read("a.txt", content), "|0.5 1|;|-2.5 3|;") << title;
    EXPECT_EQ(Read("a.csv", content), "|0.5 1|;|-2.5 3|;") << title;
    EXPECT_EQ(Pipe(content), "|0.5 1|;|-2.5 3|;") << title;
  }
  EXPECT_EQ(Read("a.vec", "My words\n2 2\n# 1 2\nb 3 4\n"), "#|1 2|;b|3 4|;");
  EXPECT_EQ(Read("a.txt", "# 1 2\nb 3 4\n"), "#|1 2|;b|3 4|;");
  EXPECT_EQ(Read("a.csv", "Export 2024\nid,x,y\na,1,2\n"), "a|1 2|;");
  EXPECT_EQ(Read("a.csv", "vector\n1 2\n"), "|1 2|;");
}

TEST_F(WordVectors, RefusesDamage) {
  EXPECT_TRUE(Refused(Read("a.vec", "a nan nan\nb 1 2\n"), "line 1: \"nan\""));
  EXPECT_TRUE(Refused(Read("a.vec", "3 2\na 1 2\n"), "states 3 rows, but it has 1"));
  EXPECT_TRUE(Refused(Read("a.vec", "1 99999999999\na 1 2\n"), "1 to 16384"));
  EXPECT_TRUE(Refused(Read("a.txt", "a 1 2\nb 1\n"), "line 2: the dimension is 1"));
  EXPECT_TRUE(Refused(Read("a.txt", "a 1 2\nb 1 2c 3 4\n"), "line 2: \"2c\""));
  EXPECT_TRUE(Refused(Read("a.txt", "a 1 2\nb\n"), "line 2: no numbers follow"));
}

}  // namespace
}  // namespace sixhop::formats
