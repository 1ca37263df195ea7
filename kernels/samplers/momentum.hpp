// Standard normal vectors, a pack at a time.
#pragma once

#include "kernels/random/philox.hpp"
#include "kernels/samplers/workspace.hpp"

namespace warpfrog {

// Turns two uniform numbers into two normal ones (Box and Muller). A quarter of the angle lies within pi/4 of
// zero, where the sine's series is exact after eight terms.
template <class Pack>
WF_INLINE void box_muller(Pack& first, Pack& second) {
  const Pack radius = math::sqrt(-2.0 * math::log(first));
  const Pack angle = (math::pi / 2) * (second - 0.5);
  const Pack square = angle * angle;
  Pack series = 1.0 - square * (1.0 / (14 * 15));
  series = 1.0 - square * (1.0 / (12 * 13)) * series;
  series = 1.0 - square * (1.0 / (10 * 11)) * series;
  series = 1.0 - square * (1.0 / (8 * 9)) * series;
  series = 1.0 - square * (1.0 / (6 * 7)) * series;
  series = 1.0 - square * (1.0 / (4 * 5)) * series;
  const Pack sine = angle * (1.0 - square * (1.0 / (2 * 3)) * series);
  const Pack half_sine = 2.0 * sine * math::sqrt(1.0 - sine * sine);
  const Pack half_cosine = 1.0 - 2.0 * sine * sine;
  first = radius * (1.0 - 2.0 * half_sine * half_sine);
  second = radius * (2.0 * half_sine * half_cosine);
}

template <class Team, class Work>
WF_INLINE void draw_normals(const Team& team, const Work& work, int vector, RandomStream& random) {
  using Pack = typename Work::Pack;
  constexpr int width = pack_width<Pack>;
  const auto normals = work[vector];
  const int packs = work.packs();
  const int pairs = (packs + 1) / 2;

  const u64 counter = random.reserve(u64{width} * pairs);
  // A thread writes both halves of a pair, and the second usually belongs to another thread. Hence the
  // barriers.
  team.sync();
  for_each(team, pairs, [&](int pair) {
    double low[width], high[width];
    for (int lane = 0; lane < width; ++lane) {
      const bool is_used = width == 1 || pair * width + lane < work.dimension;
      const RandomBits bits = is_used ? random.bits_at(counter + pair * width + lane) : RandomBits{};
      low[lane] = to_unit_interval(bits.low);
      high[lane] = to_unit_interval(bits.high);
    }
    Pack first = load_pack<Pack>(low, 0), second = load_pack<Pack>(high, 0);
    box_muller(first, second);
    normals[pair] = first;
    if (pairs + pair < packs) normals[pairs + pair] = second;
  });
  team.sync();
  for (int i = work.dimension; i < packs * width; ++i) work.number(vector, i) = 0;
}

}  // namespace warpfrog
