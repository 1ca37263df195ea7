#include "host/inference/verdict/assessment.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "host/inference/chains/method.hpp"
#include "host/support/stop.hpp"

namespace warpfrog {
namespace {

SampleStats by_chain(const History& history) {
  SampleStats stats;
  const std::size_t size = history.stats.size();
  for (auto* reals : {&stats.lp, &stats.energy, &stats.acceptance_rate, &stats.step_size})
    reals->resize(size);
  for (auto* counts : {&stats.tree_depth, &stats.n_steps}) counts->resize(size);
  stats.diverging.resize(size);
  tbb::parallel_for(std::size_t{0}, history.chains, [&](std::size_t chain) {
    for (std::size_t draw = 0, i = chain * history.draws(); draw < history.draws(); ++draw, ++i) {
      const DrawStats& own = history.stats[history.row(draw, chain)];
      stats.lp[i] = own.log_density;
      stats.energy[i] = own.energy;
      stats.acceptance_rate[i] = own.acceptance;
      stats.step_size[i] = own.step_size;
      stats.tree_depth[i] = own.depth;
      stats.n_steps[i] = own.steps;
      stats.diverging[i] = own.diverged != 0;
    }
  });
  return stats;
}

void name_summaries(const Outputs& outputs, Draws& result) {
  result.summary.clear();
  result.summary.reserve(outputs.elements().size());
  for (const OutputElement& element : outputs.elements())
    result.summary.push_back({element.name, element.role == Variable::Role::parameter});
}

VisitBlock summarizer_of(Draws& result) {
  return [&](std::size_t first, const DrawsView& block) {
    for (const Summary& summary : summarize(block, {.superchains = result.superchains}))
      result.summary[first++].summary = summary;
  };
}

// Fills in the values and their summary, on a GPU as far as it can. It returns the summary of the log density
// if that was made there too. The host's copy of the draws is awaited last, since it may still be on its way.
std::optional<Summary> compute_outputs(const KeptDraws& kept, const Outputs& outputs, SampleResult& result) {
  const std::optional<DrawsOnCard> card = result.is_complete ? kept.on_card() : std::nullopt;
  const std::optional<DrawTable> computed =
      card ? outputs.compute_on_card(*card, kept.storage()) : std::nullopt;
  std::optional<Summary> log_density;
  if (computed && outputs.stage().is_on_card()) {
    name_summaries(outputs, result);
    outputs.for_each_block_on_card(*card, result.walkers, summarizer_of(result));
    log_density =
        summarize(card->log_densities().in_ensembles_of(result.walkers), {.superchains = result.superchains})
            .front();
  }
  const DrawTable points = kept.history().points();
  result.values = computed ? outputs.assemble(*computed, points) : outputs.compute(points, kept.storage());
  if (!result.is_complete) {
    name_summaries(outputs, result);
  } else if (!log_density) {
    summarize_outputs(outputs, result);
  }
  return log_density;
}

}  // namespace

double rough_ess(const KeptDraws& kept, Stage& stage) {
  if (const std::optional<DrawsOnCard> card = kept.on_card(); card && stage.is_on_card())
    return rough_ess(card->positions().in_ensembles_of(kept.walkers()));
  const History& history = kept.history();
  double least = undefined;
  stage.for_each_block(
      history.points().columns(0, history.dimension), history.walkers,
      [&](std::size_t, const DrawsView& block) { least = std::fmin(least, rough_ess(block)); });
  return least;
}

void summarize_outputs(const Outputs& outputs, Draws& result) {
  name_summaries(outputs, result);
  outputs.stage().for_each_block(result.values, result.walkers, summarizer_of(result));
}

RunEvidence assess(const KeptDraws& kept, const Outputs& outputs, const SampleOptions& options,
                   SampleResult& result) {
  result.draws = kept.draws();
  result.walkers = kept.walkers();
  result.values = {};
  result.stats = {};
  std::optional<Summary> log_density = compute_outputs(kept, outputs, result);

  const History& history = kept.history();
  result.chains = history.chains;
  result.stats = by_chain(history);
  drop_foreign_stats(sampler_of(options), result.stats);
  result.divergences = kept.divergences();
  result.max_depth_hits =
      std::count(result.stats.tree_depth.begin(), result.stats.tree_depth.end(), options.depth_limit());
  if (!result.is_complete) {
    result.verdict = incomplete_verdict();
    return {};
  }

  if (!log_density) {
    const DrawsView lp = DrawsView::dense(result.stats.lp.data(), 1, result.chains, result.draws);
    log_density = summarize(lp.in_ensembles_of(result.walkers), {.superchains = result.superchains}).front();
  }
  RunEvidence evidence{.chains = result.chains,
                       .draws = result.draws,
                       .ess_target = result.ess_target,
                       .log_density = *log_density,
                       .divergences = result.divergences,
                       .max_depth_hits = result.max_depth_hits,
                       .has_only_integers = history.dimension == 0,
                       .has_walkers = result.walkers > 0};
  if (!result.stats.energy.empty() && history.dimension > 0) {
    evidence.e_bfmi = e_bfmi(DrawsView::dense(result.stats.energy.data(), 1, result.chains, result.draws));
  }
  result.e_bfmi = undefined;
  for (const double fraction : evidence.e_bfmi) result.e_bfmi = std::fmin(result.e_bfmi, fraction);
  evidence.has_fixed_step = options.step_size.has_value();
  evidence.has_dense_metric = options.metric == MetricKind::dense;
  return evidence;
}

Verdict incomplete_verdict() {
  return {.warnings = {"The fit is incomplete: its run was stopped. `warpfrog resume` continues it."}};
}

void overrule(Verdict& verdict, std::string warning) {
  verdict.converged = false;
  verdict.draws_needed.reset();
  verdict.warnings.insert(verdict.warnings.begin(), std::move(warning));
}

void drop_unkept(const Outputs& outputs, Draws& result) {
  std::vector<bool> is_kept;
  std::size_t kept = 0;
  for (const OutputElement& element : outputs.elements()) {
    if (element.is_kept) result.summary[kept++] = result.summary[is_kept.size()];
    is_kept.push_back(element.is_kept);
  }
  result.values = result.values.select(is_kept);
  result.summary.resize(kept);
}

}  // namespace warpfrog
