#include "host/inference/chains/method.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace warpfrog {
namespace {

// In the order of Method.
constexpr std::array<std::string_view, 5> names = {"nuts", "chees", "hmc", "metropolis", "slice"};

void refuse_foreign_options(Method method, const SampleOptions& options) {
  const auto refuse_if = [&](bool is_foreign, std::string_view option, std::string_view reason) {
    if (!is_foreign) return;
    throw UserError(fmt::format("{} does not apply to --sampler {}: {}", option, options.sampler, reason));
  };
  refuse_if(options.max_depth && method != Method::nuts, "--max-depth", "only nuts builds trees");
  refuse_if(options.steps && method != Method::hmc, "--steps", "only hmc has a fixed number of steps");
  if (method != Method::slice) return;
  refuse_if(options.target_accept.has_value(), "--target-accept", "it never rejects");
  refuse_if(options.metric != MetricKind::automatic, "--metric", "the walkers give it its directions");
}

}  // namespace

Method find_method(const SampleOptions& options) {
  const auto* const name = std::find(names.begin(), names.end(), options.sampler);
  if (name == names.end()) {
    throw UserError(
        fmt::format("there is no sampler `{}`: use nuts, chees, hmc, metropolis or slice", options.sampler));
  }
  const auto method = static_cast<Method>(name - names.begin());
  refuse_foreign_options(method, options);
  return method;
}

SamplerKind sampler_for(Method method) {
  if (method == Method::nuts) return nuts_sampler();
  if (method == Method::metropolis) return find_sampler("metropolis");
  return method == Method::slice ? find_sampler("slice") : find_sampler("hmc");
}

// The autocorrelation time of a tuned random walk is about 3.3 times the dimension, and a slice along a
// random line renews most of one dimension.
int pace_of(Method method, int dimension) {
  if (method == Method::metropolis) return dimension > 0 ? 2 * dimension + 2 : 1;
  return method == Method::slice ? std::max((3 * dimension + 1) / 2, 1) : 1;
}

// For a random walk, from 0.44 in one dimension to 0.234 in many (Gelman, Roberts and Gilks 1996).
double best_acceptance(Method method, int dimension) {
  if (method == Method::metropolis) return 0.234 + 0.206 / std::max(dimension, 1);
  return method == Method::slice ? 0.5 : 0.8;
}

void drop_foreign_stats(Method method, SampleStats& stats) {
  if (method != Method::nuts) stats.tree_depth.clear();
  if (method == Method::metropolis) stats.n_steps.clear();
  if (method == Method::slice) stats.acceptance_rate.clear();
  if (sampler_for(method).uses_gradient) return;
  stats.energy.clear();
  stats.diverging.clear();
}

}  // namespace warpfrog
