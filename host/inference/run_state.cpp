#include "host/inference/run_state.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/inference/options.hpp"
#include "host/support/bytes.hpp"

namespace warpfrog {

// Vectors of these structs are stored as raw bytes, so their layout is part of the format.
static_assert(sizeof(DrawStats) == 40 && sizeof(Standing) == 24 && sizeof(StiffTail) == 32);

template <class Archive>
void describe(Archive& archive, RunShape& shape) {
  archive(shape.device, shape.is_single, shape.chains, shape.dimension, shape.integers, shape.thin);
}

template <class Archive>
void describe(Archive& archive, Metric& metric) {
  archive(metric.centre, metric.scale, metric.directions, metric.stretches);
}

template <class Archive>
void describe(Archive& archive, HostDraws& draws) {
  archive(draws.positions, draws.gradients, draws.integers, draws.stats);
}

template <class Archive>
void describe(Archive& archive, History& history) {
  std::vector<double> no_gradients;
  archive(history.positions, no_gradients, history.integers, history.stats);
}

template <class Archive>
void describe(Archive& archive, LatentState& latents) {
  archive(latents.table, latents.budget, latents.is_on_trial, latents.next_fit, latents.last_change);
}

template <class Archive>
void describe(Archive& archive, Move& move) {
  archive(move.kind, move.chains, move.point, move.log_weight);
}

// The parts of a state that version 2 added, which follow the rest.
struct AddedInVersion2 {
  RunState& state;
};

template <class Archive>
void describe(Archive& archive, AddedInVersion2& added) {
  WarmupState& warmup = added.state.warmup;
  MoverState& mover = warmup.mover;
  archive(mover.moves, mover.next_weighing, mover.search, mover.modes, mover.real_modes, mover.climbs,
          mover.searched_log_mass);
  double unused = 0;
  archive(warmup.stability.step, warmup.stability.tails, unused, added.state.sampling.probed_draws);
  archive(added.state.chains.incidents);
}

template <class Archive>
void describe(Archive& archive, RunState& state) {
  ChainsState& chains = state.chains;
  WarmupState& warmup = state.warmup;
  SamplingState& sampling = state.sampling;
  archive(state.shape);
  archive(chains.metric, chains.positions, chains.step_sizes, chains.integers, chains.transitions,
          chains.gradients);
  archive(warmup.stage, warmup.target_accept, warmup.trajectory, chains.window, warmup.standings,
          warmup.restarted, warmup.transitions, warmup.done, warmup.last_restart, warmup.round,
          warmup.is_far_off);
  archive(sampling.goal, sampling.expected_draws, sampling.gradients_per_transition, sampling.coarse_draws,
          sampling.dropped_transitions, sampling.keeps_all_draws, sampling.is_finished);
  archive(sampling.launch.length, sampling.launch.done, sampling.launch.gradients, chains.ends, state.draws);
}

namespace {

template <class Number>
bool is_within(Number number, std::type_identity_t<Number> least, std::type_identity_t<Number> most) {
  return number >= least && number <= most;
}

bool has_rows(std::size_t size, std::size_t rows, std::size_t width) {
  return width == 0 ? size == 0 : size % width == 0 && size / width == rows;
}

bool has_whole_draws(const auto& history, const RunShape& shape) {
  return history.stats.size() % shape.chains == 0 &&
         has_rows(history.positions.size(), history.stats.size(), shape.dimension);
}

void check(const ChainsState& chains, const RunShape& shape) {
  const Metric& metric = chains.metric;
  require_intact(metric.dimension() == shape.dimension && metric.centre.size() == metric.scale.size() &&
                     metric.rank() <= shape.dimension &&
                     has_rows(metric.directions.size(), metric.rank(), shape.dimension),
                 "the metric has the wrong size");
  require_intact(has_rows(chains.positions.size(), shape.chains, shape.dimension) &&
                     has_rows(chains.integers.size(), shape.chains, shape.integers) &&
                     has_rows(chains.step_sizes.size(), shape.chains, 1),
                 "the chains have the wrong size");
  require_intact(chains.ends.empty() || chains.ends.size() == chains.positions.size(),
                 "the launch has the wrong size");
  const HostDraws& window = chains.window;
  require_intact(has_whole_draws(window, shape) && window.integers.empty() &&
                     (window.gradients.empty() || window.gradients.size() == window.positions.size()),
                 "the window has the wrong size");
}

void check(const WarmupState& warmup, const RunShape& shape) {
  require_intact((warmup.standings.empty() || has_rows(warmup.standings.size(), shape.chains, 1)) &&
                     has_rows(warmup.restarted.size(), shape.chains, 1),
                 "warm-up has the wrong size");
  require_intact(
      is_within(warmup.done, 0, max_transitions) && is_within(warmup.last_restart, 0, warmup.done) &&
          is_within(warmup.round, 0, warmup.done) && is_within(warmup.max_halvings, 0, most_halvings),
      "warm-up is out of range");
  const std::size_t width = static_cast<std::size_t>(shape.dimension) + shape.integers;
  const auto is_sound = [&](const Move& move) {
    return move.kind <= MoveKind::to_mode && move.point.size() == width;
  };
  require_intact(warmup.mover.search <= MoverState::Search::unvisited &&
                     std::ranges::all_of(warmup.mover.moves, is_sound),
                 "the moves of chains are out of range");
  const LatentState& latents = warmup.latents;
  require_intact(is_within(latents.budget, 0, 1e18) && is_within(latents.last_change, 0, warmup.done),
                 "the map of the latents is out of range");
  const auto is_coordinate = [&](const StiffTail& tail) {
    return std::cmp_less(tail.coordinate, shape.dimension);
  };
  require_intact(warmup.stability.step >= 0 && std::ranges::all_of(warmup.stability.tails, is_coordinate),
                 "the probe of the step is out of range");
}

void check(const SamplingState& sampling, const RunShape& shape, std::size_t draws) {
  const LaunchState& launch = sampling.launch;
  const int most = max_transitions / shape.thin;
  require_intact(is_within(draws, 0, most) && is_within(sampling.goal, 0, most) &&
                     sampling.coarse_draws <= draws && is_within(launch.length, 0, most) &&
                     is_within(launch.done, 0, launch.length) &&
                     is_within(sampling.gradients_per_transition, 0, 1e12) &&
                     std::isfinite(sampling.expected_draws) && is_within(launch.gradients, 0, 1e30),
                 "sampling is out of range");
  require_intact(draws > 0 || !sampling.is_finished, "a finished run has no draws");
}

}  // namespace

std::string encode(const RunState& state) {
  return to_bytes(run_state_version, state, AddedInVersion2{const_cast<RunState&>(state)},
                  state.warmup.max_halvings, state.warmup.latents);
}

RunState decode_run_state(std::string_view bytes) {
  std::uint32_t version = 0;
  ByteReader{bytes}(version);
  if (version > run_state_version) {
    throw UserError(fmt::format(
        "its sampler's state is version {}, and this warpfrog reads up to version {}. Use a newer one",
        version, run_state_version));
  }
  RunState state;
  AddedInVersion2 added{state};
  if (version < 2) {
    from_bytes(bytes, version, state);
  } else if (version < 3) {
    from_bytes(bytes, version, state, added);
  } else {
    from_bytes(bytes, version, state, added, state.warmup.max_halvings, state.warmup.latents);
  }
  const RunShape& shape = state.shape;
  require_intact(is_within(shape.chains, 1, max_chains) && shape.dimension >= 0 && shape.integers >= 0 &&
                     is_within(shape.thin, 1, max_transitions) &&
                     state.warmup.stage <= WarmupState::Stage::done,
                 "the run is out of range");
  check(state.sampling, shape, state.draws);
  if (state.warmup.stage == WarmupState::Stage::starting) return state;
  check(state.chains, shape);
  check(state.warmup, shape);
  return state;
}

std::string encode_draws(const History& draws) { return to_bytes(draws); }

History decode_draws(std::string_view bytes, const RunShape& shape) {
  History draws = history_of(shape);
  from_bytes(bytes, draws);
  require_intact(has_whole_draws(draws, shape) && !draws.stats.empty() &&
                     has_rows(draws.integers.size(), draws.stats.size(), shape.integers),
                 "some draws have the wrong size");
  return draws;
}

History history_of(const RunShape& shape) {
  return {.chains = static_cast<std::size_t>(shape.chains),
          .dimension = static_cast<std::size_t>(shape.dimension),
          .integers_per_draw = static_cast<std::size_t>(shape.integers)};
}

}  // namespace warpfrog
