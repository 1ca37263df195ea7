#include "host/formats/data/data_sources.hpp"

#include "tests/formats/data_files.hpp"

namespace warpfrog {
namespace {

TEST_F(DataFiles, ReadsCsvAsCommonToolsSaveIt) {
  for (const char* csv : {
           "y\n1.5\n-2\n",
           "\"\",\"y\",\"note\"\n\"1\",1.5,\"a, \"\"b\"\"\"\n\"2\",-2,\"two\nlines\"\n",
           ",y\n0,1.5\n1,-2.0",
           "\xEF\xBB\xBFy,z\r\n1.5,\r\n-2,5\" pipe\r\n,\r\n",
           "y,z\r1.5,1\r-2,2\r",
           "sep=;\nz;y\na;1,5\nb;-2\n",
           "z\ty\n\t+1.5\nb\t-2e0\n",
           "Trial 4,,\n,,\nz, y ,\n1, \"1.5\" ,\n\n2,-2\n",
       }) {
    Data data = from_csv(one_vector, csv).values;
    EXPECT_EQ(data["y"].values, (Numbers{1.5, -2})) << csv;
    EXPECT_EQ(data["N"].values, Numbers{2}) << csv;
  }
  EXPECT_TRUE(mentions(notes, {"above the header", "Trial 4", "no values"}));
}

TEST_F(DataFiles, NamesTheVariableThePlaceAndTheValue) {
  for (const std::string value : {"", "NA", "nan", "?", "#DIV/0!", "abc", "12%", "1 200", "0x10", "1e999"}) {
    EXPECT_TRUE(mentions(csv_refusal(one_vector, "z,y\n1,1\n2," + value + "\n3,3\n"),
                         {"d.csv, line 3", "y[2]", '"' + value + '"'}));
  }
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y\n1\n\n3\n"), {"line 3", "missing"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y,z\n#N/A,1\n"), {"line 2", "missing"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y\nlow\nhigh\n"), {"y[1]", "array of int"}));
  EXPECT_TRUE(mentions(csv_refusal(grouped, "g\n\"1,200\"\n\"3,400\"\n"), {"g[1]", "factor("}));
  EXPECT_TRUE(mentions(csv_refusal(grouped, "g\nZ\xFCrich\n"), {"UTF-8"}));
}

TEST_F(DataFiles, RefusesBrokenOrAmbiguousTables) {
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y\n1,5\n"), {"line 2", "2 fields"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y,z\n1,2\n3\n"), {"line 3", "cut short"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y,z\n1,\"a\n2,b\n"), {"line 2", "never closes"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y;z\n1,5;a\n1.200;b\n"), {"line 3", "decimal mark"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y,y\n1,2\n"), {"two columns"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "u,z\n1,2\n"), {"no column", "\"y\"", "u,z"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y\n"), {"no rows"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "N,y\n2,1\n3,2\n"), {"N is declared as one number"}));
}

TEST_F(DataFiles, CodesTextInSortedOrderAndLabelsWhatHasItsSize) {
  LabelledData data = from_csv(grouped, "g\noak\nash\noak\n\"NA\"\n");
  EXPECT_EQ(data.values["g"].values, (Numbers{3, 2, 3, 1}));
  EXPECT_EQ(data.values["J"].values, Numbers{3});
  EXPECT_EQ(data.labels["a"], (Labels{{"NA", "ash", "oak"}}));
}

TEST_F(DataFiles, SharesCodesBetweenColumnsWithOneBound) {
  Data data =
      from_csv("data { int N; int T; array[N] int<upper=T> home, away; }", "home,away\nb,c\nb,a\n").values;
  EXPECT_EQ(data["home"].values, (Numbers{2, 2}));
  EXPECT_EQ(data["away"].values, (Numbers{3, 1}));
  EXPECT_EQ(data["T"].values, Numbers{3});
}

TEST_F(DataFiles, TakesNumbersAsLevelsOnlyWhenAsked) {
  EXPECT_EQ(from_csv(grouped, "g\n3\n2\n").values["J"].values, Numbers{3});
  LabelledData data = from_csv(grouped, "g\n10\n9\n", {"g=factor(g)"});
  EXPECT_EQ(data.values["g"].values, (Numbers{2, 1}));
  EXPECT_EQ(data.labels["a"], (Labels{{"9", "10"}}));
}

TEST_F(DataFiles, DoesNotGuessTheTrialsOfABinomial) {
  EXPECT_FALSE(from_csv("data { int N; int n; array[N] int<upper=n> k; }", "k\n3\n5\n").values.contains("n"));
  EXPECT_TRUE(mentions(notes, {"--set n="}));
}

TEST(DataValues, RefusesAnArrayOfObjects) {
  const Program program = Program::from_text("data { real s; }");
  const auto load = [&] { load_data({.values = {R"(s=[{"1": 2}])"}}, program, {}); };
  EXPECT_TRUE(mentions(refusal(load), {"--set s", "objects"}));
}

TEST_F(DataFiles, ReadsLogicalValuesAsZeroAndOne) {
  EXPECT_EQ(from_csv(one_vector, "y\nTRUE\nFalse\n").values["y"].values, (Numbers{1, 0}));
  EXPECT_EQ(from_csv(one_vector, "ok\nyes\nno\n", {"y=ok=yes"}).values["y"].values, (Numbers{1, 0}));
}

TEST_F(DataFiles, BuildsAMatrixWithIndicators) {
  LabelledData data = from_csv(design, "dose (mg),site\n5,c\n6,a\n7,b\n", {"x=1,dose (mg),site"});
  EXPECT_EQ(data.values["x"].dims, (Sizes{3, 4}));
  EXPECT_EQ(data.values["x"].values, (Numbers{1, 5, 0, 1, 1, 6, 0, 0, 1, 7, 1, 0}));
  EXPECT_EQ(data.values["K"].values, Numbers{4});
  EXPECT_EQ(data.labels["b"], (Labels{{"intercept", "dose (mg)", "site=b", "site=c"}}));
  EXPECT_TRUE(mentions(csv_refusal(design, "u,v\n1,2\n", {"x=u,w"}), {"no column \"w\"", "\"v\""}));
  EXPECT_TRUE(mentions(csv_refusal(design, "u\na\nb\n", {"x=u=c"}), {"no level \"c\""}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "u,v\n1,2\n", {"y=u,v"}), {"2 columns"}));
}

TEST_F(DataFiles, DoesNotSplitALevelByItsSpelling) {
  EXPECT_EQ(from_csv(grouped, "g\nZu\u0308rich\nZ\u00FCrich \nBern\n").values["g"].values,
            (Numbers{2, 2, 1}));
  for (const std::string twin : {"OLD ASH", "Old Ash.", "Old  Ash", "\uFF2Fld Ash"}) {
    EXPECT_TRUE(mentions(csv_refusal(grouped, "g\nOld Ash\n" + twin), {"\"Old Ash\"", twin, "factor(g)"}));
  }
  EXPECT_TRUE(mentions(csv_refusal(design, "g\na\nA\n", {"x=g"}), {"factor(g)"}));
  EXPECT_EQ(from_csv(grouped, "g\nAa\nAA\n", {"g=factor(g)"}).values["J"].values, Numbers{2});
}

TEST_F(DataFiles, RefusesARowOfTotals) {
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "name,y\na,1\nb,2\nTotal,3\n"), {"line 4", "Total"}));
  EXPECT_EQ(from_csv(one_vector, "kind,y\ntotal,1\nfree,2\ntotal,3\n").values["N"].values, Numbers{3});
}

TEST_F(DataFiles, GivesTwoFilesTheSameLevels) {
  const std::string program =
      "data { int N, M, K, J; matrix[N, K] x; matrix[M, K] x_new; array[N] int<upper=J> h; }";
  const std::string old_rows = file("old.csv", "u,g\n1,a\n2,b\n"), new_rows = file("new.csv", "u,g\n3,c\n");
  DataSources sources{{old_rows, new_rows},
                      {},
                      {"x=" + old_rows + ":u,g", "x_new=" + new_rows + ":u,g", "h=" + old_rows + ":g"}};
  Data data = load(program, sources).values;
  EXPECT_EQ(data["x"].values, (Numbers{1, 0, 0, 2, 1, 0}));
  EXPECT_EQ(data["x_new"].values, (Numbers{3, 0, 1}));
  EXPECT_EQ(data["J"].values, Numbers{3});
  sources.columns[0] = "x=u,g";
  EXPECT_TRUE(
      mentions(refusal([&] { load(program, sources); }), {"both have a column \"u\"", "--columns x="}));
}

TEST_F(DataFiles, RefusesANameFromTwoFilesButLetsTheCommandLineWin) {
  const auto json = file("a.json", R"({"N": 1, "y": [1]})");
  EXPECT_TRUE(mentions(refusal([&] {
                         load(one_vector, {{json, file("b.R", "N <- 1")}});
                       }),
                       {"N is given twice", "a.json", "b.R"}));
  EXPECT_TRUE(mentions(refusal([&] {
                         load(one_vector, {{json, file("b.csv", "y\n2\n")}});
                       }),
                       {"y is given twice"}));
  EXPECT_TRUE(mentions(refusal([&] { load(one_vector, {{json}, {"M=2"}}); }), {"no data variable \"M\""}));
  EXPECT_EQ(load(one_vector, {{json}, {"y=[4]"}}).values["y"].values, Numbers{4});
  EXPECT_TRUE(mentions(notes, {"replaces", "a.json"}));
}

TEST_F(DataFiles, LetsAnRNumberStandForAVectorOfOne) {
  Data data = load(one_vector, {{file("d.data.R", "N <- c(1)\ny <- 2.5")}}).values;
  EXPECT_EQ(data["N"].dims, Sizes{});
  EXPECT_EQ(data["y"].dims, Sizes{1});
}

}  // namespace
}  // namespace warpfrog
