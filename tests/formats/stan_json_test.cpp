#include "host/formats/data/stan_json.hpp"

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "tests/formats/scratch.hpp"

namespace warpfrog {
namespace {

Data from_json(const std::string& json) {
  TextFile text("d.json", json);
  return read_stan_json(text);
}

std::string json_refusal(const std::string& json) {
  return refusal([&] { from_json(json); });
}

TEST(StanJson, ReadsScalarsAndArraysWithTheLastIndexFastest) {
  Data data = from_json(R"({"N": 2, "m": [[1, 2, 3], [4, 5, 6.5e0]], "none": [], "rows": [[], []]})");
  EXPECT_EQ(data["N"].dims, Sizes{});
  EXPECT_EQ(data["N"].values, Numbers{2});
  EXPECT_EQ(data["m"].dims, (Sizes{2, 3}));
  EXPECT_EQ(data["m"].values, (Numbers{1, 2, 3, 4, 5, 6.5}));
  EXPECT_EQ(data["none"].dims, Sizes{0});
  EXPECT_EQ(data["rows"].dims, (Sizes{2, 0}));
  EXPECT_EQ(data["m"].source, "d.json");
}

TEST(StanJson, ReadsNonFiniteNumbersBareOrQuoted) {
  Data data =
      from_json(R"({"up": [Inf, Infinity, "Inf", "+inf", "Infinity"], "down": [-Inf, -Infinity, "-inf"],
                            "nan": [NaN, "NaN", "nan"]})");
  EXPECT_EQ(data["up"].values, Numbers(5, INFINITY));
  EXPECT_EQ(data["down"].values, Numbers(3, -INFINITY));
  ASSERT_EQ(data["nan"].fault, "");
  for (const double value : data["nan"].values) EXPECT_TRUE(std::isnan(value));
}

TEST(StanJson, NamesTheMembersOfTuples) {
  Data data =
      from_json(R"({"t": [{"1": 1, "2": [2, 3]}, {"1": 4, "2": [5, 6]}], "u": {"1": {"1": 7, "2": 8}}})");
  EXPECT_EQ(data["t.1"].values, (Numbers{1, 4}));
  EXPECT_EQ(data["t.2"].dims, (Sizes{2, 2}));
  EXPECT_EQ(data["t.2"].values, (Numbers{2, 3, 5, 6}));
  EXPECT_EQ(data["u.1.2"].values, Numbers{8});
  EXPECT_FALSE(data.contains("t"));
}

TEST(StanJson, KeepsFaultsForTheProgramToJudge) {
  Data data = from_json(R"({"ragged": [[1, 2], [3]], "deep": [1, [2]], "shallow": [[1], 2], "hole": [1, null],
    "text": [[1, "2"]], "partial": [{"1": 1, "2": 2}, {"1": 3}], "record": {"a": 1}, "good": 1})");
  EXPECT_TRUE(mentions(data["ragged"].fault, {"ragged[2]", "length 1"}));
  EXPECT_TRUE(mentions(data["deep"].fault, {"deep[2]", "is an array"}));
  EXPECT_TRUE(mentions(data["shallow"].fault, {"shallow[2]", "not an array"}));
  EXPECT_TRUE(mentions(data["hole"].fault, {"hole[2]", "null"}));
  EXPECT_TRUE(mentions(data["text"].fault, {"text[1,2]", "line 2", "\"2\""}));
  EXPECT_TRUE(mentions(data["partial.2"].fault, {"only some"}));
  EXPECT_TRUE(mentions(data["record"].fault, {"\"a\""}));
  EXPECT_EQ(data["good"].fault, "");
}

TEST(StanJson, RefusesBrokenFilesWithTheirLine) {
  EXPECT_TRUE(mentions(json_refusal("{\"a\": 1,\n\"b\": [1 2]}"), {"d.json, line 2", "comma"}));
  EXPECT_TRUE(mentions(json_refusal("{\"a\": 1,\r\n\r\n\"a\": 2}"), {"line 3", "\"a\" is given twice"}));
  EXPECT_TRUE(mentions(json_refusal("{\"a\": [1, 2"), {"end of the file"}));
  EXPECT_TRUE(mentions(json_refusal("[1]"), {"one object"}));
  EXPECT_TRUE(mentions(json_refusal("{\"a\":" + std::string(100000, '[')), {"nested"}));
}

TEST(StanJson, RefusesTwoSpellingsOfOneName) {
  EXPECT_TRUE(mentions(json_refusal(R"({"x": {"1": [1]}, "x.1": 2})"), {"\"x.1\" is given twice"}));
  EXPECT_TRUE(mentions(json_refusal(R"({"x.1": 2, "x": {"1": [1]}})"), {"\"x.1\" is given twice"}));
  TextFile list("d.json", R"([{"x": 1}, {"": 2}])");
  EXPECT_TRUE(mentions(refusal([&] { read_stan_json_or_list(list); }), {"empty name"}));
}

using StanJsonFile = WithFiles;

TEST_F(StanJsonFile, RoundsCorrectlyAcrossBlocksAfterAByteOrderMark) {
  std::mt19937_64 random(1);
  Numbers numbers = {5e-324, 2.2250738585072011e-308, 1.7976931348623157e308};
  while (numbers.size() < 20000)
    numbers.push_back(std::ldexp(std::normal_distribution()(random), static_cast<int>(random() % 400) - 200));
  std::string json = "\xEF\xBB\xBF{\"x\": [";
  for (const double number : numbers) json += fmt::format("{:.17g},", number);
  json.back() = ']';
  TextFile text(file("d.json", json + "}"));
  EXPECT_EQ(read_stan_json(text)["x"].values, numbers);
}

TEST_F(StanJsonFile, RefusesUtf16AndAbsentFiles) {
  const auto path = file("d.json", std::string("\xFF\xFE{\0}\0", 6));
  EXPECT_TRUE(mentions(refusal([&] { return TextFile(path); }), {"not UTF-8"}));
  EXPECT_TRUE(
      mentions(refusal([&] { return TextFile(path.parent_path() / "absent"); }), {"cannot read", "absent"}));
}

}  // namespace
}  // namespace warpfrog
