#include "host/analysis/summarize_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "diagnostics/device_usage.hpp"
#include "host/analysis/rows.hpp"
#include "host/backends/gpus.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog {
namespace {

RunEvidence gather_evidence(const Fit& fit, const SummaryOptions& options) {
  const SampleResult& run = fit.run;
  const auto view = [&](const std::vector<double>& stat) {
    return DrawsView::dense(stat.data(), 1, run.chains, run.draws).in_ensembles_of(run.walkers);
  };
  RunEvidence evidence{.chains = run.chains, .draws = run.draws, .has_walkers = run.walkers > 0};
  if (!run.stats.lp.empty()) evidence.log_density = summarize(view(run.stats.lp), options).front();
  if (!run.stats.energy.empty()) evidence.e_bfmi = e_bfmi(view(run.stats.energy));
  evidence.divergences = run.stats.diverging.size() - std::ranges::count(run.stats.diverging, 0);
  if (fit.max_depth > 0) evidence.max_depth_hits = std::ranges::count(run.stats.tree_depth, fit.max_depth);
  return evidence;
}

}  // namespace

bool wants_device(const std::string& device) {
  if (device != "auto" && device != "cpu" && device != "cuda") {
    throw UserError(fmt::format("unknown device '{}': use auto, cpu or cuda", device));
  }
  if (device != "cuda") return false;
  DeviceChoice::parse(device).candidates();
  return can_summarize_on_device();
}

Fit summarize_files(const SummaryJob& job) {
  const bool use_device = wants_device(job.device);
  if (job.superchains && *job.superchains < 1)
    throw UserError(option_name("superchains") + " must be at least 1");
  const std::shared_ptr<void> scratch = keep_summary_scratch();
  Fit fit = read_fits(job.files);
  select_draws(fit, job.selection);
  SampleResult& run = fit.run;
  if (job.superchains) run.superchains = *job.superchains;
  const SummaryOptions options{
      .hdi_mass = job.hdi_mass, .superchains = run.superchains, .use_device = use_device};

  for (const Variable& variable : run.variables) {
    for (std::string& name : element_names(variable)) {
      run.summary.push_back({std::move(name), variable.role == Variable::Role::parameter});
    }
  }
  run.values.for_each_block([&](std::size_t first, const DrawsView& block) {
    for (const Summary& summary : summarize(block.in_ensembles_of(run.walkers), options)) {
      NamedSummary& element = run.summary[first++];
      element.summary = summary;
      // Other tools do not mark parameters, and a constant or a NaN taken for one would fail the verdict.
      element.is_parameter &= summary.sd > 0;
    }
  });

  const RunEvidence evidence = gather_evidence(fit, options);
  run.divergences = evidence.divergences;
  run.max_depth_hits = evidence.max_depth_hits;
  for (const double value : evidence.e_bfmi) run.e_bfmi = std::fmin(run.e_bfmi, value);
  if (!fit.has_verdict || !run.is_complete) {
    run.verdict = judge(run.summary, evidence);
    label_warnings(fit);
  }
  if (!run.is_complete) overrule(run.verdict, incomplete_verdict().warnings.front());
  fit.has_verdict = true;
  return fit;
}

}  // namespace warpfrog
