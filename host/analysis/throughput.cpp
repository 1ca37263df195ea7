#include "host/analysis/throughput.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "host/inference/starts/approach.hpp"
#include "host/inference/starts/starts.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

constexpr int tree_depth = 4;
constexpr int transitions_per_call = 4;
constexpr double steps_per_call = transitions_per_call << tree_depth;
constexpr double step_size = 1e-6;

// A curve ends before one call would take this many times the job's seconds, or hold this many positions.
constexpr double longest_call = 20;
constexpr double most_numbers = 5e7;

template <class Work>
double per_second(double seconds, Work work) {
  const auto start = std::chrono::steady_clock::now();
  double count = 0;
  std::chrono::duration<double> elapsed{};
  while (elapsed.count() < seconds) {
    count += work();
    elapsed = std::chrono::steady_clock::now() - start;
  }
  return count / elapsed.count();
}

Throughput measure_point(const Model& model, Backend& backend, int chains, double seconds) {
  Workload work(model, backend, chains);
  // The first calls allocate, and may compile.
  work.gradients();
  work.leapfrog_steps();
  return {chains, per_second(seconds, [&] { return work.gradients(); }),
          per_second(seconds, [&] { return work.leapfrog_steps(); })};
}

// Predicts the cost by assuming that the rate grows as much as it did at the last step.
bool is_affordable(const std::vector<Throughput>& points, int chains, int dimension, double seconds) {
  if (points.size() < 2) return true;
  const double rate = points.back().leapfrog_steps;
  const double growth = std::max(rate / points.end()[-2].leapfrog_steps, 1.0);
  return chains * steps_per_call / (rate * growth) <= longest_call * seconds &&
         1.0 * chains * dimension <= most_numbers;
}

}  // namespace

Graph Workload::trace(const Model& model) {
  if (model.integers() > 0 || model.dimension() == 0) {
    throw UserError("bench times gradients, so it needs a program with parameters, all of them continuous");
  }
  return model.trace_log_density();
}

Workload::Workload(const Model& model, Backend& backend, int chains)
    : chain_set_(backend, {static_cast<std::size_t>(chains), count_superchains(chains)}, 1,
                 Metric::identity(model.dimension())) {
  find_starts(chain_set_, model, {});
  approach_posterior(chain_set_);
  chain_set_.step_sizes.assign(chains, step_size);
  points_ = chain_set_.points_of(first_indexes(chains));
}

double Workload::gradients() {
  chain_set_.density().evaluate(points_.data(), chain_set_.chains);
  return static_cast<double>(chain_set_.chains);
}

double Workload::leapfrog_steps() {
  chain_set_.window.keep_last(0);
  const double gradients = chain_set_.warm_up(1, transitions_per_call, {.max_depth = tree_depth}).gradients;
  return gradients - static_cast<double>(chain_set_.chains);  // each chain's first gradient is at its start
}

std::vector<ThroughputCurve> measure_throughput(const BenchJob& job, const Notify& notify) {
  if (job.most_chains < 1 || job.most_chains > most_bench_chains) {
    throw UserError(fmt::format("{} must be from 1 to {}", option_name("chains"), most_bench_chains));
  }
  if (!(job.seconds > 0 && job.seconds <= 60))
    throw UserError(option_name("seconds") + " must be above 0 and at most 60");
  const Program program = job.model.load_program();
  const Model model(program, load_data(job.model.data, program, notify).values, 1);
  const Graph graph = Workload::trace(model);
  std::vector<ThroughputCurve> curves;
  for (const Regime& regime : find_regimes(job.device, notify)) {
    if (!regime.suits(graph)) continue;
    std::vector<Throughput> points;
    for (int chains = 1; points.empty() || points.back().chains < job.most_chains;
         chains = std::min(chains * bench_chains_factor, job.most_chains)) {
      if (!is_affordable(points, chains, model.dimension(), job.seconds)) {
        notify(fmt::format("{} {} stops at {} chains: more would take too much time or memory", regime.device,
                           regime.name, points.back().chains));
        break;
      }
      points.push_back(measure_point(model, *regime.make_backend(graph, chains), chains, job.seconds));
    }
    curves.push_back({regime.device, regime.name, regime.limits(graph), std::move(points)});
  }
  return curves;
}

}  // namespace warpfrog
