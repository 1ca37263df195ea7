// The `bench` command as a function, and the work that it times.
#pragma once

#include <vector>

#include "host/analysis/regimes.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"
#include "host/inference/chains/chain_set.hpp"

namespace warpfrog {

inline constexpr int most_bench_chains = 65536;
inline constexpr int bench_chains_factor = 4;

// Holds chains at the points where warm-up begins, since a solver's cost at a random point says little. Each
// call does a little work for every chain, and returns the number of gradients that it took.
class Workload {
 public:
  // Throws UserError unless the model's parameters are continuous.
  static Graph trace(const Model& model);

  Workload(const Model& model, Backend& backend, int chains);

  // On a GPU this includes a launch and its copies.
  double gradients();

  // Runs NUTS with a step size so small that every tree has 15 steps.
  double leapfrog_steps();

 private:
  ChainSet chain_set_;
  std::vector<double> points_;
};

struct BenchJob {
  ModelFiles model;
  std::string device = "auto";
  int most_chains = most_bench_chains;
  double seconds = 0.1;  // the time spent on each measurement
};

// The rates are per second.
struct Throughput {
  int chains = 0;
  double gradients = 0;
  double leapfrog_steps = 0;
};

struct ThroughputCurve {
  std::string device;
  std::string regime;
  SpeedLimits limits;
  std::vector<Throughput> points;
};

std::vector<ThroughputCurve> measure_throughput(const BenchJob& job, const Notify& notify);

}  // namespace warpfrog
