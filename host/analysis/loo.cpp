#include "host/analysis/loo.hpp"

#include <fmt/core.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "diagnostics/device_usage.hpp"
#include "host/analysis/blocks.hpp"
#include "host/analysis/open_fit.hpp"
#include "host/analysis/summarize_files.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

LooSources open_sources(const LooJob& job) {
  const std::vector<fs::path> files = with_folders_opened(job.files);
  if (files.size() != 1 || !is_netcdf(files[0])) {
    if (job.pit)
      throw UserError(option_name("pit") +
                      " needs one fit, or one ArviZ file with observed_data and posterior_predictive");
    return {stored_log_likelihood(files, job.names)};
  }
  const fs::path& path = files[0];
  LooSources sources;
  if (job.names.log_lik.empty() && holds_model(path)) {
    const PointwiseOptions options{.observed = job.names.observed, .device = job.device};
    const std::shared_ptr<DrawnModel> drawn = open_fit(path, options);
    sources.log_likelihood = drawn->log_likelihood();
    if (job.pit) sources.predictive = drawn->recorded_draws();
  } else {
    sources.log_likelihood = stored_log_likelihood(files, job.names);
    if (job.pit) sources.predictive = stored_predictive(path, sources.log_likelihood->observations);
  }
  blame_file(path, [&] {
    const hdf5::Handle file = open_netcdf(path);
    sources.walkers = stored_walkers(file, sources.log_likelihood->chains);
    sources.has_failed_verdict = hdf5::number_attribute(file, "converged") == 0;
  });
  return sources;
}

std::vector<double> values_for_pit(const Pointwise& log_likelihood, const Pointwise& predictive) {
  std::vector<double> values;
  for (const Observation& observation : log_likelihood.observations) {
    if (observation.values.size() != 1) {
      throw UserError(fmt::format("{} needs one observed number for each log-likelihood, and {} has {}",
                                  option_name("pit"), observation.name,
                                  observation.values.empty() ? "none" : "several"));
    }
    values.push_back(observation.values[0]);
  }
  if (!std::ranges::equal(predictive.observations, log_likelihood.observations, {}, &Observation::index,
                          &Observation::index) ||
      predictive.chains != log_likelihood.chains || predictive.draws != log_likelihood.draws) {
    throw UserError(option_name("pit") +
                    " needs one predictive draw for each log-likelihood, but their shapes differ");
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
  if (result.has_failed_verdict)
    warnings.emplace_back("The fit has not converged, so do not trust these numbers.");
  if (totals.k_above() > 0) {
    const bool is_short = totals.k_threshold < 0.7;
    const auto is_severe = [](const ObservationLoo& one) { return one.pareto_k > 0.7; };
    const bool only_short =
        result.chains * result.draws < 100 || (is_short && std::ranges::none_of(result.pointwise, is_severe));
    warnings.push_back(fmt::format(
        "Pareto k is above {:.2f} for {} of {}, so elpd_loo is not reliable, and probably too high. {}",
        totals.k_threshold, totals.k_above(), counted(result.pointwise.size(), "observation"),
        only_short ? "Take more draws: the limit rises to 0.7 at 2,200."
                   : "Leaving one of them out changes the posterior too much to be estimated from this fit, "
                     "and more draws will hardly help. Look for outliers or errors in the data, and try a "
                     "likelihood with heavier tails. Where observations have parameters of their own, "
                     "integrate those out, or refit without each of these observations."));
  }
  if (totals.p_waic_above > 0) {
    warnings.push_back(fmt::format("p_waic is above {} for {}, so prefer LOO to WAIC.", p_waic_limit,
                                   counted(totals.p_waic_above, "observation")));
  }
  if (result.pointwise.size() == 1) {
    warnings.emplace_back(
        "There is only one observation, so leaving it out leaves only the prior. Is the log-likelihood a "
        "total, where one for each observation is needed?");
  }
  return warnings;
}

std::vector<ObservationLoo> stream_blocks(const LooSources& sources, bool use_device) {
  const std::shared_ptr<void> scratch = keep_summary_scratch();
  const Pointwise& shape = *sources.log_likelihood;
  const std::vector<double> observed =
      sources.predictive ? values_for_pit(shape, *sources.predictive) : std::vector<double>();
  const auto fill = [&](Pointwise& source, std::size_t first, std::size_t count,
                        std::vector<double>& buffer) {
    buffer.resize(count * shape.chains * shape.draws);
    source.compute(first, count, buffer);
    return DrawsView::dense(buffer.data(), count, shape.chains, shape.draws).in_ensembles_of(sources.walkers);
  };
  std::vector<ObservationLoo> pointwise;
  const auto take = [&](const LooDraws& draws) {
    const std::size_t first = pointwise.size();
    for (const ObservationLoo& one : pointwise_loo(draws, use_device)) {
      const std::size_t i = pointwise.size();
      if (std::isnan(one.p_waic))
        refuse_draws(shape.observations[i], draws.log_likelihood.slice(i - first, 1));
      pointwise.push_back(one);
    }
  };

  // Reading a file takes one thread, so the others work on the block before.
  std::array<std::vector<double>, 2> log_likelihoods;
  std::array<std::vector<double>, 2> predictions;
  tbb::task_group statistics;
  // A block with a NaN is computed again on the host, which writes the error message.
  const auto take_from_card = [&](std::size_t first, std::size_t count) {
    const std::optional<DrawsView> block = sources.log_likelihood->compute_on_card(first, count);
    if (!block) return false;
    statistics.wait();
    const std::vector<ObservationLoo> some = pointwise_loo({block->in_ensembles_of(sources.walkers)});
    if (std::ranges::any_of(some, [](const ObservationLoo& one) { return std::isnan(one.p_waic); }))
      return false;
    pointwise.insert(pointwise.end(), some.begin(), some.end());
    return true;
  };
  const std::size_t total = shape.observations.size();
  const std::size_t length = sources.predictive ? (block_length(shape) + 1) / 2 : block_length(shape);
  for (std::size_t first = 0, turn = 0; first < total; first += length, turn = 1 - turn) {
    const std::size_t count = std::min(length, total - first);
    if (use_device && !sources.predictive && take_from_card(first, count)) continue;
    LooDraws draws{fill(*sources.log_likelihood, first, count, log_likelihoods[turn])};
    if (sources.predictive) {
      draws.predictive = fill(*sources.predictive, first, count, predictions[turn]);
      draws.observed = &observed[first];
    }
    statistics.wait();
    statistics.run([&take, draws] { take(draws); });
  }
  statistics.wait();
  return pointwise;
}

}  // namespace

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

LooResult cross_validate(const LooJob& job) { return cross_validate_draws(open_sources(job), job.device); }

LooResult cross_validate_draws(const LooSources& sources, const std::string& device) {
  // An emulated device runs a model's kernels, but not Thrust.
  const bool use_device = device != "emulated" && wants_device(device);
  const Pointwise& shape = *sources.log_likelihood;
  if (shape.observations.empty()) throw UserError("there are no observations to leave out");
  LooResult result{shape.chains, shape.draws, shape.observations, shape.lines,
                   stream_blocks(sources, use_device)};
  result.totals = loo_totals(result.pointwise, result.chains * result.draws);
  if (sources.predictive) result.pit = loo_pit(result.pointwise);
  result.has_failed_verdict = sources.has_failed_verdict;
  result.warnings = advice(result);
  return result;
}

}  // namespace warpfrog
