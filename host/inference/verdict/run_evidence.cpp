#include "host/inference/verdict/run_evidence.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "host/inference/draws/outputs.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "host/support/option_text.hpp"
#include "host/support/wording.hpp"
#include "models/library/value.hpp"
#include "models/stan/observed/prior.hpp"

namespace warpfrog {
namespace {

// An unstable trajectory often turns back before its error counts as a divergence. It then has an acceptance
// below this, which about one transition in 10,000 has in a healthy run.
constexpr double hopeless_acceptance = 1e-4;
constexpr std::size_t transitions_per_hopeless_one = 1000, most_transitions_to_scan = 1 << 16;

// Names the parameters in which a point is farthest from the draws, as in "period = 7.49, a = -0.31".
std::string describe_point(const Model& model, std::span<const double> point,
                           std::span<const NamedSummary> summary) {
  constexpr std::size_t most_named = 3;
  std::size_t outputs = 0;
  for (const Variable& variable : model.output_variables()) outputs += element_count(variable.dims);
  std::vector<double> values(outputs);
  model.interpret_parameters(point, values);
  std::vector<std::size_t> order =
      first_indexes(std::ranges::count(summary, true, &NamedSummary::is_parameter));
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t i) {
    return std::fmax(std::abs(values[i] - summary[i].summary.mean) / summary[i].summary.sd, 0);
  });
  std::string text;
  for (const std::size_t i : std::span(order).first(std::min(order.size(), most_named)))
    text += fmt::format("{}{} = {:.4g}", text.empty() ? "" : ", ", summary[i].name, values[i]);
  return text;
}

// Tails are in the chains' coordinates, and kept draws in the model's.
std::vector<double> count_draws_in(const std::vector<StiffTail>& tails, const ChainSet& chain_set) {
  const History& history = chain_set.kept.history();
  std::vector<double> counts(tails.size());
  for (std::size_t draw = 0; draw < history.draws() && !tails.empty(); ++draw) {
    std::vector<double> points;
    for (std::size_t chain = 0; chain < history.chains; ++chain)
      std::ranges::copy(point_of(history, draw, chain), std::back_inserter(points));
    points = chain_set.from_model(std::move(points));
    const std::size_t width = points.size() / history.chains;
    for (std::size_t k = 0; k < tails.size(); ++k) {
      for (std::size_t at = tails[k].coordinate; at < points.size(); at += width)
        counts[k] += tails[k].side * points[at] >= tails[k].side * tails[k].edge;
    }
  }
  return counts;
}

}  // namespace

bool shows_instability(const KeptDraws& kept, std::size_t first) {
  if (kept.divergences(first) > 0) return true;
  const History& history = kept.history();
  const std::size_t count = std::min(history.stats.size() - history.row(first, 0), most_transitions_to_scan);
  const std::size_t hopeless =
      std::ranges::count_if(std::span(history.stats).last(count),
                            [](const DrawStats& own) { return own.acceptance < hopeless_acceptance; });
  return hopeless >= std::max<std::size_t>(2, count / transitions_per_hopeless_one);
}

std::vector<double> draws_for_probe(const KeptDraws& kept, std::size_t first) {
  const History& history = kept.history();
  const std::size_t length = history.draws() - first, rows = length * history.chains;
  const std::size_t count = std::min(rows, draws_to_probe);
  std::vector<double> draws;
  for (std::size_t k = 0; k < count; ++k) {
    // Draws are counted from the end, so that each of very many chains gives its last draw.
    const std::size_t back = k * rows / count;
    const std::vector<double> point = point_of(history, history.draws() - 1 - back % length, back / length);
    draws.insert(draws.end(), point.begin(), point.end());
  }
  return draws;
}

void add_step_evidence(const WarmupState& warmup, const ChainSet& chain_set, std::size_t coarse_draws,
                       RunEvidence& evidence) {
  const Stability& stability = warmup.stability;
  if (stability.step == 0) return;
  const History& history = chain_set.kept.history();
  evidence.step_excess =
      std::ranges::max_element(history.stats, {}, &DrawStats::step_size)->step_size / stability.step;
  evidence.max_halvings = coarse_draws > 0 ? 0 : warmup.max_halvings;
  const std::vector<double> counts = count_draws_in(stability.tails, chain_set);
  for (std::size_t k = 0; k < counts.size(); ++k) {
    const double beyond = counts[k];
    if (evidence.expected_stiff_draws > 0 && beyond >= evidence.stiff_draws) continue;
    evidence.stiff_draws = beyond;
    evidence.expected_stiff_draws = stability.tails[k].mass * static_cast<double>(history.stats.size());
  }
}

void judge_search(const MoverState& state, Verdict& verdict) {
  if (state.search == MoverState::Search::unsettled) {
    overrule(verdict,
             fmt::format("The posterior has many modes: {} found {}, and so few reached the best that a "
                         "better one may be unseen. Narrow the priors or the bounds to the values that "
                         "are plausible.",
                         counted(state.climbs, "climb"), state.modes));
  } else if (state.search == MoverState::Search::unvisited) {
    overrule(verdict,
             fmt::format("The posterior has another mode of real mass, and no chain could be spared to "
                         "sample it. Use more {}.",
                         option_name("chains")));
  } else if (!verdict.converged && state.real_modes > 1) {
    verdict.warnings.push_back(
        fmt::format("A search found {} modes of real mass. The share of the chains in each does not tell its "
                    "probability. If they only swap labels or signs, add a constraint that picks one.",
                    state.real_modes));
  }
}

std::optional<ProgramTraits> traits_of(const Model& model, const ChainSet& chain_set) {
  const std::vector<stan::ParameterPrior> priors = stan::describe_priors(model);
  if (priors.empty()) return {};
  const std::vector<std::string> mapped = chain_set.mapped_parameters();
  ProgramTraits traits;
  for (const stan::ParameterPrior& prior : priors) {
    if (!prior.is_proper) traits.improper.push_back(prior.name);
    if (prior.is_centred && std::ranges::count(mapped, prior.name) == 0) traits.centred.push_back(prior.name);
  }
  return traits;
}

std::vector<MovedChains> describe_moves(const MoverState& state, const Model& model,
                                        std::span<const NamedSummary> summary) {
  std::vector<MovedChains> moves;
  for (const Move& move : state.moves)
    moves.push_back({move.kind, move.chains, describe_point(model, move.point, summary), move.log_weight});
  std::ranges::stable_sort(moves, std::greater(), &MovedChains::chains);
  return moves;
}

std::string sentence_for(const MovedChains& moved) {
  const std::string subject =
      counted(moved.chains, "chain") + (moved.chains == 1 ? " was moved" : " were moved");
  if (moved.kind == MoveKind::to_mode)
    return fmt::format("{} to a mode that a search found, at {}.", subject, moved.place);
  const double decades = std::floor(-moved.log_weight / std::log(10.0));
  const std::string share =
      decades < 300 ? fmt::format("about 1e-{:.0f} of the mass", decades) : "none of the mass";
  return fmt::format("{} from {} at {}, with {}.", subject,
                     moved.kind == MoveKind::from_mode ? "a mode" : "slopes, the highest", moved.place,
                     share);
}

}  // namespace warpfrog
