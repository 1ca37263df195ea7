#include "host/inference/adaptation/moves.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "host/inference/chains/walkers.hpp"
#include "host/inference/modes/chain_objective.hpp"
#include "host/inference/starts/prior_starts.hpp"

namespace warpfrog {
namespace {

using modes::Location, modes::Mode;
using Finding = modes::StuckPlace::Finding;

constexpr u32 placing_purpose = 0x80000021U;

// Chains that share a start seldom part ways, so one of each superchain stands for the rest.
constexpr std::size_t most_weighed_groups = 64;

// How many chains the search climbs from, before and after the chains have shown several modes.
constexpr std::size_t few_climbers = 4, many_climbers = 8;

// The search's budgets count multiply-adds: a few milliseconds for the first look, and a few tenths of a
// second for a wide search. A costly model gets as many evaluations as a short run instead.
constexpr double glance_work = 1e7, search_work = 2e9, least_search_evaluations = 1e4;

// A mode with a thousandth of the mass is worth a visit. Three are enough to show that there are several.
constexpr double least_log_weight_to_visit = -7;
constexpr std::size_t most_visits = 3;

// Returns the heaviest of `chains` in each group, sorted with the heaviest first.
std::vector<std::size_t> heaviest_of_groups(const std::vector<std::size_t>& chains,
                                            const std::vector<Standing>& standings, std::size_t group_size) {
  const auto log_mass = [&](std::size_t chain) { return standings[chain].log_mass; };
  std::map<std::size_t, std::size_t> of_group;
  for (const std::size_t chain : chains) {
    std::size_t& best = of_group.try_emplace(chain / group_size, chain).first->second;
    if (log_mass(chain) > log_mass(best)) best = chain;
  }
  std::vector<std::size_t> heaviest;
  for (const auto& entry : of_group) heaviest.push_back(entry.second);
  std::ranges::stable_sort(heaviest, std::greater(), log_mass);
  return heaviest;
}

std::vector<std::size_t> indexes_where(std::size_t count, const std::function<bool(std::size_t)>& holds) {
  std::vector<std::size_t> indexes = first_indexes(count);
  std::erase_if(indexes, std::not_fn(holds));
  return indexes;
}

}  // namespace

Mover::Mover(ChainSet& chain_set, const Model& model, const SampleOptions& options, MoverState& state)
    : chain_set_(chain_set),
      model_(model),
      options_(options),
      state_(state),
      objective_(modes::objective_of(chain_set)) {}

std::size_t Mover::group_size() const {
  const std::size_t groups = std::min(chain_set_.superchains, most_weighed_groups);
  return (chain_set_.chains + groups - 1) / groups;
}

// A standing's log density has the independent labels summed out.
modes::ChainPlace Mover::place_of(std::size_t chain, const Standing& standing) {
  modes::ChainPlace place{modes::location_of(chain_set_, chain)};
  if (chain_set_.integer_count > 0)
    place.log_integer_volume = standing.log_density - objective_(place.location.point).log_densities.front();
  return place;
}

std::vector<std::size_t> Mover::release(const std::vector<std::size_t>& stuck,
                                        const std::vector<Standing>& standings, int iteration,
                                        std::vector<std::size_t>& placed) {
  if (stuck.empty() || chain_set_.dimension() == 0) return stuck;
  const std::vector<std::size_t> weighed = heaviest_of_groups(stuck, standings, group_size());
  std::vector<modes::ChainPlace> chains;
  for (const std::size_t chain : weighed) chains.push_back(place_of(chain, standings[chain]));
  const auto leader = std::ranges::max_element(
      standings, {}, [](const Standing& own) { return own.is_straggler() ? -HUGE_VAL : own.log_mass; });
  const std::vector<modes::StuckPlace> places =
      modes::weigh_stuck(objective_, place_of(leader - standings.begin(), *leader), chains);

  // A chain has found a mode that the search missed, so there may be more.
  if (leader->log_mass > state_.searched_log_mass + modes::negligible_log_mass(chains.front().location) &&
      std::ranges::count(places, Finding::negligible_mode, &modes::StuckPlace::finding) > 0) {
    state_.search = MoverState::Search::waiting;
  }

  std::vector<std::size_t> released;
  for (std::size_t k = 0; k < weighed.size(); ++k) {
    std::vector<std::size_t> group = stuck;
    std::erase_if(group,
                  [&](std::size_t chain) { return chain / group_size() != weighed[k] / group_size(); });
    const auto& [finding, location, log_weight] = places[k];
    if (finding == Finding::real) {
      state_.next_weighing = iteration + iteration / 2;
    } else if (finding == Finding::below_real_mode) {
      state_.next_weighing = iteration + iteration / 2;
      put(group, location);
      placed.insert(placed.end(), group.begin(), group.end());
      record({MoveKind::to_mode, group.size(), location.point, log_weight});
    } else {
      released.insert(released.end(), group.begin(), group.end());
      record({finding == Finding::negligible_mode ? MoveKind::from_mode : MoveKind::from_slope, group.size(),
              location.point, log_weight});
    }
  }
  return released;
}

std::vector<std::size_t> Mover::search(const std::vector<Standing>& standings,
                                       const std::vector<std::uint8_t>& restarted) {
  state_.search = MoverState::Search::settled;
  const bool has_several_modes =
      std::ranges::count(state_.moves, MoveKind::from_slope, &Move::kind) < std::ssize(state_.moves);
  if (chain_set_.dimension() == 0) return {};
  const auto has_mass = [&](std::size_t chain) { return !standings[chain].is_straggler(); };
  std::vector<std::size_t> independent = indexes_where(
      chain_set_.chains, [&](std::size_t chain) { return has_mass(chain) && !restarted[chain]; });
  if (independent.empty()) independent = {indexes_where(chain_set_.chains, has_mass).front()};
  independent = heaviest_of_groups(independent, standings, group_size());

  PriorStarts prior(model_, options_.seed);
  const double work = modes::work_per_evaluation(chain_set_);
  modes::SearchPlan plan{
      .axes = modes::axes_of(model_),
      .draw_prior = [&](std::size_t index) { return chain_set_.from_model(prior.draw(index)); },
      .seed = options_.seed + chain_set_.transitions,
      .has_several_modes = has_several_modes,
      .glance_budget = static_cast<std::size_t>(glance_work / work),
      .budget = static_cast<std::size_t>(std::max(search_work / work, least_search_evaluations))};
  const std::size_t count = std::min(independent.size(), has_several_modes ? many_climbers : few_climbers);
  std::vector<std::size_t> climbers;
  for (std::size_t k = 0; k < count; ++k) {
    climbers.push_back(independent[k * independent.size() / count]);
    plan.chains.push_back(modes::location_of(chain_set_, climbers.back()));
  }
  const modes::Search found = modes::search_modes(objective_, plan);
  state_.searched_log_mass = standings[climbers.front()].log_mass;
  state_.modes = found.modes.size();
  state_.climbs = found.climbs;
  if (!found.is_settled) state_.search = MoverState::Search::unsettled;
  if (found.modes.empty()) return {};

  const double greatest = modes::heaviest(found.modes).log_mass;
  if (const std::optional<std::size_t> leading = found.mode_of_chain.front())
    state_.searched_log_mass += greatest - found.modes[*leading].log_mass;
  std::vector<std::size_t> unvisited = indexes_where(found.modes.size(), [&](std::size_t mode) {
    return found.modes[mode].log_mass > greatest + least_log_weight_to_visit;
  });
  state_.real_modes = unvisited.size();
  std::erase_if(unvisited,
                [&](std::size_t mode) { return std::ranges::count(found.mode_of_chain, mode) > 0; });
  if (unvisited.empty()) return {};
  std::ranges::stable_sort(unvisited, std::greater(),
                           [&](std::size_t mode) { return found.modes[mode].log_mass; });
  unvisited.resize(std::min(unvisited.size(), most_visits));
  // The heaviest mode always gets chains, because the spare groups may be the only ones that were in it.
  const std::size_t best = &modes::heaviest(found.modes) - found.modes.data();
  if (std::ranges::count(unvisited, best) == 0) unvisited.push_back(best);
  std::vector<std::size_t> groups = spare_groups(found, climbers, restarted);
  // If the climbs found no spare group, the lightest chain's group is the least likely to be needed.
  if (groups.empty() && chain_set_.chains >= few_climbers * group_size()) {
    const std::size_t lightest =
        std::ranges::min_element(standings, {}, &Standing::log_mass) - standings.begin();
    groups = {lightest / group_size()};
  }
  if (groups.empty()) state_.search = MoverState::Search::unvisited;
  std::vector<std::size_t> placed;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const Mode& mode = found.modes[unvisited[k % unvisited.size()]];
    const std::vector<std::size_t> group = indexes_where(
        chain_set_.chains, [&](std::size_t chain) { return chain / group_size() == groups[k]; });
    put(group, mode.peak);
    placed.insert(placed.end(), group.begin(), group.end());
    record({MoveKind::to_mode, group.size(), mode.peak.point, mode.log_mass - greatest});
  }
  return placed;
}

// Returns groups that can move: their mode has no mass or keeps other chains. At most half of all may move.
std::vector<std::size_t> Mover::spare_groups(const modes::Search& found,
                                             const std::vector<std::size_t>& climbers,
                                             const std::vector<std::uint8_t>& restarted) const {
  const Mode& best = modes::heaviest(found.modes);
  std::vector<std::size_t> groups;
  for (std::size_t k = climbers.size(); k-- > 0;) {
    const std::optional<std::size_t> mode = found.mode_of_chain[k];
    if (!mode) continue;
    const bool is_negligible =
        found.modes[*mode].log_mass < best.log_mass - modes::negligible_log_mass(best.peak);
    if (is_negligible || std::ranges::count(std::span(found.mode_of_chain).first(k), mode) > 0)
      groups.push_back(climbers[k] / group_size());
  }
  const std::size_t size = group_size(), count = chain_set_.chains / size;
  for (std::size_t group = 0; group < count; ++group) {
    const bool is_a_copy = std::ranges::count(std::span(restarted).subspan(group * size, size), 0) == 0;
    if (is_a_copy && std::ranges::count(groups, group) == 0) groups.push_back(group);
  }
  groups.resize(std::min(groups.size(), std::max<std::size_t>(count / 2, 1)));
  return groups;
}

// Puts the chains about as far from the peak as a draw would be, with a step that suits the mode.
void Mover::put(const std::vector<std::size_t>& chains, const Location& peak) {
  RandomStream random(options_.seed, chains.front(), placing_purpose);
  modes::Point point = peak.point;
  double narrowing = 1;
  for (std::size_t i = 0; i < chain_set_.dimension(); ++i) {
    if (peak.scales[i] == 0) continue;
    point[i] += peak.scales[i] * random.normal() / 2;
    narrowing = std::min(narrowing, peak.scales[i] / chain_set_.metric.scale[i]);
  }
  const double fall = objective_(peak.point).log_densities.front() - objective_(point).log_densities.front();
  const bool is_typical = fall < modes::negligible_log_mass(peak) + static_cast<double>(point.size());
  chain_set_.place(std::span(chains).first(1), is_typical ? point : peak.point);
  chain_set_.step_sizes[chains.front()] *= narrowing;
  chain_set_.copy_chains(std::vector(chains.size() - 1, chains.front()), std::span(chains).subspan(1));
  if (chain_set_.walkers > 0) scatter_walkers(chain_set_, chains);
}

// Merges the move with an earlier one at the same place. Climbs to one mode agree to several digits.
void Mover::record(Move move) {
  move.point = chain_set_.to_model(std::move(move.point));
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 0.02 * (1 + std::abs(a)); };
  const auto same = std::ranges::find_if(state_.moves, [&](const Move& earlier) {
    return earlier.kind == move.kind &&
           (move.kind == MoveKind::from_slope || (std::abs(earlier.log_weight - move.log_weight) < 0.5 &&
                                                  std::ranges::equal(earlier.point, move.point, is_near)));
  });
  if (same == state_.moves.end()) return state_.moves.push_back(std::move(move));
  move.chains = same->chains += move.chains;
  if (move.log_weight > same->log_weight) *same = std::move(move);
}

}  // namespace warpfrog
