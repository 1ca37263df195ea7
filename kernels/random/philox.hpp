// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011).
#pragma once

#include "kernels/math/scalar.hpp"

namespace warpfrog {

struct RandomBits {
  u64 low;
  u64 high;
};

// `multiply` gives the 64-bit product of a word and a factor.
template <class Word, class Multiply>
WF_INLINE void philox_rounds(Word& a, Word& b, Word& c, Word& d, Word key_low, Word key_high,
                             Multiply multiply) {
  WF_UNROLL
  for (int round = 0; round < 10; ++round) {
    const auto first = multiply(a, 0xD2511F53ULL);
    const auto second = multiply(c, 0xCD9E8D57ULL);
    a = static_cast<Word>(second >> 32) ^ b ^ key_low;
    b = static_cast<Word>(second);
    c = static_cast<Word>(first >> 32) ^ d ^ key_high;
    d = static_cast<Word>(first);
    key_low += 0x9E3779B9U;
    key_high += 0xBB67AE85U;
  }
}

WF_INLINE RandomBits philox(u64 counter_low, u64 counter_high, u32 key_low, u32 key_high) {
  u32 a = static_cast<u32>(counter_low);
  u32 b = static_cast<u32>(counter_low >> 32);
  u32 c = static_cast<u32>(counter_high);
  u32 d = static_cast<u32>(counter_high >> 32);
  philox_rounds(a, b, c, d, key_low, key_high, [](u32 word, u64 factor) { return word * factor; });
  return {a | static_cast<u64>(b) << 32, c | static_cast<u64>(d) << 32};
}

// Returns the centre of one of 2^52 equal parts of (0, 1), so neither it nor its complement is ever 0.
WF_INLINE double to_unit_interval(u64 bits) {
  return (static_cast<double>(static_cast<i64>(bits >> 12)) + 0.5) * 0x1p-52;
}

struct NormalPair {
  double first;
  double second;
};

// Streams that differ in seed, stream or purpose are independent. A copy repeats the original's draws.
class RandomStream {
 public:
  RandomStream() = default;
  WF_INLINE RandomStream(u32 seed, u64 stream, u32 purpose, u64 counter = 0)
      : stream_(stream), counter_(counter), seed_(seed), purpose_(purpose) {}

  WF_INLINE u64 counter() const { return counter_; }

  // Passes over `count` counters and returns the first, for the `_at` functions to use in any order.
  WF_INLINE u64 reserve(u64 count) {
    counter_ += count;
    return counter_ - count;
  }

  WF_INLINE RandomBits bits_at(u64 counter) const { return philox(counter, stream_, seed_, purpose_); }

  // Two independent standard normals, by Box and Muller's transform.
  WF_INLINE NormalPair normal_pair_at(u64 counter) const {
    const RandomBits random = bits_at(counter);
    const double radius = math::sqrt(-2 * math::log(to_unit_interval(random.low)));
    const double angle = 2 * math::pi * (to_unit_interval(random.high) - 0.5);
    return {radius * WF_LIBM(cos)(angle), radius * WF_LIBM(sin)(angle)};
  }

  // Each of these uses one counter.
  WF_INLINE RandomBits bits() { return bits_at(counter_++); }
  WF_INLINE double uniform() { return to_unit_interval(bits().low); }
  WF_INLINE double normal() { return normal_pair_at(counter_++).first; }

 private:
  u64 stream_;
  u64 counter_;
  u32 seed_;
  u32 purpose_;
};

}  // namespace warpfrog
