// Maps a vector in place between whitened coordinates and the model's. The metric is read in units of `Pack`.
// If Pack is a double and the vector holds SIMD lanes, each lane is a separate chain. Each thread of a team
// touches only its own elements.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/workspace.hpp"

namespace warpfrog {

// Applies `Count` directions from `first` on. They share each pass over the vector, and their sums overlap.
// With `MayOverrun`, directions past the metric's rank have no effect.
template <int Count, bool MayOverrun, class Pack, class Team, class Vector>
WF_INLINE void stretch_directions(const Team& team, const MetricView& metric, int first, bool inverse,
                                  Vector vector) {
  using Element = decltype(Pack{} * load_at(vector, 0));
  const int packs = pack_count<Pack>(metric.dimension);
  const double* directions = metric.direction(first);
  const i64 stride = metric.stride();
  const auto exists = [&](int k) { return !MayOverrun || first + k < metric.rank; };
  const auto entry = [&](int k, int i) {
    return load_pack<Pack>(directions + (exists(k) ? k : 0) * stride, i);
  };
  Element along[Count] = {};
  for_each(team, packs, [&](int i) {
    const Element element = vector[i];
    WF_UNROLL
    for (int k = 0; k < Count; ++k) along[k] += entry(k, i) * element;
  });
  if constexpr (pack_width<Pack> == 1) sum_each(team, along);
  WF_UNROLL
  for (int k = 0; k < Count; ++k) {
    const double stretch = exists(k) ? metric.stretches()[first + k] : 1;
    const double growth = (inverse ? 1 / stretch : stretch) - 1;
    if constexpr (pack_width<Pack> == 1) {
      along[k] = growth * along[k];
    } else {
      along[k] = math::splat<Element>(growth * total(team, along[k]));
    }
  }
  for_each(team, packs, [&](int i) {
    Element sum = vector[i];
    WF_UNROLL
    for (int k = 0; k < Count; ++k) sum += entry(k, i) * along[k];
    vector[i] = sum;
  });
}

#ifdef WF_LANES
// A CPU compiles this once for all its uses.
template <class Pack, class Team, class Vector>
__attribute__((noinline)) void stretch(const Team& team, MetricView metric, bool inverse, Vector vector) {
  int k = 0;
  for (; k + 8 <= metric.rank; k += 8) stretch_directions<8, false, Pack>(team, metric, k, inverse, vector);
  for (; k + 3 <= metric.rank; k += 3) stretch_directions<3, false, Pack>(team, metric, k, inverse, vector);
  for (; k < metric.rank; ++k) stretch_directions<1, false, Pack>(team, metric, k, inverse, vector);
}
#else
// A GPU inlines one small version. Behind a call, its pointers would lose their address spaces.
template <class Pack, class Team, class Vector>
WF_INLINE void stretch(const Team& team, MetricView metric, bool inverse, Vector vector) {
  WF_NO_UNROLL
  for (int k = 0; k < metric.rank; k += 4)
    stretch_directions<4, true, Pack>(team, metric, k, inverse, vector);
}
#endif

template <class Pack, class Team, class Vector>
WF_INLINE void colour_position(const Team& team, MetricView metric, Vector position) {
  stretch<Pack>(team, metric, false, position);
  for_each_batch(team, pack_count<Pack>(metric.dimension), [&](auto i) {
    const auto centre = load_pack<Pack>(metric.centre(), i), scale = load_pack<Pack>(metric.scale(), i);
    store_at(position, i, centre + scale * load_at(position, i));
  });
}

template <class Pack, class Team, class Vector>
WF_INLINE void whiten_position(const Team& team, MetricView metric, Vector position) {
  for_each(team, pack_count<Pack>(metric.dimension), [&](int i) {
    position[i] = (position[i] - load_pack<Pack>(metric.centre(), i)) / load_pack<Pack>(metric.scale(), i);
  });
  stretch<Pack>(team, metric, true, position);
}

template <class Pack, class Team, class Vector>
WF_INLINE void whiten_gradient(const Team& team, MetricView metric, Vector gradient) {
  for_each_batch(team, pack_count<Pack>(metric.dimension), [&](auto i) {
    store_at(gradient, i, load_at(gradient, i) * load_pack<Pack>(metric.scale(), i));
  });
  stretch<Pack>(team, metric, false, gradient);
}

template <class Pack, class Team, class Vector>
WF_INLINE void colour_gradient(const Team& team, MetricView metric, Vector gradient) {
  stretch<Pack>(team, metric, true, gradient);
  for_each(team, pack_count<Pack>(metric.dimension),
           [&](int i) { gradient[i] /= load_pack<Pack>(metric.scale(), i); });
}

}  // namespace warpfrog
