// The sampler and the density in one kernel.
#pragma once

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/teams.hpp"
#include "kernels/integers/rows.hpp"
#include "kernels/integers/sweep.hpp"
#include "kernels/samplers/chain.hpp"

namespace warpfrog::gpu {

// A regime says how a block shares out its chains. Here a block is one warp, which runs 32 chains.
struct ThreadPerChain {
  static constexpr int threads = warp_size;
  static constexpr int chains = warp_size;

  Thread thread;

  WF_INLINE int chain() const { return thread.index(); }
  WF_INLINE Solo team() const { return {}; }
  WF_INLINE Interleaved view(double* block_memory) const { return {block_memory + chain()}; }

  // The vote also brings the warp back together, so that its chains take the next gradient in step.
  WF_INLINE bool any_chain(bool holds) const { return thread.any_in_warp(holds); }
};

template <int Threads>
struct TeamPerChain {
  static constexpr int threads = Threads;
  static constexpr int chains = 1;

  Thread thread;

  WF_INLINE int chain() const { return 0; }
  WF_INLINE BlockTeam<Threads> team() const { return {thread}; }
  WF_INLINE double* view(double* block_memory) const { return block_memory; }
  WF_INLINE bool any_chain(bool holds) const { return holds; }
};

// Shared memory holds the team's scratch and each chain's State, then the model's slots if `ModelIsShared`,
// then the sampler's vectors if they are shared too.
template <class Regime, bool ModelIsShared, class State>
struct BlockMemory {
  static_assert(alignof(State) == alignof(double));

  State* states;
  double* value;
  double* adjoint;
  double* sampler;
  double* parked_sampler;

  WF_INLINE BlockMemory(Thread thread, const ChainArguments& arguments) {
    constexpr i64 chains = Regime::chains;
    const i64 model_size = chains * arguments.value_slots + chains * arguments.adjoint_slots;
    states = reinterpret_cast<State*>(thread.shared_memory() + team_scratch_size);
    value = ModelIsShared ? reinterpret_cast<double*>(states + chains)
                          : arguments.model_memory + thread.block() * model_size;
    adjoint = value + chains * arguments.value_slots;
    parked_sampler = arguments.sampler_memory + thread.block() * chains * arguments.sampler_slots;
    sampler = ModelIsShared && arguments.sampler_is_shared ? value + model_size : parked_sampler;
  }
};

template <class Team, class From, class To>
WF_INLINE void copy_numbers(const Team& team, int count, From from, To to) {
  for_each(team, count, [&](int i) { to[i] = from[i]; });
}

template <class Team, class Memory>
WF_INLINE void move_sampler(const Team& team, const ChainArguments& arguments, Memory from, Memory to) {
  if (!arguments.sampler_is_shared) return;
  team.sync();
  copy_numbers(team, arguments.sampler_slots, from, to);
  team.sync();
}

// A chain's state rests in shared memory, which leaves its fifty registers to the density. To change it, each
// thread works on a copy.
template <class Team, class State, class Change>
WF_INLINE void update(const Team& team, State& resting, State copy, Change change) {
  change(copy);
  team.sync();
  if (team.rank() == 0) resting = copy;
  team.sync();
}

template <class Model, class Team, class Memory>
WF_INLINE double density_or_phase(const Team& team, const ChainArguments& arguments, Memory value,
                                  Memory adjoint) {
  if constexpr (Model::phases > 1) {
    return Model::call(team, arguments.tables, value, adjoint, arguments.phase);
  } else {
    return Model::call(team, arguments.tables, value, adjoint);
  }
}

// Sampling and plain evaluation share the one call of the density, so that it is compiled once.
template <class Regime, bool ModelIsShared, class Sampler, class Model>
WF_INLINE void run_chains(Thread thread, const ChainArguments& arguments) {
  const Regime regime{thread};
  const auto team = regime.team();
  const Launch& launch = arguments.launch;
  const int dimension = launch.metric.dimension;
  const int resident = thread.block() * Regime::chains + regime.chain();
  const int index = arguments.first_chain + resident;
  const i64 row = i64{index} * dimension;

  const BlockMemory<Regime, ModelIsShared, Chain<Sampler>> memory(thread, arguments);
  const auto value = regime.view(memory.value);
  const auto adjoint = regime.view(memory.adjoint);
  const Workspace<double, decltype(regime.view(nullptr))> work{regime.view(memory.sampler), dimension};
  auto* const parked = static_cast<Chain<Sampler>*>(arguments.parked_chains);

  const bool is_active = resident < arguments.chains && (arguments.is_first || arguments.running[resident]);
  const bool is_sampling = arguments.log_densities == nullptr;
  Chain<Sampler>& chain = memory.states[regime.chain()];
  const auto integer = [&](int i) -> double& { return value[dimension + i]; };
  if (is_active && is_sampling) {
    if constexpr (Model::has_integers) load_integers(team, launch, index, integer);
    if (arguments.is_first) {
      update(team, chain, {}, [&](auto& own) { own.start(team, work, launch, index); });
    } else {
      update(team, chain, parked[resident], [](auto&) {});
      move_sampler(team, arguments, regime.view(memory.parked_sampler), work.memory);
    }
  }

  bool is_running = is_active;
  for (int step = 0; step < arguments.steps && regime.any_chain(is_running); ++step) {
    // The chains of a warp sweep together, or it would spend every step on some chain's sweep.
    const bool sweeps = Model::has_integers && is_running && is_sampling && chain.is_between_transitions();
    if (Model::has_integers && regime.any_chain(is_running && !sweeps) && sweeps) continue;
    if (!is_running) continue;
    const bool is_first_phase = Model::phases == 1 || arguments.phase == 0;
    if (is_first_phase && is_sampling) {
      copy_numbers(team, dimension, work[chain.position()], value);
      colour_position<double>(team, launch.metric, value);
    } else if (is_first_phase) {
      copy_numbers(team, dimension, launch.starts + row, value);
    }
    team.sync();
    double log_chance = 0;
    if constexpr (Model::has_integers) {
      if (sweeps) {
        const SweepOrder<double> order{1.0 * launch.first_chain + index,
                                       1.0 * launch.first_transition + chain.transitions(), 1, launch.seed,
                                       launch.integers.log_marginals != nullptr};
        log_chance = Model::sweep(team, arguments.tables, value, adjoint, order);
      }
    }
    const double log_density = density_or_phase<Model>(team, arguments, value, adjoint);
    if (Model::phases > 1 && arguments.phase < Model::phases - 1) return;
    if (sweeps) record_integers(team, launch, index, chain.transitions(), log_density - log_chance, integer);
    if (is_sampling) {
      if constexpr (Sampler::uses_gradient) {
        whiten_gradient<double>(team, launch.metric, adjoint);
        copy_numbers(team, dimension, adjoint, work[chain.gradient()]);
      }
      update(team, chain, chain,
             [&](auto& own) { is_running = own.resume(team, work, launch, log_density); });
    } else {
      copy_numbers(team, dimension, adjoint, launch.gradients + row);
      if (team.rank() == 0) arguments.log_densities[index] = log_density;
      is_running = false;
    }
  }

  if (Model::has_integers && is_active && is_sampling)
    store_integers(team, launch, launch.integers.present, index, integer);
  // Every thread of an active team has passed a barrier since it read these.
  if (is_active && team.rank() == 0) {
    arguments.running[resident] = is_running;
    if (is_running) parked[resident] = chain;
  }
  if (is_running) move_sampler(team, arguments, work.memory, regime.view(memory.parked_sampler));
}

}  // namespace warpfrog::gpu
