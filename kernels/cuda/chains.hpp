// The kernel that runs a sampler and a density together.
#pragma once

#include "kernels/cuda/arguments.hpp"
#include "kernels/cuda/split_workspace.hpp"
#include "kernels/integers/rows.hpp"
#include "kernels/integers/sweep.hpp"
#include "kernels/samplers/chain.hpp"

namespace warpfrog::gpu {

// A regime says how a block's threads divide its chains. Here a block is one warp, which runs 32 chains.
struct ThreadPerChain {
  static constexpr int threads = warp_size;
  static constexpr int chains = warp_size;

  Thread thread;

  WF_INLINE int chain() const { return thread.index(); }
  WF_INLINE ThreadTeam team() const { return {}; }
  WF_INLINE Solo model_team() const { return {}; }
  WF_INLINE Interleaved view(double* block_memory) const { return {block_memory + chain()}; }
  WF_INLINE Sectors sampler_view(double* block_memory) const { return {block_memory + batch_size * chain()}; }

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
  WF_INLINE BlockTeam<Threads> model_team() const { return {thread}; }
  WF_INLINE double* view(double* block_memory) const { return block_memory; }
  WF_INLINE double* sampler_view(double* block_memory) const { return block_memory; }
  WF_INLINE bool any_chain(bool holds) const { return holds; }
};

// Shared memory holds the team's scratch and each chain's State, then the model's slots if `ModelIsShared`,
// then the first `shared_vectors` of the sampler's vectors.
template <class Regime, bool ModelIsShared, class State>
struct BlockMemory {
  static_assert(alignof(State) == alignof(double));

  State* states;
  double* value;
  double* adjoint;
  double* shared_vectors;
  double* global_vectors;

  WF_INLINE BlockMemory(Thread thread, const ChainArguments& arguments) {
    constexpr i64 chains = Regime::chains;
    const i64 model_size = chains * arguments.value_slots + chains * arguments.adjoint_slots;
    states = reinterpret_cast<State*>(thread.shared_memory() + team_scratch_size);
    double* const after_states = reinterpret_cast<double*>(states + chains);
    value = ModelIsShared ? after_states : arguments.model_memory + thread.block() * model_size;
    adjoint = value + chains * arguments.value_slots;
    global_vectors = arguments.sampler_memory + thread.block() * chains * arguments.sampler_slots;
    shared_vectors = after_states + (ModelIsShared ? model_size : 0);
  }
};

// A chain's state stays in shared memory, because it would take about fifty registers from the density. Each
// thread of a team changes a copy of it, and one thread writes the copy back.
template <class Team, class State, class Change>
WF_INLINE void update(const Team& team, State& resting, Change change) {
  State copy = resting;
  change(copy);
  team.sync();
  if (team.rank() == 0) resting = copy;
  team.sync();
}

// A thread that has the chain to itself changes the state in place.
template <class State, class Change>
WF_INLINE void update(const ThreadTeam&, State& resting, Change change) {
  change(resting);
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
  const SplitWorkspace<decltype(regime.view(nullptr)), decltype(regime.sampler_view(nullptr))> work{
      regime.view(memory.shared_vectors), regime.sampler_view(memory.global_vectors),
      arguments.shared_vectors, dimension};
  auto* const parked = static_cast<Chain<Sampler>*>(arguments.parked_chains);

  const bool is_active = resident < arguments.chains && (arguments.is_first || arguments.running[resident]);
  const bool is_sampling = arguments.log_densities == nullptr;
  Chain<Sampler>& chain = memory.states[regime.chain()];
  const auto integer = [&](int i) -> double& { return value[dimension + i]; };
  if (is_active && is_sampling) {
    if constexpr (Model::has_integers) load_integers(team, launch, index, integer);
    if constexpr (Model::has_constants) {
      const double* const own = launch.constants.of(index);
      const int first = dimension + launch.integers.count;
      for_each(team, launch.constants.count, [&](int i) { value[first + i] = own[i]; });
    }
    if (arguments.is_first) {
      update(team, chain, [&](auto& own) {
        own = {};
        own.start(team, work, launch, index);
      });
    } else {
      update(team, chain, [&](auto& own) { own = parked[resident]; });
      work.move(team, false);
    }
  }

  bool is_running = is_active;
  for (int step = 0; step < arguments.steps && regime.any_chain(is_running); ++step) {
    // The chains of a warp sweep together, since otherwise nearly every step would include a sweep.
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
        log_chance = Model::sweep(regime.model_team(), arguments.tables, value, adjoint, order);
      }
    }
    const double log_density = density_or_phase<Model>(regime.model_team(), arguments, value, adjoint);
    if (Model::phases > 1 && arguments.phase < Model::phases - 1) return;
    if (sweeps) record_integers(team, launch, index, chain.transitions(), log_density - log_chance, integer);
    if (is_sampling) {
      if constexpr (Sampler::uses_gradient) {
        whiten_gradient<double>(team, launch.metric, adjoint);
        copy_numbers(team, dimension, adjoint, work[chain.gradient()]);
      }
      update(team, chain, [&](auto& own) { is_running = own.resume(team, work, launch, log_density); });
    } else {
      copy_numbers(team, dimension, adjoint, launch.gradients + row);
      if (team.rank() == 0) arguments.log_densities[index] = log_density;
      is_running = false;
    }
  }

  if (Model::has_integers && is_active && is_sampling)
    store_integers(team, launch, launch.integers.present, index, integer);
  // These writes cannot race: each thread of an active team has passed a barrier since it read this data.
  if (is_active && team.rank() == 0) {
    arguments.running[resident] = is_running;
    if (is_running) parked[resident] = chain;
  }
  if (is_running) work.move(team, true);
}

}  // namespace warpfrog::gpu
