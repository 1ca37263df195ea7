// Data as R, pandas, NumPy and people write it.
#include <fmt/core.h>

#include "host/formats/data/bands.hpp"
#include "tests/formats/data_files.hpp"

namespace warpfrog {
namespace {

constexpr const char* with_groups =
    "data { int N, J; array[N] int<upper=J> g; vector[N] y; } parameters { vector[J] a; }";

TEST_F(DataFiles, ReadsSpacesAndRowNames) {
  for (const char* table : {
           "\"g\" \"y\"\n\"1\" \"Old Ash\" 1.5\n\"2\" \"5\\\" Elm, wet\" -2\n",
           "\"g\" \"y\"\n\"Old Ash\" 1.5\n\"Elm\" -2\n",
           "\"g\"\t\"y\"\n\"Mazda RX4\"\t\"Oak\"\t1.5\n\"Fiat\"\t\"Elm\"\t-2\n",
           "\"g\",\"y\"\n\"7\",\"Oak\",1.5\n\"3\",\"Elm\",-2\n",
           "\"g\" \"y\"\n\"1\" \"Oak\" 1,5\n\"2\" \"Elm\" -2\n",
           "g y\n1 Oak 1.5\n4 Elm -2\n",
           "     g    y \r\n0  Oak  1.5 \r\n1  Elm -2.0 \r\n",
           "The y of each g in 2020\n\ng y\nOak 1.5\nElm -2\n",
           "# g y\n2 1.5e+00\n1 -2.0e+00\n",
           "# g,y\n2,1.5\n1,-2\n",
       }) {
    SCOPED_TRACE(table);
    Data data = from_csv(with_groups, table, {table[1] == 'g' ? "g=factor(g)" : "g=g"}).values;
    EXPECT_EQ(data["y"].values, (Numbers{1.5, -2}));
    EXPECT_EQ(data["g"].values, (Numbers{2, 1}));
  }
  EXPECT_EQ(from_csv(one_vector, "\"y\"\n\"1\" 4\n\"2\" 5\n").values["y"].values, (Numbers{4, 5}));
}

TEST_F(DataFiles, DoesNotTakeAStrayFieldForARowName) {
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "g y\nOld Ash 1\nOld Elm 2\n"), {"line 2", "3 fields"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "z,y\n1,5,2\n2,5,3\n"), {"line 2", "3 fields"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "z y\n1 5 2\n6 3\n"), {"line 3", "row name"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y\n1 200\n2 300\n"), {"line 2", "1 200"}));
}

TEST_F(DataFiles, FindsTheHeaderBelowTitlesThatNameVariables) {
  for (const std::string title : {"Y", "y,,", "g and y", "Results: g, y, z, w", "y,2020"})
    EXPECT_EQ(from_csv(one_vector, title + "\ng,y,z\na,4,0\nb,5,0\n").values["y"].values, (Numbers{4, 5}))
        << title;
  EXPECT_EQ(from_csv(one_vector, "Y,flag\n4,y\n5,n\n").values["y"].values, (Numbers{4, 5}));
}

TEST_F(DataFiles, TakesAnotherLetterCaseWhereOnlyOneVariableFits) {
  EXPECT_EQ(from_csv(with_groups, "G,Y\nb,4\na,5\n").values["y"].values, (Numbers{4, 5}));
  EXPECT_TRUE(mentions(notes, {"y is the column \"Y\""}));
  EXPECT_EQ(from_csv(one_vector, "Rain\n4\n", {"y=rain"}).values["y"].values, Numbers{4});
  EXPECT_EQ(from_csv(one_vector, "Y,y\n4,5\n").values["y"].values, Numbers{5});
  EXPECT_EQ(from_csv(one_vector, "n,y\n9,4\n9,5\n").values["N"].values, Numbers{2});
  EXPECT_TRUE(mentions(csv_refusal("data { vector[1] ab; }", "Ab,AB\n4,5\n"), {"no column", "\"AB\""}));
  EXPECT_TRUE(mentions(csv_refusal("data { vector[1] ab, AB; }", "Ab\n4\n"), {"no column"}));
  EXPECT_TRUE(mentions(csv_refusal(design, "X,z\n4,5\n"), {"no column"}));
  const auto upper = file("upper.csv", "g,Y\n1,4\n");
  EXPECT_EQ(load(with_groups, {{upper, file("d.csv", "y\n5\n")}}).values["y"].values, Numbers{5});
  EXPECT_EQ(load(with_groups, {{upper, file("d.json", R"({"y": [6]})")}}).values["y"].values, Numbers{6});
}

TEST_F(DataFiles, CodesBandsFromTheLowestToTheHighest) {
  for (const Texts& bands : std::vector<Texts>{
           {"<5", "5-17", "18-29", "30 – 99", "100+", "Unknown"},
           {"Under 18", "18 to 64", "65 and over"},
           {"(-Inf,-5]", "(-5,0]", "(0,100]", "(100,1e+03]", "(1e+03, Inf]"},
           {"$500-$9,999", "$10,000-$19,999", "$20k-$100k", "over $100k"},
           {"1.0-2.0", "3-9", "10-20"},
           {"1st", "2nd", "10th"},
       }) {
    std::string csv = "g\n";
    for (auto band = bands.rbegin(); band != bands.rend(); ++band) csv += '"' + *band + "\"\n";
    EXPECT_EQ(from_csv(grouped, csv).labels["a"], Labels{bands});
  }
  for (const char* other :
       {"1,200", "12 kg", "$5", "12%", "2020-01", "2020-01-05", "1/2", "1e999", "5-", "(5)"})
    EXPECT_FALSE(is_band(other)) << other;
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "y\n4\n3-5\n"), {"y[2]", "3-5"}));
  EXPECT_TRUE(mentions(csv_refusal(grouped, "g\n4\n3-5\n"), {"g[2]", "3-5", "factor("}));
}

TEST_F(DataFiles, NeedsTheOrderOfAnOrdinalOutcome) {
  const auto program = [](const std::string& statement) {
    return "data { int N, K; array[N] int<upper=K> y, g; } parameters { ordered[K - 1] c; } model { " +
           statement + " }";
  };
  const std::string csv = "y,g\nlow,1\nhigh,2\nmedium,3\n";
  for (const char* statement : {"for (n in 1:N) y[g[n]] /* each */ ~ ordered_probit(0, c);",
                                "target += ordered_logistic_lpmf(y | rep_vector(0, N), c);"}) {
    EXPECT_TRUE(mentions(csv_refusal(program(statement), csv), {"no order", "y=ordered(y:"}));
    Data data = from_csv(program(statement), csv, {"y=ordered(y: none | low | medium | high)"}).values;
    EXPECT_EQ(data["y"].values, (Numbers{2, 4, 3}));
    EXPECT_EQ(data["K"].values, Numbers{4});
    EXPECT_EQ(from_csv(program(statement), "y,g\n10+,1\n5-9,2\n").values["y"].values, (Numbers{2, 1}));
  }
  const std::string other = program("g[y[1]] ~ ordered_probit(0, c); // y ~ ordered_probit(0, c);\n");
  EXPECT_EQ(from_csv(other, csv).values["y"].values, (Numbers{2, 1, 3}));
  EXPECT_TRUE(mentions(csv_refusal(other, csv, {"y=ordered(y:low|high)"}), {"\"medium\"", "ordered()"}));
  EXPECT_EQ(from_csv(design, csv, {"x=ordered(y:low|medium|high)"}).labels["b"],
            (Labels{{"y=medium", "y=high"}}));
}

TEST_F(DataFiles, ReadsTheMinusSign) {
  EXPECT_EQ(from_csv(one_vector, "z;y\na;\u22120,5\n").values["y"].values, Numbers{-0.5});
}

TEST_F(DataFiles, RefusesIdentifiersAsCodes) {
  std::string csv = "g\n";
  for (int school = 0; school < 160; ++school) csv += fmt::format("{0}\n{0}\n", 1224 + 50 * school);
  EXPECT_TRUE(
      mentions(csv_refusal(grouped, csv), {"160 distinct", "1224 to 9174", "g=factor(g)", "--set J=9174"}));
  EXPECT_EQ(from_csv(grouped, csv, {"g=factor(g)"}).values["J"].values, Numbers{160});
  EXPECT_EQ(from_csv(grouped, csv, {}, {"J=9174"}).values["J"].values, Numbers{9174});
  EXPECT_EQ(from_csv(grouped, "g\n1\n4\n").values["J"].values, Numbers{4});
  EXPECT_TRUE(mentions(csv_refusal(grouped, "g\n1\n5\n"), {"unused"}));
  const std::string teams =
      "data { int N, T; array[N] int<upper=T> home, away; } parameters { vector[T] a; }";
  EXPECT_EQ(from_csv(teams, "home,away\n6,1\n6,2\n").values["T"].values, Numbers{6});
}

TEST_F(DataFiles, CountsTheFittedGroupsAsUsedByNewRows) {
  const LabelledData old = from_csv(grouped, "g\n1\n2\n3\n4\n");
  const FittedData fitted{old};
  const auto with_new = [&](const char* csv) {
    return load(grouped, {.files = {file("new.csv", csv)}, .fitted = &fitted}).values;
  };
  EXPECT_FALSE(with_new("g\n4\n").contains("J"));
  EXPECT_EQ(with_new("g\n5\n")["J"].values, Numbers{5});
  EXPECT_TRUE(mentions(refusal([&] { with_new("g\n500\n"); }), {"unused"}));
}

TEST_F(DataFiles, RefusesWhatCouldBeReadInTwoWays) {
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "lot,y\nA,1\n# 12,2\n"), {"line 3", "comment"}));
  EXPECT_EQ(from_csv(one_vector, "lot,y\nA,1\n# wet, cold\nB,2\n").values["N"].values, Numbers{2});
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "z;y\na;950\nb;1.200\n"), {"line 3", "1.200", "thousands"}));
  EXPECT_TRUE(mentions(csv_refusal(one_vector, "z\ty\na\t950\nb\t1,200\n"), {"line 3", "thousands"}));
  EXPECT_EQ(from_csv(one_vector, "z;y\na;1.200\nb;0.125\n").values["y"].values, (Numbers{1.2, 0.125}));
}

TEST_F(DataFiles, ReadsJsonAsJsonliteWritesIt) {
  const auto from_json = [&](const char* json) { return load(one_vector, {{file("d.json", json)}}).values; };
  EXPECT_EQ(from_json(R"({"N": 2, "y": [true, false]})")["y"].values, (Numbers{1, 0}));
  Data single = from_json(R"({"N": [1], "y": 2.5})");
  EXPECT_EQ(single["N"].dims, Sizes{});
  EXPECT_EQ(single["y"].dims, Sizes{1});
  EXPECT_EQ(load(one_vector, {.values = {"y=2.5"}}).values["N"].values, Numbers{1});
  EXPECT_TRUE(mentions(from_json(R"({"N": 2, "y": {"0": 1, "1": 0}})")["y"].fault, {"object", "\"0\""}));
  EXPECT_FALSE(from_json(R"({"N": 0, "y.old": [1]})").contains("y"));
}

}  // namespace
}  // namespace warpfrog
