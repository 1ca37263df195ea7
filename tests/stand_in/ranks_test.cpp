#include "host/backends/ranks/introduction.hpp"
#include "tests/stand_in/stand_in.hpp"

namespace warpfrog {
namespace {

using Ranks = StandIn;

TEST_F(Ranks, ShareACardOnlyIfItsUuidIsTheSame) {
  const auto place_of_rank = [&](const char* visible, const char* card) {
    set("CUDA_VISIBLE_DEVICES", visible);
    set("STAND_IN_FIRST_UUID", card);
    return Introduction::of_this_process({.fit = [] { return Path(); }}, {}).place;
  };
  // The first two are confined to a card each, and the third has another name for the second's.
  const std::vector<RankResources> ranks =
      divide_resources({place_of_rank("0", "0"), place_of_rank("0", "1"), place_of_rank("1", "1")});
  EXPECT_EQ(ranks[0].gpu_takers, 1);
  EXPECT_EQ(ranks[1].gpu_takers, 2);
  EXPECT_EQ(ranks[2].gpu_takers, 2);
}

}  // namespace
}  // namespace warpfrog
