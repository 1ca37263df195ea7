#include "kernels/random/philox.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

namespace warpfrog {
namespace {

// The known answer that the generator's authors publish, for the digits of pi.
TEST(Philox, GivesThePublishedBits) {
  const RandomBits bits = philox(0x85a308d3243f6a88, 0x0370734413198a2e, 0xa4093822, 0x299f31d0);
  EXPECT_EQ(bits.low, 0x94fdccebd16cfe09);
  EXPECT_EQ(bits.high, 0x24126ea15001e420);
}

TEST(Philox, UniformsExcludeBothEnds) {
  EXPECT_GT(to_unit_interval(0), 0);
  EXPECT_LT(to_unit_interval(~u64{0}), 1);
}

TEST(RandomStream, EveryPartOfItsKeyCounts) {
  std::set<double> firsts;
  for (RandomStream random :
       {RandomStream(0, 0, 0), RandomStream(1, 0, 0), RandomStream(0, 1, 0), RandomStream(0, u64{1} << 32, 0),
        RandomStream(0, 0, 1), RandomStream(0, 0, 0, 1)}) {
    firsts.insert(random.uniform());
  }
  EXPECT_EQ(firsts.size(), 6);
}

TEST(RandomStream, ReservedPairsAreIndependentNormals) {
  constexpr int count = 40000;
  RandomStream random(5, 6, 7);
  const u64 first = random.reserve(count);
  EXPECT_EQ(random.counter(), first + count);
  double products = 0;
  double squares = 0;
  for (int i = 0; i < count; ++i) {
    const NormalPair pair = random.normal_pair_at(first + i);
    products += pair.first * pair.second;
    squares += pair.second * pair.second - 1;
  }
  EXPECT_LT(std::abs(products), 4 * std::sqrt(count));
  EXPECT_LT(std::abs(squares), 4 * std::sqrt(2 * count));
}

}  // namespace
}  // namespace warpfrog
