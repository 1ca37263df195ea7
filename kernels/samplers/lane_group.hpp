// Runs chains on a CPU. The density and the metric see one chain in each lane, and the sampler sees one chain
// at a time with its dimensions across the lanes, so trees of different shapes cost nothing extra.
#pragma once

#include "kernels/integers/lane_sweeper.hpp"
#include "kernels/samplers/chain.hpp"
#include "kernels/samplers/lane_job.hpp"

#if WF_LANES == 8
#define WF_ZIP_LOW 0, 8, 1, 9, 2, 10, 3, 11
#define WF_ZIP_HIGH 4, 12, 5, 13, 6, 14, 7, 15
#elif WF_LANES == 4
#define WF_ZIP_LOW 0, 4, 1, 5
#define WF_ZIP_HIGH 2, 6, 3, 7
#else
#define WF_ZIP_LOW 0, 2
#define WF_ZIP_HIGH 1, 3
#endif

#ifdef __clang__
#define WF_SHUFFLE(a, b, order) __builtin_shufflevector(a, b, order)
#else
#define WF_SHUFFLE(a, b, order) __builtin_shuffle(a, b, decltype(a < b){order})
#endif

namespace warpfrog {

// Transposes by repeated perfect shuffles. Each moves one bit of the row number into the lane number.
WF_INLINE void transpose(math::Lanes (&rows)[WF_LANES]) {
  WF_UNROLL
  for (int done = 1; done < WF_LANES; done *= 2) {
    math::Lanes zipped[WF_LANES];
    WF_UNROLL
    for (int i = 0; i < WF_LANES / 2; ++i) {
      zipped[2 * i] = WF_SHUFFLE(rows[i], rows[i + WF_LANES / 2], WF_ZIP_LOW);
      zipped[2 * i + 1] = WF_SHUFFLE(rows[i], rows[i + WF_LANES / 2], WF_ZIP_HIGH);
    }
    WF_UNROLL
    for (int i = 0; i < WF_LANES; ++i) rows[i] = zipped[i];
  }
}

template <class Sampler, bool HasIntegers, bool HasConstants>
class LaneGroup {
 public:
  explicit LaneGroup(const LaneJob& job) : job_(job), launch_(*job.launch), sweeper_(job) {}

  // A lane whose chain is done takes the next one that no thread has begun.
  void run() {
    for (int lane = 0; lane < WF_LANES; ++lane) start_next_chain(lane);
    while (busy_ != 0 && !launch_.is_stopped()) {
      const Lanes log_density = evaluate();
      if constexpr (HasIntegers) sweeper_.record(chains_, log_density);
      for (unsigned rest = HasIntegers ? busy_ & ~waiting_ : busy_; rest != 0; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        if (!chains_[lane].resume(Solo{}, work(lane), launch_, log_density[lane])) start_next_chain(lane);
      }
    }
  }

 private:
  using Lanes = math::Lanes;

  Workspace<Lanes, Lanes*> work(int lane) const {
    const int dimension = launch_.metric.dimension;
    const i64 size = i64{Chain<Sampler>::vectors(launch_.tuning.max_depth)} * pack_count<Lanes>(dimension);
    return {reinterpret_cast<Lanes*>(job_.workspaces) + lane * size, dimension};
  }

  void start_next_chain(int lane) {
    if (HasIntegers && busy_ >> lane & 1) sweeper_.store(lane, chains_[lane].index());
    const int index = __atomic_fetch_add(job_.next_chain, 1, __ATOMIC_RELAXED);
    if (index < launch_.chains) {
      chains_[lane].start(Solo{}, work(lane), launch_, index);
      if constexpr (HasIntegers) sweeper_.load(lane, index);
      if constexpr (HasConstants) load_constants(lane, index);
      busy_ |= 1U << lane;
    } else {
      busy_ &= ~(1U << lane);
    }
  }

  void load_constants(int lane, int chain) const {
    double* const slots = job_.value + (i64{launch_.metric.dimension} + launch_.integers.count) * WF_LANES;
    const double* const own = launch_.constants.of(chain);
    for (int i = 0; i < launch_.constants.count; ++i) slots[i * WF_LANES + lane] = own[i];
  }

  Lanes evaluate() {
    // Integers and constants stay in the slots after the position, which its padding must not overwrite.
    constexpr bool may_pad = !HasIntegers && !HasConstants;
    // An idle lane copies a busy lane's position, because a stale position could keep a solver busy for long.
    const Lanes* positions[WF_LANES];
    Lanes* gradients[WF_LANES];
    for (int lane = 0; lane < WF_LANES; ++lane) {
      const int source = busy_ >> lane & 1 ? lane : __builtin_ctz(busy_);
      positions[lane] = &work(source)[chains_[source].position()][0];
      gradients[lane] = &work(lane)[chains_[source].gradient()][0];
    }
    const int dimension = launch_.metric.dimension;
    const int packs = pack_count<Lanes>(dimension);
    auto* value = reinterpret_cast<Lanes*>(job_.value);
    auto* adjoint = reinterpret_cast<Lanes*>(job_.adjoint);

    for (int i = 0; i < packs; ++i) {
      Lanes block[WF_LANES];
      WF_UNROLL
      for (int lane = 0; lane < WF_LANES; ++lane) block[lane] = positions[lane][i];
      transpose(block);
      WF_UNROLL
      for (int row = 0; row < WF_LANES; ++row) {
        if (may_pad || i * WF_LANES + row < dimension) value[i * WF_LANES + row] = block[row];
      }
    }
    colour_position<double>(Solo{}, launch_.metric, value);
    if constexpr (HasIntegers) waiting_ = sweeper_.sweep_if_due(chains_, busy_);

    Lanes log_density;
    job_.log_density(job_.tables, job_.value, job_.adjoint, reinterpret_cast<double*>(&log_density));
    if (!Sampler::uses_gradient) return log_density;

    whiten_gradient<double>(Solo{}, launch_.metric, adjoint);
    for (int i = dimension; i < packs * WF_LANES; ++i) adjoint[i] = Lanes{};
    for (int i = 0; i < packs; ++i) {
      Lanes block[WF_LANES];
      WF_UNROLL
      for (int row = 0; row < WF_LANES; ++row) block[row] = adjoint[i * WF_LANES + row];
      transpose(block);
      WF_UNROLL
      for (int lane = 0; lane < WF_LANES; ++lane) gradients[lane][i] = block[lane];
    }
    return log_density;
  }

  const LaneJob job_;
  const Launch launch_;
  Chain<Sampler> chains_[WF_LANES];
  LaneSweeper sweeper_;
  unsigned busy_ = 0;
  unsigned waiting_ = 0;
};

}  // namespace warpfrog
