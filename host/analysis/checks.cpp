#include "host/analysis/checks.hpp"

#include <fmt/core.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/analysis/blocks.hpp"
#include "host/analysis/open_fit.hpp"
#include "host/formats/text/text_file.hpp"

namespace warpfrog {
namespace {

constexpr std::array statistic_names = {"mean", "sd",     "iqr", "min", "q5",
                                        "q25",  "median", "q75", "q95", "max"};
using Statistics = std::array<double, statistic_names.size()>;

Statistics statistics_of(std::span<double> values) {
  Statistics failed;
  failed.fill(undefined);
  if (std::ranges::any_of(values, [](double x) { return std::isnan(x); })) return failed;
  const Moments moments = moments_of(values);
  const std::vector<double> q = quantiles_of(values, {{0, 0.05, 0.25, 0.5, 0.75, 0.95, 1}});
  return {moments.mean, std::sqrt(moments.variance), q[4] - q[2], q[0], q[1], q[2], q[3], q[4], q[5], q[6]};
}

// Accumulates the replicates that did not fail.
class Tally {
 public:
  void add(double replicate, double observed) {
    if (std::isnan(replicate) || std::isnan(observed)) {
      ++failed_;
      return;
    }
    // Equal counts in another order may give statistics that differ by rounding.
    const bool is_tie = std::abs(replicate - observed) <= 1e-13 * std::abs(observed);
    below_ += is_tie ? 0.5 : replicate < observed ? 1 : 0;
    total_ += replicate;
    observed_total_ += observed;
    observed_squares_ += observed * observed;
    ++count_;
  }
  bool is_usable() const { return !has_lost_too_many(failed_, failed_ + static_cast<std::size_t>(count_)); }
  double p_value() const { return is_usable() ? below_ / count_ : undefined; }
  double mean() const { return total_ / count_; }
  // These two are for completions of censored data, which differ from draw to draw.
  double observed_mean() const { return observed_total_ / count_; }
  double observed_variance() const { return observed_squares_ / count_ - observed_mean() * observed_mean(); }

 private:
  double below_ = 0, total_ = 0, count_ = 0, observed_total_ = 0, observed_squares_ = 0;
  std::size_t failed_ = 0;
};

// Sees the replicates of one variable, a few draws at a time.
class VariableChecker {
 public:
  VariableChecker(std::string name, std::size_t draws) : result_{std::move(name)}, replicated_(draws) {}

  const std::string& name() const { return result_.name; }

  // `completion` is the output that draws a censored element from its range, and otherwise 0.
  void add_element(std::size_t output, const Observation& element, std::size_t completion = 0) {
    outputs_.push_back(output);
    completions_.push_back(completion);
    observed_.push_back(element.values[0]);
    result_.elements.push_back(element);
    outcomes_.emplace_back();
    if (completion > 0) completed_.resize(replicated_.size());
  }

  bool has_censored() const { return !completed_.empty(); }

  // Censored data is completed anew at each draw, and each replicate is compared with the completion of its
  // own draw (Gelman, Van Mechelen, Verbeke, Heitjan and Meulders 2005).
  void see_draws(std::size_t first, std::size_t rows, std::span<const double> block) {
    const auto observed = [&](std::size_t k, std::size_t row) {
      return completions_[k] > 0 ? block[completions_[k] * rows + row] : observed_[k];
    };
    tbb::parallel_for(std::size_t{0}, outputs_.size(), [&](std::size_t k) {
      for (std::size_t row = 0; row < rows; ++row)
        outcomes_[k].add(block[outputs_[k] * rows + row], observed(k, row));
    });
    tbb::parallel_for(std::size_t{0}, rows, [&](std::size_t row) {
      std::vector<double> values = gather(row, rows, block);
      replicated_[first + row] = statistics_of(values);
      if (!has_censored()) return;
      for (std::size_t k = 0; k < values.size(); ++k) values[k] = observed(k, row);
      completed_[first + row] = statistics_of(values);
    });
  }

  void see_means(std::size_t first, std::size_t rows, std::span<const double> block) {
    means_.resize(outputs_.size());
    tbb::parallel_for(std::size_t{0}, outputs_.size(), [&](std::size_t k) {
      for (const double x : block.subspan(outputs_[k] * rows, rows)) means_[k].add(x, observed_[k]);
    });
    // The residuals of censored data are not known.
    if (has_censored()) return;
    r_squared_.resize(replicated_.size());
    tbb::parallel_for(std::size_t{0}, rows, [&](std::size_t row) {
      std::vector<double> values = gather(row, rows, block);
      const double explained = moments_of(values).variance;
      for (std::size_t k = 0; k < values.size(); ++k) values[k] -= observed_[k];
      r_squared_[first + row] = explained / (explained + moments_of(values).variance);
    });
  }

  VariableCheck finish(double mass) && {
    result_.mse = 0;
    for (std::size_t k = 0; k < observed_.size(); ++k) {
      result_.p_values.push_back(outcomes_[k].p_value());
      result_.predictions.push_back(outcomes_[k].is_usable() ? (means_.empty() ? outcomes_ : means_)[k].mean()
                                                             : undefined);
      const bool is_censored = completions_[k] > 0;
      const double error =
          result_.predictions[k] - (is_censored ? outcomes_[k].observed_mean() : observed_[k]);
      result_.mse += (error * error + (is_censored ? outcomes_[k].observed_variance() : 0)) /
                     static_cast<double>(observed_.size());
    }
    if (std::ranges::all_of(outcomes_, &Tally::is_usable)) result_.r_squared = interval_of(r_squared_, mass);
    const Statistics observed = statistics_of(observed_);
    // With a single observation, every statistic is that number or undefined, so only the first is checked.
    for (std::size_t s = 0; s < (observed_.size() > 1 ? observed.size() : 1); ++s) {
      Tally tally;
      std::vector<double> values;
      for (std::size_t row = 0; row < replicated_.size(); ++row)
        tally.add(values.emplace_back(replicated_[row][s]), (has_censored() ? completed_[row] : observed)[s]);
      std::vector<double> replicates = values;
      result_.statistics.push_back({statistic_names[s], has_censored() ? tally.observed_mean() : observed[s],
                                    interval_of(values, mass), tally.p_value(), std::move(replicates)});
    }
    return std::move(result_);
  }

 private:
  std::vector<double> gather(std::size_t row, std::size_t rows, std::span<const double> block) const {
    std::vector<double> values(outputs_.size());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = block[outputs_[k] * rows + row];
    return values;
  }

  VariableCheck result_;
  std::vector<std::size_t> outputs_, completions_;
  std::vector<double> observed_, r_squared_;
  std::vector<Tally> outcomes_, means_;
  std::vector<Statistics> replicated_, completed_;
};

std::vector<VariableChecker> make_checkers(const stan::Predictive& predictive, std::size_t draws,
                                           const Notify& notify) {
  std::vector<VariableChecker> checkers;
  const std::size_t count = predictive.elements().size();
  std::size_t censored = 0;
  for (std::size_t k = 0; k < count; ++k) {
    const auto found = std::ranges::find(checkers, predictive.sample_of(k), &VariableChecker::name);
    (found != checkers.end() ? *found : checkers.emplace_back(predictive.sample_of(k), draws))
        .add_element(k, predictive.elements()[k], predictive.is_censored(k) ? count + censored++ : 0);
  }
  if (censored > 0) {
    notify(fmt::format(
        "the observed statistics are averages, with {} drawn from the censored range at each draw",
        counted(censored, "outcome")));
  }
  return checkers;
}

std::vector<VariableCheck> check_variables(DrawnModel& drawn, double mass, const Notify& notify) {
  const stan::Predictive& predictive = drawn.predictive();
  std::vector<VariableChecker> checkers = make_checkers(predictive, drawn.points.rows(), notify);
  Evaluator evaluator = drawn.predictive_evaluator();
  const std::size_t count = predictive.elements().size();
  evaluator.run_by_rows(predictive.draws_and_completions(), [&](auto... block) {
    for (VariableChecker& checker : checkers) checker.see_draws(block...);
  });
  if (predictive.has_means()) {
    evaluator.run_by_rows(predictive.means(0, count), [&](auto... block) {
      for (VariableChecker& checker : checkers) checker.see_means(block...);
    });
  }
  std::vector<VariableCheck> checks;
  for (VariableChecker& checker : checkers) {
    const VariableCheck& check = checks.emplace_back(std::move(checker).finish(mass));
    if (const std::size_t failed = check.statistics[0].replicated.failed; failed > 0) {
      notify(
          fmt::format("{} of {} could not be drawn in full. What loses over 1% of its draws has no summary",
                      counted(failed, "replicate"), check.name));
    }
  }
  return checks;
}

double log_mean_exp(std::span<const double> values) {
  const double largest = std::ranges::max(values);
  if (std::isinf(largest)) return largest;
  double total = 0;
  for (const double x : values) total += std::exp(x - largest);
  return largest + std::log(total / static_cast<double>(values.size()));
}

LogScore log_score(Pointwise& log_likelihood) {
  const std::size_t rows = log_likelihood.chains * log_likelihood.draws;
  std::vector<double> scores(log_likelihood.observations.size());
  for_each_block(log_likelihood, [&](std::size_t first, std::size_t count, std::span<const double> block) {
    tbb::parallel_for(std::size_t{0}, count, [&](std::size_t k) {
      scores[first + k] = log_mean_exp(block.subspan(k * rows, rows));
    });
  });
  const Moments moments = moments_of(scores);
  const auto count = static_cast<double>(scores.size());
  return {count * moments.mean, std::sqrt(count * moments.variance), std::move(scores)};
}

}  // namespace

VariableCheck check_replicates(const std::vector<Observation>& elements, std::span<const double> replicates,
                               std::span<const double> means, double mass) {
  const std::size_t draws = replicates.size() / elements.size();
  VariableChecker checker(elements[0].variable, draws);
  for (std::size_t k = 0; k < elements.size(); ++k) checker.add_element(k, elements[k]);
  checker.see_draws(0, draws, replicates);
  if (!means.empty()) checker.see_means(0, draws, means);
  return std::move(checker).finish(mass);
}

CheckResult check_fit(const CheckJob& job, const Notify& notify) {
  check_interval_mass(job.mass);
  const std::shared_ptr<DrawnModel> drawn = open_fit(job.fit, job.options, {.data = job.data}, notify);
  for (const stan::Provenance::Source& source : drawn->tagged().provenance.sources()) {
    if (!source.is_missing) continue;
    throw UserError(fmt::format(
        "the held-out data lacks '{}', so there is nothing to check. `warpfrog predict` can draw it",
        source.name));
  }
  const std::unique_ptr<Pointwise> log_likelihood = drawn->log_likelihood();
  CheckResult result{drawn->points.rows(), job.mass, drawn->has_new_data, log_likelihood->lines};
  try {
    result.variables = check_variables(*drawn, job.mass, notify);
    result.lines = drawn->attribution().lines();
  } catch (const UserError& error) {
    if (!drawn->has_new_data) throw;
    notify(fmt::format("there is only a log score:\n{}", error.what()));
  }
  result.log_score = log_score(*log_likelihood);
  return result;
}

}  // namespace warpfrog
