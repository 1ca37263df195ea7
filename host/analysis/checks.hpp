// The `check` command as a function: how well a fit reproduces its data, or predicts data that it has not
// seen.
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

// A p-value is the chance that a replicate is below what was observed, with half of that of a tie.
struct StatisticCheck {
  std::string name;
  double observed = undefined;
  Interval replicated;
  double p_value = undefined;
  std::vector<double> replicates;  // its value in each
};

struct VariableCheck {
  std::string name;
  std::vector<Observation> elements;
  std::vector<StatisticCheck> statistics;
  // These two are for each element.
  std::vector<double> predictions;
  std::vector<double> p_values;
  // Of the predictions, which are posterior predictive means.
  double mse = undefined;
  // Of Gelman, Goodrich, Gabry and Vehtari (2019), from the residuals. Undefined without a formula for the
  // mean.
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

// Of one variable, whose replicates are held as [element][draw]. So are its means, unless they are empty.
VariableCheck check_replicates(const std::vector<Observation>& elements, std::span<const double> replicates,
                               std::span<const double> means, double mass);

}  // namespace warpfrog
