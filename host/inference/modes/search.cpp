#include "host/inference/modes/search.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/inference/modes/curvature.hpp"
#include "kernels/random/philox.hpp"

namespace warpfrog::modes {
namespace {

constexpr u32 purpose = 0x80000020U;

// A near climb starts at a draw, and a far one at a random point. A first stage only has to choose a basin.
constexpr ClimbOptions near_climb{.most_evaluations = 80}, far_climb{.most_evaluations = 150},
    first_stage{.most_evaluations = 25};

constexpr std::size_t typical_evaluations = 60;  // of a climb from afar
constexpr std::size_t fewest_climbs = 8, most_glance_climbs = 64, most_climbs = 4096;

// By the time that n climbs have reached one mode, another with a basin as large is unseen with chance 2^-n.
// The largest count also covers basins a fifth as large, and is needed only while new modes keep turning up.
constexpr std::size_t least_arrivals = 4, enough_arrivals = 8, ample_arrivals = 32;
constexpr double rare_discoveries = 0.02;

// Chains start within 2 of zero. A constrained parameter has spanned most of its range by 6.
constexpr double usual_radius = 2, constrained_radius = 6, widest_radius = 1000;

// Where a start comes from. The kinds take turns.
enum class Origin {
  // Data far from the prior can be explained as noise, in a mode whose basin covers nearly all starts. With
  // the scales held small for a while, the other parameters have to fit the data.
  small_scales,
  wide,
  usual,
  // A chain's point with a few coordinates drawn afresh, which finds modes that differ in those alone.
  partly_wide,
  prior,
  // Beside the heaviest mode so far, where its aliases lie. Such a climb is not independent of that mode.
  nearby,
  count,
};

// A local start differs from a known mode in only some coordinates.
bool is_local(Origin origin) { return origin == Origin::partly_wide || origin == Origin::nearby; }

class Searcher {
 public:
  Searcher(Objective& objective, const SearchPlan& plan)
      : objective_(objective), plan_(plan), atlas_(objective), spent_before_(objective.evaluations()) {}

  Search run() {
    climb_from_chains();
    if (atlas_.modes().empty()) return std::move(result_);
    climb_from_afar(std::clamp(plan_.glance_budget / typical_evaluations, fewest_climbs, most_glance_climbs));
    is_wide_ = plan_.has_several_modes || has_several_modes() || is_far_from_starts();
    // A wide search makes at least one round within its budget, since only it draws from the prior.
    while (is_wide_ && spent() < plan_.budget && result_.climbs < most_climbs) {
      const std::size_t affordable = (plan_.budget - spent()) / typical_evaluations;
      climb_from_afar(std::max(std::min({result_.climbs, affordable, batch_limit()}), fewest_climbs));
      if (has_seen_enough()) break;
    }
    result_.is_settled = !has_several_modes() || heaviest(atlas_.modes()).arrivals >= least_arrivals;
    for (std::size_t k = 0; has_several_modes() && k < plan_.chains.size(); ++k) {
      std::optional<std::size_t>& mode = result_.mode_of_chain[k];
      if (mode && has_jumped(plan_.chains[k], atlas_.modes()[*mode])) mode.reset();
    }
    result_.modes = std::move(atlas_.modes());
    return std::move(result_);
  }

  // The scales that were held may be those that explain the data as noise. This fits the other parameters at
  // small scales, then the scales to them, and then the others again. Other scales in the leader's own basin
  // would give a mass near that of `best`, so only a far greater one shows another mode.
  std::optional<Location> find_better_scales(const Mode& best) {
    if (!holds_scales_) return {};
    Climb last{.top = leader()};
    for (std::size_t i = 0; i < plan_.axes.size(); ++i) {
      if (plan_.axes[i] == Axis::scale) last.top.point[i] = std::min(last.top.point[i], 0.0);
    }
    for (const bool holds_scales : {true, false, true})
      last = climb(objective_, {holding(std::move(last.top), holds_scales)}, first_stage).front();
    const double margin = negligible_log_mass(leader());
    if (!(last.log_density > best.log_density + margin)) return {};
    if (!(weigh(objective_, last.top).log_mass > best.log_mass + margin)) return {};
    return Location{last.top.point, leader().scales};
  }

 private:
  const Location& leader() const { return plan_.chains.front(); }
  std::size_t spent() const { return objective_.evaluations() - spent_before_; }
  bool has_several_modes() const { return atlas_.modes().size() > 1; }
  bool has_scales() const { return std::ranges::count(plan_.axes, Axis::scale) > 0; }

  // A climb holds about twenty vectors, and all of them should fit in a hundred megabytes.
  std::size_t batch_limit() const { return std::min<std::size_t>(256, (1 << 19) / plan_.axes.size()); }

  // If a scale is this large, the usual starts all lie on one side of the posterior and say little about it.
  bool is_far_from_starts() const {
    for (std::size_t i = 0; i < plan_.axes.size(); ++i) {
      if (plan_.axes[i] == Axis::scale && leader().point[i] > constrained_radius) return true;
    }
    return false;
  }

  // The share of climbs that alone found their mode estimates the chance that the next finds a new one
  // (Good 1953).
  bool has_seen_enough() const {
    const auto lone = std::ranges::count(atlas_.modes(), 1, &Mode::arrivals);
    const bool is_discovering =
        static_cast<double>(lone) > rare_discoveries * static_cast<double>(result_.climbs);
    const Mode& best = heaviest(atlas_.modes());
    if (!is_discovering) return best.arrivals >= enough_arrivals;
    // Broad modes of nearly equal mass, as those that fit only noise, say nothing of the narrow ones.
    const double floor = best.log_mass - negligible_log_mass(best.peak);
    const auto rivals =
        std::ranges::count_if(atlas_.modes(), [&](const Mode& own) { return own.log_mass > floor; });
    return rivals == 1 && best.arrivals >= ample_arrivals;
  }

  // A hierarchical density rises without bound as a scale shrinks, or for long as one grows. With
  // the scales held at the leader's values, it has modes that can be compared.
  void climb_from_chains() {
    std::vector<Location> starts = plan_.chains;
    for (Location& start : starts) hold_at_leader(start);
    std::vector<Climb> climbs = climb(objective_, starts, near_climb);
    const auto converged = std::ranges::count(climbs, Climb::End::converged, &Climb::end);
    holds_scales_ = has_scales() && 2 * converged <= std::ssize(climbs);
    if (holds_scales_) {
      for (Location& start : starts) hold_at_leader(start);
      climbs = climb(objective_, std::move(starts), far_climb);
    }
    for (const Climb& own : climbs) result_.mode_of_chain.push_back(record(own, true));
  }

  // A climb may step over a valley, and then ends in a mode that its chain does not sample.
  bool has_jumped(Location chain, const Mode& mode) {
    constexpr int parts = 8;
    hold_at_leader(chain);
    std::vector<double> path;
    for (int part = 0; part < parts; ++part) {
      for (std::size_t i = 0; i < chain.point.size(); ++i)
        path.push_back(chain.point[i] + (mode.peak.point[i] - chain.point[i]) * part / parts);
    }
    const std::vector<double> heights = objective_(path).log_densities;
    return std::ranges::min(heights) < heights.front() - 1;
  }

  std::optional<std::size_t> record(const Climb& climb, bool is_independent) {
    const std::optional<std::size_t> mode = atlas_.add(climb);
    if (mode && is_independent) ++atlas_.modes()[*mode].arrivals;
    ++result_.climbs;
    return mode;
  }

  void climb_from_afar(std::size_t count) {
    std::vector<Origin> origins;
    std::vector<Location> starts, staged;
    for (std::size_t k = 0; k < std::min(count, std::max(batch_limit(), fewest_climbs)); ++k) {
      origins.push_back(origin_of(drawn_));
      starts.push_back(propose(origins.back(), drawn_++));
      if (origins.back() == Origin::small_scales) staged.push_back(holding(starts.back(), true));
    }
    const std::vector<Climb> stages = climb(objective_, std::move(staged), first_stage);
    for (std::size_t k = 0, next = 0; k < starts.size(); ++k) {
      if (origins[k] == Origin::small_scales) starts[k].point = stages[next++].top.point;
      hold_at_leader(starts[k]);
    }
    const std::vector<Climb> climbs = climb(objective_, std::move(starts), far_climb);
    for (std::size_t k = 0; k < climbs.size(); ++k) {
      // A start that shares most coordinates with a chain says nothing new about that chain's mode.
      const std::optional<std::size_t> mode = record(climbs[k], false);
      if (mode && (!is_local(origins[k]) || atlas_.modes()[*mode].arrivals == 0))
        ++atlas_.modes()[*mode].arrivals;
    }
  }

  Origin origin_of(std::size_t index) const {
    const auto origin = static_cast<Origin>(index % static_cast<std::size_t>(Origin::count));
    if (origin == Origin::small_scales && (holds_scales_ || !has_scales())) return Origin::wide;
    if (origin == Origin::prior && !(is_wide_ && plan_.draw_prior)) return Origin::wide;
    return origin == Origin::nearby && !is_wide_ ? Origin::usual : origin;
  }

  // Integers keep the leader's values.
  Location propose(Origin origin, std::size_t index) const {
    RandomStream random(plan_.seed, index, purpose);
    const auto log_uniform = [&](double low, double high) {
      return low * std::pow(high / low, random.uniform());
    };
    const bool is_wide = origin == Origin::wide || origin == Origin::partly_wide;
    const double radius = is_wide ? log_uniform(usual_radius, widest_radius) : usual_radius;
    const double reach = log_uniform(5, 300);
    const auto dimension = static_cast<double>(plan_.axes.size());
    const double share = is_local(origin) ? std::min(0.5, log_uniform(1, dimension) / dimension) : 1;
    const Point from_prior = origin == Origin::prior ? plan_.draw_prior(index) : Point();
    const Location& best = heaviest(atlas_.modes()).peak;
    Location start = leader();
    if (origin == Origin::nearby) start.point = best.point;
    for (std::size_t i = 0; i < plan_.axes.size(); ++i) {
      const Axis axis = plan_.axes[i];
      if (axis == Axis::integer || random.uniform() > share) continue;
      const double unit = 2 * random.uniform() - 1;
      start.point[i] = unit * (axis == Axis::unbounded ? radius : std::min(radius, constrained_radius));
      if (origin == Origin::small_scales && axis == Axis::scale) start.point[i] -= usual_radius;
      if (origin == Origin::nearby) start.point[i] = best.point[i] + unit * reach * best.scales[i];
      if (!from_prior.empty() && std::isfinite(from_prior[i])) start.point[i] = from_prior[i];
    }
    return start;
  }

  // Holds the scale parameters, or else all the others.
  Location holding(Location location, bool holds_scales) const {
    for (std::size_t i = 0; i < plan_.axes.size(); ++i)
      location.scales[i] = (plan_.axes[i] == Axis::scale) == holds_scales ? 0 : leader().scales[i];
    return location;
  }

  // All climbs must hold the same coordinates at the same values, or their modes could not be compared.
  void hold_at_leader(Location& location) const {
    for (std::size_t i = 0; i < plan_.axes.size(); ++i) {
      if (plan_.axes[i] != Axis::integer && !(holds_scales_ && plan_.axes[i] == Axis::scale)) continue;
      location.point[i] = leader().point[i];
      location.scales[i] = 0;
    }
  }

  Objective& objective_;
  const SearchPlan& plan_;
  Atlas atlas_;
  Search result_;
  std::size_t spent_before_;
  std::size_t drawn_ = 0;  // how many starts have been drawn
  bool holds_scales_ = false;
  bool is_wide_ = false;
};

}  // namespace

Search search_modes(Objective& objective, const SearchPlan& plan) {
  Searcher searcher(objective, plan);
  Search search = searcher.run();
  if (search.modes.empty()) return search;
  if (const std::optional<Location> better = searcher.find_better_scales(heaviest(search.modes))) {
    SearchPlan second_plan = plan;
    second_plan.chains = {*better};
    const Search second = Searcher(objective, second_plan).run();
    search.modes.insert(search.modes.end(), second.modes.begin(), second.modes.end());
    search.climbs += second.climbs;
    search.is_settled = second.is_settled && !second.modes.empty();
  }
  return search;
}

}  // namespace warpfrog::modes
