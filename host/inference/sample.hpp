// From a model to a judged posterior: warm-up, sampling, outputs, summary and verdict.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "host/inference/draws/draws.hpp"
#include "host/inference/incidents/rejections.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// `given` takes the variable `inv_metric`, a vector or a matrix, from `SampleOptions::metric_values`.
enum class MetricKind { automatic, diagonal, dense, low_rank, given };

inline constexpr int default_max_depth = 10;

// What is left empty is chosen for the model. `sample` throws UserError for a value that it cannot take.
struct SampleOptions {
  std::string device = "auto";
  std::string precision = "double";  // or "single", which lets a GPU compute long loops in floats
  std::string sampler = "nuts";
  std::optional<int> chains;
  std::optional<int> warmup;
  std::optional<int> draws;  // kept for each chain, after thinning
  double ess = 1000;         // the target where `draws` is empty
  std::uint32_t seed = 0;    // the model's own
  std::optional<int> threads;
  double init_radius = 2;
  Data init_values;  // for all chains, or with a first dimension for the chain
  std::optional<double> target_accept;
  std::optional<int> max_depth;
  std::optional<int> steps;
  std::optional<double> step_size;  // turns the step's adaptation off
  MetricKind metric = MetricKind::automatic;
  Data metric_values;
  std::string reparameterise = "auto";  // or "off", which samples the latents as they are written
  std::optional<int> thin;
  std::vector<std::string> keep;  // the variables to return; all if empty
  std::optional<double> memory;   // the most bytes that the process should hold, if not all that it may
  // The folder that the fit will be written to. Draws that outgrow memory go there, or else to /var/tmp.
  std::string scratch;
  // Any thread may request it. `sample` then soon returns the draws so far, as a result that is not complete.
  std::stop_token stop;

  int depth_limit() const { return max_depth.value_or(default_max_depth); }
};

struct Progress {
  enum class Phase { compiling, warmup, sampling, summarising };

  Phase phase = Phase::compiling;
  int chains = 0;
  std::size_t done = 0;      // transitions of each chain in this phase
  std::size_t expected = 0;  // an estimate that may grow, or 0
  std::string advice;        // for the user, or empty
};

// Called on the caller's thread. It may throw, which ends the run.
using ProgressCallback = std::function<void(const Progress&)>;

struct Timings {
  double compile = 0;  // with tracing
  double warmup = 0;
  double sampling = 0;  // with outputs and summaries
  double judging = 0;   // the part of `sampling` that those take
};

// Between the host and a GPU, in both directions. With several GPUs, it is that of the first.
struct DeviceTraffic {
  std::size_t warmup_bytes = 0;
  std::size_t sampling_bytes = 0;
  std::size_t allocations = 0;
};

enum class MoveKind : std::uint8_t { from_slope, from_mode, to_mode };

// Chains that warm-up moved away from a place without mass, or to a mode that a search had found.
struct MovedChains {
  MoveKind kind;
  std::size_t chains;
  std::string place;  // "period = 7.49, a = -0.31". Chains on slopes count together, and this is the best.
  double log_weight;  // the log of the mass there over that of the heaviest place then known
};

// One sentence.
std::string sentence_for(const MovedChains& moved);

// The draws of MCMC, with the record of the run that made them.
struct SampleResult : Draws {
  // If not, the run was stopped. It may have no draws, its summaries are undefined, and it has not converged.
  bool is_complete = true;
  std::string state;  // opaque bytes, from which the run can go on

  std::string device;
  std::size_t devices = 1;           // GPUs or MPI ranks that shared the chains
  std::string precision = "double";  // "single" if any part of the density was
  std::size_t warmup = 0;

  std::vector<Rejections> rejections;  // by line

  double ess_target = 0;
  double step_size = 0;
  bool has_adaptive_step = false;            // which splits itself within a trajectory where it must
  std::size_t metric_rank = 0;               // 0 for a diagonal metric
  std::size_t gradients = 0;                 // with warm-up
  std::size_t divergences = 0;               // this and the next count kept draws
  std::vector<std::string> reparameterised;  // the parameters that chains moved in other coordinates
  std::size_t max_depth_hits = 0;
  std::size_t restarted_chains = 0;
  std::vector<MovedChains> moves;  // the most chains first; a chain that moved twice counts twice
  double e_bfmi = undefined;       // the lowest among the chains
  Timings seconds;
  std::optional<DeviceTraffic> traffic;
};

// For a run whose user gave no seed.
std::uint32_t random_seed();

SampleResult sample(const Model& model, const SampleOptions& options, const ProgressCallback& progress = {});

struct PointDensity {
  double log_density = 0;  // -infinity at a rejected point
  std::vector<double> gradient;
};

// By the kernel that `sample` uses. Throws UserError for a point of the wrong length.
std::vector<PointDensity> evaluate_density(const Model& model, const std::vector<std::vector<double>>& points,
                                           const std::string& device = "auto");

// "beta[2]" and "L[3,1]", with the last index running fastest.
std::vector<std::string> element_names(const Variable& variable);

}  // namespace warpfrog
