// Uniform numbers for a double or for a vector of lanes, with the same bits in either.
#pragma once

#include "kernels/math/elementary.hpp"
#include "kernels/random/philox.hpp"

namespace warpfrog {

template <class T>
struct UniformPair {
  T first;
  T second;
};

// Returns the two uniform numbers at the counter `epoch * 2^32 + index` of a RandomStream. `epoch` and
// `stream` are whole numbers below 2^53.
WF_INLINE UniformPair<double> uniforms_at(double epoch, u32 index, double stream, u32 seed, u32 purpose) {
  const u64 counter = static_cast<u64>(static_cast<i64>(epoch)) << 32 | index;
  const RandomBits bits = philox(counter, static_cast<i64>(stream), seed, purpose);
  return {to_unit_interval(bits.low), to_unit_interval(bits.high)};
}

// The first uniform number of the RandomStream with this seed, stream and purpose.
WF_INLINE double first_uniform(double seed, double stream, double purpose) {
  return uniforms_at(0, 0, stream, static_cast<u32>(static_cast<i64>(seed)),
                     static_cast<u32>(static_cast<i64>(purpose)))
      .first;
}

#ifdef WF_LANES
namespace math::lanes {

// The 64-bit products of the low halves, which GCC would otherwise build from three multiplications.
WF_INLINE Bits multiply_words(Bits a, u64 b) {
  using Words = int __attribute__((vector_size(8 * WF_LANES)));
#ifdef WF_AVX512_BUILTINS
  using Longs = i64 __attribute__((vector_size(64)));
  return (Bits)__builtin_ia32_pmuludq512_mask((Words)a, (Words)(Bits{} + b), Longs{}, 0xff);
#elif defined(WF_AVX2_BUILTINS)
  return (Bits)__builtin_ia32_pmuludq256((Words)a, (Words)(Bits{} + b));
#else
  return (a & 0xFFFFFFFFU) * b;
#endif
}

WF_INLINE Bits to_whole(Lanes x) { return __builtin_convertvector(x, Bits); }

WF_INLINE Lanes to_unit_interval(Bits low, Bits high) {
  return from_bits(((low & 0xFFFFFFFFU) | high << 32) >> 12 | to_bits(splat<Lanes>(1))) - (1 - 0x1p-53);
}

// Each lane holds one word in its low half. The high half is rubbish, which the multiplication ignores.
WF_INLINE UniformPair<Lanes> philox_uniforms(Bits a, Bits b, Bits stream, Bits key_low, Bits key_high) {
  Bits c = stream, d = stream >> 32;
  philox_rounds(a, b, c, d, key_low, key_high,
                [](Bits word, u64 factor) { return multiply_words(word, factor); });
  return {to_unit_interval(a, b), to_unit_interval(c, d)};
}

}  // namespace math::lanes

WF_INLINE UniformPair<math::Lanes> uniforms_at(math::Lanes epoch, u32 index, math::Lanes stream, u32 seed,
                                               u32 purpose) {
  using namespace math::lanes;
  return philox_uniforms(Bits{} + index, to_whole(epoch), to_whole(stream), Bits{} + seed, Bits{} + purpose);
}

WF_INLINE math::Lanes first_uniform(math::Lanes seed, math::Lanes stream, math::Lanes purpose) {
  using namespace math::lanes;
  return philox_uniforms(Bits{}, Bits{}, to_whole(stream), to_whole(seed), to_whole(purpose)).first;
}
#endif

}  // namespace warpfrog
