// The `check` command as a function: how well a fit reproduces its data, or predicts held-out data.
#pragma once

#include "host/analysis/intervals.hpp"
#include "host/formats/fit/fit.hpp"
#include "host/formats/model_files.hpp"

namespace warpfrog {

struct CheckJob {
  std::filesystem::path fit;
  // Held-out data, if there is any.
  DataSources data;
  PointwiseOptions options;
  double mass = 0.9;
};

// A p-value is the probability that a replicate is below the observed value. Ties count as one half.
struct StatisticCheck {
  std::string name;
  double observed = undefined;
  Interval replicated;
  double p_value = undefined;
  std::vector<double> replicates;  // the statistic's value in each replicate
};

struct VariableCheck {
  std::string name;
  std::vector<Observation> elements;
  std::vector<StatisticCheck> statistics;
  // These two have an entry for each element.
  std::vector<double> predictions;
  std::vector<double> p_values;
  // The mean squared error of the predictions, which are posterior predictive means.
  double mse = undefined;
  // Bayesian R² from the residuals (Gelman, Goodrich, Gabry and Vehtari 2019). It is undefined if the mean
  // has no formula.
  Interval r_squared;
};

// The log of each observation's posterior predictive density, added up.
struct LogScore {
  double total = undefined;
  double se = undefined;
  std::vector<double> pointwise;
};

struct CheckResult {
  std::size_t draws = 0;
  double mass = 0;
  bool is_held_out = false;
  std::vector<SourceLine> lines;
  std::vector<VariableCheck> variables;
  LogScore log_score;
};

CheckResult check_fit(const CheckJob& job, const Notify& notify);

// Checks one variable. `replicates` and `means` are [element][draw], and `means` may be empty.
VariableCheck check_replicates(const std::vector<Observation>& elements, std::span<const double> replicates,
                               std::span<const double> means, double mass);

}  // namespace warpfrog
