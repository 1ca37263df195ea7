#include "host/formats/data/r_dump.hpp"

#include <cmath>

#include "tests/formats/scratch.hpp"

namespace warpfrog {
namespace {

Data from_r(const std::string& code) {
  TextFile text("d.R", code);
  return read_r_dump(text);
}

TEST(RDump, ReadsWhatRWrites) {
  Data data = from_r(R"(# a comment
N <-
3L
"y" <- c(1.5, -2e-3,
  -Inf); `down` = 3:1
none <- integer(0)
named <- c(a = 1, "b c" = TRUE)
f <- structure(c(2L, 1L), levels = c("a", "b"), class = "factor"))");
  EXPECT_EQ(data["N"].dims, Sizes{});
  EXPECT_EQ(data["N"].values, Numbers{3});
  EXPECT_EQ(data["y"].values, (Numbers{1.5, -2e-3, -INFINITY}));
  EXPECT_EQ(data["down"].values, (Numbers{3, 2, 1}));
  EXPECT_EQ(data["none"].dims, Sizes{0});
  EXPECT_EQ(data["named"].values, (Numbers{1, 1}));
  EXPECT_EQ(data["f"].values, (Numbers{2, 1}));
}

TEST(RDump, TurnsArraysSoThatTheLastIndexIsFastest) {
  Data data = from_r(R"(m <- structure(1:6, dim = 2:3, dimnames = list(NULL, c("a", "b", "c")))
a <- structure(1:12, .Dim = c(2L, 3L, 2L)))");
  EXPECT_EQ(data["m"].dims, (Sizes{2, 3}));
  EXPECT_EQ(data["m"].values, (Numbers{1, 3, 5, 2, 4, 6}));
  EXPECT_EQ(data["a"].values, (Numbers{1, 7, 3, 9, 5, 11, 2, 8, 4, 10, 6, 12}));
}

TEST(RDump, KeepsFaultsForTheProgramToJudge) {
  Data data = from_r(
      "m <- structure(c(1, 2, NA, 4), .Dim = c(2, 2))\ns <- \"7\"\n"
      "short <- structure(1:3, .Dim = c(2, 2))\nl <- list(1)");
  EXPECT_TRUE(mentions(data["m"].fault, {"m[1,2]", "NA"}));
  EXPECT_TRUE(mentions(data["s"].fault, {"line 2", "\"7\""}));
  EXPECT_TRUE(mentions(data["short"].fault, {"3 numbers", "4"}));
  EXPECT_TRUE(mentions(data["l"].fault, {"list"}));
}

TEST(RDump, RefusesOtherCodeWithItsLine) {
  const auto refused = [](const std::string& code) { return refusal([&] { from_r(code); }); };
  EXPECT_TRUE(mentions(refused("a <- 1\nb <- 2 * 3"), {"d.R, line 2", "* 3"}));
  EXPECT_TRUE(mentions(refused("a <- c(1, 2"), {"end of the file"}));
  EXPECT_TRUE(mentions(refused("a <- 1\na <- 2"), {"line 2", "twice"}));
  EXPECT_TRUE(mentions(refused("a <- 1:2000000000"), {"at most"}));
  EXPECT_TRUE(mentions(refused("a <- 1:2\nb <- c(1:99999999)"), {"line 2", "in all"}));
}

}  // namespace
}  // namespace warpfrog
