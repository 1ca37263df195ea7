#include "host/analysis/loo.hpp"

#include <fmt/core.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/analysis/blocks.hpp"
#include "host/files/read_netcdf.hpp"
#include "host/files/summarize_files.hpp"
#include "host/files/text_file.hpp"
#include "models/error.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> with_folders_opened(const std::vector<fs::path>& paths) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      files.push_back(path);
      continue;
    }
    const std::ptrdiff_t before = std::ssize(files);
    for (const fs::path& file : fs::directory_iterator(path)) {
      if (file.extension() == ".csv") files.push_back(file);
    }
    if (std::ssize(files) == before)
      throw UserError(fmt::format("the folder {} has no CSV files", path.string()));
    std::sort(files.begin() + before, files.end());
  }
  return files;
}

bool has_failed_verdict(const fs::path& fit) {
  std::optional<double> converged;
  blame_file(fit, [&] { converged = hdf5::number_attribute(open_netcdf(fit), "converged"); });
  return converged == 0;
}

std::vector<double> values_for_pit(const Pointwise& log_likelihood, const Pointwise& predictive) {
  std::vector<double> values;
  for (const Observation& observation : log_likelihood.observations) {
    if (observation.values.size() != 1) {
      throw UserError(fmt::format("--pit needs one observed number for each log-likelihood, and {} has {}",
                                  observation.name, observation.values.empty() ? "none" : "several"));
    }
    values.push_back(observation.values[0]);
  }
  if (predictive.observations.size() != values.size() || predictive.chains != log_likelihood.chains ||
      predictive.draws != log_likelihood.draws) {
    throw UserError("--pit needs one predictive draw for each log-likelihood, but their shapes differ");
  }
  return values;
}

[[noreturn]] void refuse_draws(const Observation& observation, const DrawsView& view) {
  const std::span<const double> values(view.data, view.chains * view.draws);
  const auto size_of = [](double x) { return std::isnan(x) ? HUGE_VAL : std::abs(x); };
  const auto worst = static_cast<std::size_t>(std::ranges::max_element(values, {}, size_of) - values.begin());
  throw UserError(fmt::format(
      "the log-likelihood of {} is {} at draw {} of chain {}. LOO and WAIC need it finite, as it is for data "
      "that the model was fitted to",
      observation.name, values[worst], worst % view.draws + 1, worst / view.draws + 1));
}

std::vector<std::string> advice(const LooResult& result) {
  const LooTotals& totals = result.totals;
  std::vector<std::string> warnings;
  if (totals.k_above() > 0) {
    const bool is_short = totals.k_threshold < 0.7;
    const auto is_severe = [](const ObservationLoo& one) { return one.pareto_k > 0.7; };
    const bool only_short =
        result.chains * result.draws < 100 || (is_short && std::ranges::none_of(result.pointwise, is_severe));
    warnings.push_back(fmt::format(
        "Pareto k is above {:.2f} for {} of {}, so elpd_loo is not reliable, and probably too high. {}",
        totals.k_threshold, totals.k_above(), counted(result.pointwise.size(), "observation"),
        only_short
            ? "Take more draws: the limit rises to 0.7 at 2,200."
            : "Leaving one of them out changes the posterior too much to be estimated from this fit, and "
              "more "
              "draws will hardly help. Look for outliers or errors in the data, and try a likelihood with "
              "heavier tails. Where observations have parameters of their own, integrate those out, or "
              "refit without each of these observations."));
  }
  if (totals.p_waic_above > 0) {
    warnings.push_back(fmt::format("p_waic is above {} for {}, so prefer LOO to WAIC.", p_waic_limit,
                                   counted(totals.p_waic_above, "observation")));
  }
  if (result.pointwise.size() == 1) {
    warnings.emplace_back(
        "There is only one observation, so leaving it out leaves only the prior. Is the log-likelihood a "
        "total, "
        "where one for each observation is needed?");
  }
  return warnings;
}

}  // namespace

LooResult cross_validate(Pointwise& log_likelihood, Pointwise* predictive, bool use_device) {
  LooResult result{log_likelihood.chains, log_likelihood.draws, log_likelihood.observations,
                   log_likelihood.lines};
  const std::size_t total = result.observations.size();
  if (total == 0) throw UserError("there are no observations to leave out");
  const std::vector<double> observed =
      predictive ? values_for_pit(log_likelihood, *predictive) : std::vector<double>();
  const auto fill = [&](Pointwise& source, std::size_t first, std::size_t count,
                        std::vector<double>& buffer) {
    buffer.resize(count * result.chains * result.draws);
    source.compute(first, count, buffer);
    return DrawsView::dense(buffer.data(), count, result.chains, result.draws);
  };
  const auto take = [&](const LooDraws& draws) {
    const std::size_t first = result.pointwise.size();
    for (const ObservationLoo& one : pointwise_loo(draws, use_device)) {
      const std::size_t i = result.pointwise.size();
      if (std::isnan(one.p_waic))
        refuse_draws(result.observations[i], draws.log_likelihood.slice(i - first, 1));
      result.pointwise.push_back(one);
    }
  };

  // Reading a file takes one thread, so the others work on the block before.
  std::array<std::vector<double>, 2> log_likelihoods;
  std::array<std::vector<double>, 2> predictions;
  tbb::task_group statistics;
  const std::size_t length = block_length(log_likelihood);
  for (std::size_t first = 0, turn = 0; first < total; first += length, turn = 1 - turn) {
    const std::size_t count = std::min(length, total - first);
    LooDraws draws{fill(log_likelihood, first, count, log_likelihoods[turn])};
    if (predictive) {
      draws.predictive = fill(*predictive, first, count, predictions[turn]);
      draws.observed = &observed[first];
    }
    statistics.wait();
    statistics.run([&take, draws] { take(draws); });
  }
  statistics.wait();

  result.totals = loo_totals(result.pointwise, result.chains * result.draws);
  if (predictive) result.pit = loo_pit(result.pointwise);
  result.warnings = advice(result);
  return result;
}

LooResult cross_validate(const LooJob& job) {
  const bool use_device = wants_device(job.device);
  const std::vector<fs::path> files = with_folders_opened(job.files);
  const bool is_one_netcdf = files.size() == 1 && is_netcdf(files[0]);
  if (job.pit && !is_one_netcdf) {
    throw UserError("--pit needs one fit, or one ArviZ file with observed_data and posterior_predictive");
  }
  std::unique_ptr<Pointwise> log_likelihood;
  std::unique_ptr<Pointwise> predictive;
  log_likelihood = stored_log_likelihood(files, job.names);
  if (job.pit) predictive = stored_predictive(files[0], log_likelihood->observations);
  LooResult result = cross_validate(*log_likelihood, predictive.get(), use_device);
  result.has_failed_verdict = is_one_netcdf && has_failed_verdict(files[0]);
  if (result.has_failed_verdict) {
    result.warnings.emplace_back("The fit has not converged, so do not trust these numbers.");
  }
  return result;
}

}  // namespace warpfrog
