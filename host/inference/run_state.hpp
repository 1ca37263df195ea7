// The state of a run between two steps, apart from its model, its options and its draws. Random numbers are
// keyed by counters, so this is enough to resume exactly.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "host/inference/adaptation/moves.hpp"
#include "host/inference/chains/chain_set.hpp"
#include "host/inference/latents/state.hpp"
#include "host/inference/verdict/stability.hpp"

namespace warpfrog {

// Raise this with any change to what run_state.cpp stores, and keep the earlier versions readable.
inline constexpr std::uint32_t run_state_version = 3;

// Ten halvings of the step follow a funnel until it is a thousand times narrower than the bulk. Where the
// density of its scale is flat near zero, that leaves out about a thousandth of the mass.
inline constexpr int most_halvings = 10;

// What was settled when the run began.
struct RunShape {
  std::string device;
  bool is_single = false;  // some draws were made in single precision
  int chains = 0;
  int dimension = 0;  // of the continuous parameters
  int integers = 0;
  int thin = 1;
};

struct WarmupState {
  // Until the chains have starts, nothing else here or in ChainsState counts.
  enum class Stage : std::uint8_t { starting, exploring, tuning, done };

  Stage stage = Stage::starting;
  double target_accept = 0;
  double trajectory = 0;
  std::vector<Standing> standings;
  std::vector<std::uint8_t> restarted;  // for each chain
  std::size_t transitions = 0;
  int done = 0;             // iterations so far
  int last_restart = 0;     // the iteration at which a chain was last restarted
  int round = 0;            // rounds of tuning so far
  bool is_far_off = false;  // the last round missed the target acceptance by much
  MoverState mover;
  LatentState latents;
  Stability stability;
  int max_halvings = 0;  // as in Tuning, for the draws after warm-up
};

// A launch makes the draws between two looks at the divergences. The clock decides how it is cut into pieces.
struct LaunchState {
  int length = 0;
  int done = 0;
  double gradients = 0;
};

struct SamplingState {
  std::size_t goal = 0;  // the draws at which the run is next reviewed, or 0 before it has one
  double expected_draws = 0;
  double gradients_per_transition = 30;
  std::size_t coarse_draws = 0;         // draws made before the step became adaptive
  std::size_t dropped_transitions = 0;  // transitions of dropped draws, which count as warm-up
  bool keeps_all_draws = false;         // draws that have been in a finished fit are never dropped
  bool is_finished = false;
  std::size_t probed_draws = 0;  // how many draws with this step the last probe could start from
  LaunchState launch;
};

struct RunState {
  RunShape shape;
  ChainsState chains;
  WarmupState warmup;
  SamplingState sampling;
  std::size_t draws = 0;
};

std::string encode(const RunState& state);

// Throws UserError for bytes of a newer version, or whose parts do not fit together.
RunState decode_run_state(std::string_view bytes);

// These store consecutive draws. Decoding throws UserError unless the bytes are whole draws of that shape.
std::string encode_draws(const History& draws);
History decode_draws(std::string_view bytes, const RunShape& shape);

History history_of(const RunShape& shape);

}  // namespace warpfrog
