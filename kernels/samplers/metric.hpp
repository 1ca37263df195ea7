// The maps between whitened coordinates and the model's, in place. `Pack` is the element of the metric that
// meets one element of the vector. Where it is a double and the vector holds lanes, each lane is another
// chain. Each thread of a team touches only its own elements.
#pragma once

#include "kernels/samplers/launch.hpp"
#include "kernels/samplers/workspace.hpp"

// Inlined at each of its uses, `stretch` would be a third of a GPU kernel.
#ifdef __CUDACC__
#define WF_OUT_OF_LINE WF_TARGET __noinline__
#else
#define WF_OUT_OF_LINE __attribute__((noinline))
#endif

namespace warpfrog {

// Several directions share each pass over the vector, which also hides the latency of their sums.
template <int Count, class Pack, class Team, class Vector>
WF_INLINE void stretch_directions(const Team& team, const MetricView& metric, int first, bool inverse,
                                  Vector vector) {
  using Element = decltype(Pack{} * vector[0]);
  const int packs = pack_count<Pack>(metric.dimension);
  const double* directions = metric.direction(first);
  const i64 stride = metric.stride();
  Element along[Count] = {};
  for_each(team, packs, [&](int i) {
    WF_UNROLL
    for (int k = 0; k < Count; ++k) along[k] += load_pack<Pack>(directions + k * stride, i) * vector[i];
  });
  WF_UNROLL
  for (int k = 0; k < Count; ++k) {
    const double stretch = metric.stretches()[first + k];
    const double growth = (inverse ? 1 / stretch : stretch) - 1;
    if constexpr (pack_width<Pack> == 1) {
      along[k] = growth * team.sum(along[k]);
    } else {
      along[k] = math::splat<Element>(growth * total(team, along[k]));
    }
  }
  for_each(team, packs, [&](int i) {
    Element sum = vector[i];
    WF_UNROLL
    for (int k = 0; k < Count; ++k) sum += load_pack<Pack>(directions + k * stride, i) * along[k];
    vector[i] = sum;
  });
}

template <class Pack, class Team, class Vector>
WF_OUT_OF_LINE void stretch(const Team& team, MetricView metric, bool inverse, Vector vector) {
  int k = 0;
  for (; k + 8 <= metric.rank; k += 8) stretch_directions<8, Pack>(team, metric, k, inverse, vector);
  for (; k + 3 <= metric.rank; k += 3) stretch_directions<3, Pack>(team, metric, k, inverse, vector);
  for (; k < metric.rank; ++k) stretch_directions<1, Pack>(team, metric, k, inverse, vector);
}

template <class Pack, class Team, class Vector>
WF_INLINE void colour_position(const Team& team, MetricView metric, Vector position) {
  stretch<Pack>(team, metric, false, position);
  for_each(team, pack_count<Pack>(metric.dimension), [&](int i) {
    position[i] = load_pack<Pack>(metric.centre(), i) + load_pack<Pack>(metric.scale(), i) * position[i];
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
  for_each(team, pack_count<Pack>(metric.dimension),
           [&](int i) { gradient[i] *= load_pack<Pack>(metric.scale(), i); });
  stretch<Pack>(team, metric, false, gradient);
}

template <class Pack, class Team, class Vector>
WF_INLINE void colour_gradient(const Team& team, MetricView metric, Vector gradient) {
  stretch<Pack>(team, metric, true, gradient);
  for_each(team, pack_count<Pack>(metric.dimension),
           [&](int i) { gradient[i] /= load_pack<Pack>(metric.scale(), i); });
}

}  // namespace warpfrog
