#include <string>

#include "client/cli/formats/errors.h"
#include "tests/client/formats/files.h"

namespace sixhop::formats {
namespace {

class Csv : public FileTest {
 protected:
  static std::string Table(std::string_view content, const ReadOptions& options = {}) {
    return Read("a.csv", content, options);
  }
};

constexpr const char* kTwoPoints = "007|0.5 -1.25|;b|3 4|;";

TEST_F(Csv, ReadsFilesAsPeopleSaveThem) {
  for (const char* content : {
           "id,v0,v1\n007,0.5,-1.25\nb,3,4\n",
           "\xEF\xBB\xBFid,v0,v1\r\n007,0.5,-1.25\r\nb,3,4",
           "id,v0,v1\r007,0.5,-1.25\rb,3,4\r",
           "id;v0;v1\n007;0,5;-1,25\nb;3;4\n",
           "id,v0,v1\n007,\"0,5\",\"-1,25\"\nb,3,4\n",
           "sep=:\nid:v0:v1\n007:0.5:-1.25\nb:3:4\n",
           "id\tv0\tv1\n007\t0.5\t-1.25\nb\t3\t4\n",
           "\n,,\nid,v0,v1\n\n007,0.5,-1.25\n , ,\nb,3,4\n\n\n",
           "My vectors,,\nExported,2024\n\nid,v0,v1\n007,0.5,-1.25\nb,3,4\n",
           " ID , Dim 1,Dim 2 \n007, 0.5, -1.25\n b , 3 , 4\n",
           "\"id\",\"x\",\"y\",\n\"007\",\"0.5\",\"-1.25\",\n\"b\",\"3\",\"4\",\n",
           "v10,id,v9\n-1.25,007,0.5\n4,b,3\n",
           ",id,v0,v1\n0,007,0.5,-1.25\n1,b,3,4\n",
           "Unnamed: 0,id,0,1\n0,007,0.5,-1.25\n1,b,3,4\n",
           ",0,1\n007,0.5,-1.25\nb,3,4\n",
           "# id,x,y\n007,5.0e-01,-1.25e+00\nb,3,4\n",
           "007,0.5,-1.25\nb,3,4\n",
           "id,vector\n007,\"[0.5, -1.25]\"\nb,\"[3,4]\"\n",
           "id,vector\n007,[0.5, -1.25]\nb,[3,4]\n",
           "Id,Embedding\n007,\"[ 0.5\n -1.25]\"\nb,[3. 4.]\n",
           "id;vector\n007;[0.5,-1.25]\nb;[3,4]\n",
           "id,vector\n007,0.5 -1.25\nb,3 4\n",
           ",features\n007,[0.5 -1.25]\nb,[3 4]\n",
           "007\t[0.5, -1.25]\nb\t[3, 4]\n",
       }) {
    EXPECT_EQ(Table(content), kTwoPoints) << content;
    EXPECT_EQ(Pipe(content), kTwoPoints) << content;
  }
}

TEST_F(Csv, LeavesOutAClosingRowOfTotals) {
  for (const char* content : {
           "id,v0,v1\n007,0.5,-1.25\nb,3,4\nTotal,3.5,2.75\n",
           "id;v0;v1\r\n007;0,5;-1,25\r\nb;3;4\r\n;;\r\nGRAND TOTAL:;3,5;2,8\r\n;;\r\n",
           "id,v0,v1\n007,0.5,-1.25\nb,3,4\nTotal,,2.75",
           "id,vector\n007,[0.5 -1.25]\nb,[3 4]\nSum,\n",
           "007,0.5,-1.25\nb,3,4\nTotal,3.5,2.75\n",
       }) {
    EXPECT_EQ(Table(content), kTwoPoints) << content;
    EXPECT_EQ(Pipe(content), kTwoPoints) << content;
  }
}

TEST_F(Csv, KeepsAPointThatIsCalledTotal) {
  EXPECT_EQ(Table("id,x,y\na,1,2\ntotal,3,1\n"), "a|1 2|;total|3 1|;");
  EXPECT_EQ(Table("id,x,y\na,1,2\ntotal,1,2\nb,0,0\n"), "a|1 2|;total|1 2|;b|0 0|;");
  EXPECT_EQ(Table("id,x,y\na,1,0\nb,0,1\nc,1,1\n"), "a|1 0|;b|0 1|;c|1 1|;");
}

TEST_F(Csv, ReadsRowsWithoutIdsOrVectors) {
  EXPECT_EQ(Table("0.5,1.5\n2.5,3.5\n"), "|0.5 1.5|;|2.5 3.5|;");
  EXPECT_EQ(Table("x,y,z,w\n1,2,3,4\n"), "|1 2 3 4|;");
  EXPECT_EQ(Table("0,1,2,3,4,5,6,7\n8,7,6,5,4,3,2,1\n"), "|8 7 6 5 4 3 2 1|;");
  EXPECT_EQ(Table("vector\n\"[1,2]\"\n"), "|1 2|;");
  EXPECT_EQ(Table("id,v0,v1\na,,\nb,1,2\n"), "a||;b|1 2|;");
  EXPECT_EQ(Table("a,one,\nb,two,[1 2]\n"), R"(a||{"column_2":"one"};b|1 2|{"column_2":"two"};)");
}

TEST_F(Csv, KeepsTheTextOfPayloadCells) {
  EXPECT_EQ(
      Table("id,vector,Zip,n,ok,note,tags\n"
            "a,[1],007,12345678901234567890123,True,\"say \"\"hi\"\",\n\\ twice\",\"[\"\"x\"\"]\"\n"
            "b,[2],123,1.50,false,5,[]\n"
            "c,[3],,n/a,,\" x \",\n"),
      R"(a|1|{"Zip":"007","n":12345678901234567890123,"ok":true,)"
      R"("note":"say \"hi\",\n\\ twice","tags":["x"]};)"
      R"(b|2|{"Zip":"123","n":1.50,"ok":false,"note":"5","tags":[]};)"
      R"(c|3|{"n":"n/a","note":" x "};)");
  EXPECT_EQ(Table("id;vector;price\na;[1.5];12,5\n"), R"(a|1.5|{"price":12.5};)");
  EXPECT_EQ(Table("id;vector;price\na;[1.5];12,500\n"), R"(a|1.5|{"price":"12,500"};)");
  EXPECT_EQ(Table("id,vector,payload\na,[1],\"{\"\"k\"\": 1}\"\n"), R"(a|1|{"k": 1};)");
  EXPECT_EQ(Table("id\tvector\ttext\na\t[1]\t\"Hi\" he said\n"),
            R"(a|1|{"text":"\"Hi\" he said"};)");
  EXPECT_EQ(Table("id,year,d0,d1,line1,line2\na,2020,1,2,Main St,\n"),
            R"(a|1 2|{"year":2020,"line1":"Main St"};)");
}

TEST_F(Csv, FollowsTheFlags) {
  const char* content = "key,left,right,year,note\na,1,2,2020,hi\n";
  EXPECT_EQ(Table(content, {.id_column = "KEY", .vector_columns = {"left:right"}}),
            R"(a|1 2|{"year":2020,"note":"hi"};)");
  EXPECT_EQ(Table(content, {.vector_columns = {"r*", "left"}, .payload_columns = {"note"}}),
            R"(|2 1|{"note":"hi"};)");
  EXPECT_EQ(Table(content, {.vector_columns = {"year"}, .no_payload = true}), "|2020|;");
  EXPECT_TRUE(Refused(Table(content, {.id_column = "name"}),
                      R"("name" matches no column; there are "key")"));
  EXPECT_EQ(Table("id,x,y\n7,1,2\n", {.no_ids = true}), R"(|1 2|{"id":7};)");
  EXPECT_EQ(Table("id x y\n7 1 2\n", {.delimiter = " "}), "7|1 2|;");
}

TEST_F(Csv, AsksWhereAFileIsAmbiguous) {
  EXPECT_TRUE(Refused(Table("id,price,year\na,1.5,2020\n"), "--vector-columns"));
  EXPECT_TRUE(Refused(Table("id,v0,v1,v3\na,1,2,3\n"), "--vector-columns"));
  EXPECT_TRUE(Refused(Table("id,x,y,v0,v1\na,1,2,3,4\n"), "could be the 2 columns"));
  EXPECT_TRUE(Refused(Table("id,p,t\na,[1],[2]\n"), R"(column "p" or column "t")"));
  EXPECT_TRUE(Refused(Table("a,0.5,1.5,7\nb,2.5,3.5,7\n"), "--vector-columns"));
  EXPECT_TRUE(Refused(Table("cat,0.5,1.5\ncat,2.5,3.5\n"), "--id-column 1 or --no-ids"));

  const char* numbered = "10,0.5,1.5\n11,2.5,3.5\n";
  EXPECT_TRUE(Refused(Table(numbered), "--id-column 1 or --no-ids"));
  EXPECT_EQ(Table(numbered, {.id_column = "1"}), "10|0.5 1.5|;11|2.5 3.5|;");
  EXPECT_EQ(Table(numbered, {.no_ids = true}), "|10 0.5 1.5|;|11 2.5 3.5|;");

  const char* counting = "0,1\n0.5,1.5\n";
  EXPECT_TRUE(Refused(Table(counting), "--header or --no-header"));
  EXPECT_EQ(Table(counting, {.header = true}), "|0.5 1.5|;");
  EXPECT_EQ(Table(counting, {.header = false}), "|0 1|;|0.5 1.5|;");

  const char* grouped = "id;x;y\na;1,250;2,500\n";
  EXPECT_TRUE(Refused(Table(grouped), "--decimal"));
  EXPECT_EQ(Table(grouped, {.decimal = ","}), "a|1.25 2.5|;");
}

TEST_F(Csv, NamesTheLineOfAnError) {
  const std::string start = "Title\nid,text,vector\na,\"two\nlines\",[1 2]\n\n";
  for (const auto& [row, message] : std::vector<std::pair<std::string, std::string>>{
           {"b,x,[1 2 3]", "line 6: the dimension is 3, but that of the file is 2"},
           {"b,x,[0.1 ... 0.9]", "line 6: the vector has \"...\" in it: NumPy"},
           {"b,x,[1 nan]", "line 6: \"nan\" is not a finite"},
           {"b,x", "line 6: the row has 2 cells, but the table has 3 columns"},
           {"b,x,[1 2],y", "line 6: the row has 4 cells"},
           {"b,x,\"[1 2", "line 6: a quote is never closed"},
           {"b,\"x\"y,[1 2]", "line 6: text follows the closing quote"},
           {",x,[1 2]", "line 6: the id is empty"},
           {"b\xFF,x,[1 2]", R"(line 6: the id "b\xff" is not valid UTF-8)"},
           {"b,\xE9,[1 2]", "line 6: the payload is not valid UTF-8"}}) {
    EXPECT_TRUE(Refused(Table(start + row), message));
  }
  EXPECT_TRUE(
      Refused(Table("id,v0,v1\na,1,2\nb,1,\n"), "a.csv, line 3: column \"v1\": a component"));
  EXPECT_TRUE(Refused(Table("id,v0,v1,v2\na,1,2,NaN\n"), "line 2: column \"v2\""));
  EXPECT_TRUE(Refused(Table("id;x;y\na;0,5;0,25\nb;1.234;1\n"), "line 3: column \"x\""));
  EXPECT_TRUE(Refused(Table("id,x,x\na,1,2\n"), "\"x\" twice"));
}

TEST_F(Csv, ReadsRowsThatCrossTheBuffer) {
  std::string content = "id,text,x,y\r\n";
  std::string expected;
  for (int row = 0; content.size() < (size_t{5} << 20); ++row) {
    const std::string filler(row % 100 == 0 ? 300'000 : row % 997, 'x');
    content += Cat(row, ",\"\"\"\n", filler, "\",", row, ".5,-1\r\n");
    expected += Cat(row, "|", row, R"(.5 -1|{"text":"\"\n)", filler, "\"};");
  }
  EXPECT_TRUE(Table(content) == expected);
}

TEST_F(Csv, RefusesRowsPastTheLimits) {
  EXPECT_TRUE(Refused(Table("id,vector\na,[1]\nb,\"" + std::string(size_t{17} << 20, 'x')),
                      "line 3: the row is longer than 16 MiB"));
  std::string wide = "0.5";
  for (int i = 0; i < 16'384; ++i) wide += ",0.5";
  EXPECT_TRUE(Refused(Table(wide), "more than 16384 components"));
  EXPECT_TRUE(Refused(Table("vector\n[" + wide + "]"), "more than 16384 components"));
}

}  // namespace
}  // namespace sixhop::formats
