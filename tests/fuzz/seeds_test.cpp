#include <gtest/gtest.h>

#include "host/support/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace warpfrog::fuzz {
namespace {

// A seed that is refused starts the fuzzer far from the code behind the parser.
TEST(Fuzz, EverySeedIsAccepted) {
  for (const Target& target : targets) {
    int seeds = 0;
    for (const auto& seed : std::filesystem::directory_iterator("fuzz-seeds/" + std::string(target.name))) {
      const std::string bytes = read_bytes(seed);
      ASSERT_FALSE(bytes.empty()) << seed;
      EXPECT_NO_THROW(target.run(bytes)) << seed;
      ++seeds;
    }
    EXPECT_GT(seeds, 0) << target.name;
  }
}

}  // namespace
}  // namespace warpfrog::fuzz
