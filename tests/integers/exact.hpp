#pragma once

#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <optional>

#include "diagnostics/probabilities.hpp"
#include "host/inference/chains/integers.hpp"
#include "tests/inference/run.hpp"

namespace warpfrog {

inline Model model_of(const std::string& program) { return {Program::from_text(program), {}, 1}; }

// Calls `visit(point, probability)` for every value of a model's integers, which are all its parameters.
inline void enumerate(const Model& model,
                      const std::function<void(const std::vector<double>&, double)>& visit) {
  std::vector<std::vector<double>> points = {{}};
  for (const Support& support : model.supports()) {
    for (std::size_t i = 0; i < support.lower.size(); ++i) {
      std::vector<std::vector<double>> longer;
      for (const std::vector<double>& point : points) {
        for (int value = static_cast<int>(support.lower[i]); value <= support.upper[i]; ++value)
          longer.emplace_back(point).push_back(value);
      }
      points = std::move(longer);
    }
  }
  std::vector<double> weights(points.size());
  double total = 0;
  for (std::size_t k = 0; k < points.size(); ++k) {
    try {
      total += weights[k] = std::exp(model.interpret_log_density(points[k]));
    } catch (const DomainError&) {
      weights[k] = 0;
    }
  }
  for (std::size_t k = 0; k < points.size(); ++k) visit(points[k], weights[k] / total);
}

// Within five Monte Carlo standard errors of the event's own indicator, which must be small.
template <class Event>
void expect_chance(const SampleResult& result, const std::string& name, Event event, double chance) {
  std::vector<double> indicator;
  for (const double x : draws_of(result, name)) indicator.push_back(event(x));
  const Summary summary =
      summarize(DrawsView::dense(indicator.data(), 1, result.chains, result.draws)).front();
  const double ess = std::fmax(std::fmin(summary.ess_bulk, static_cast<double>(indicator.size())), 1000);
  EXPECT_NEAR(summary.mean, chance, 5 * std::sqrt(chance * (1 - chance) / ess) + 4.0 / indicator.size())
      << name;
}

}  // namespace warpfrog
