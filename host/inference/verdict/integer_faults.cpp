#include "host/inference/verdict/integer_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/inference/chains/integers.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/verdict/assessment.hpp"
#include "models/graph/integers/blankets.hpp"

namespace warpfrog {
namespace {

constexpr double largest_integer = std::numeric_limits<int>::max();

// These limit the search for frozen integers. Each integer that never moved costs two evaluations. One that
// cannot step alone is paired with the latest such steps, since tied integers tend to be declared together.
constexpr std::size_t most_suspects = 1024, most_partner_steps = 32;

// A state that is this much less likely, on the log scale, could well be missed.
constexpr double negligible_log_weight = -7;

// A far peak that is at least this likely, against one draw, would have been visited if it could be reached.
constexpr double notable_log_weight = -3;

// The scan for far modes takes about 200 evaluations for each integer.
constexpr std::size_t most_scanned = 16;

struct Element {
  std::string_view variable;
  std::size_t index;  // among all integers
  double lower, upper;
  double least = 0, greatest = 0;  // of its draws
  std::size_t near_limit = 0;      // how many draws are near the 32-bit limit
};

std::vector<Element> elements_of(const std::vector<Support>& supports) {
  std::vector<Element> elements;
  for (const Support& support : supports) {
    for (std::size_t i = 0; i < support.lower.size(); ++i)
      elements.push_back({support.name, elements.size(), support.lower[i], support.upper[i]});
  }
  return elements;
}

void find_ranges(const History& history, std::vector<Element>& elements) {
  const DrawTable integers = history.points().columns(history.dimension, history.integers_per_draw);
  integers.for_each_dense_block(integers.block(), [&](std::size_t first, const DrawsView& block) {
    for (std::size_t k = 0; k < block.variables; ++k) {
      Element& element = elements[first + k];
      const std::span<const double> draws(block.slice(k, 1).data, integers.rows());
      element.least = std::ranges::min(draws);
      element.greatest = std::ranges::max(draws);
      if (element.lower > -largest_integer && element.upper < largest_integer) continue;
      element.near_limit = std::ranges::count_if(draws, [&](double x) {
        return (x > 0 ? element.upper : -element.lower) >= largest_integer &&
               std::abs(x) > 0.9 * largest_integer;
      });
    }
  });
}

struct Step {
  Element element;
  double by;
};

// The density around one draw.
class Neighbourhood {
 public:
  Neighbourhood(const History& history, Backend& backend)
      : backend_(backend),
        centre_(point_of(history, history.draws() - 1, 0)),
        first_integer_(history.dimension),
        log_density_(backend.evaluate(centre_.data(), 1).log_densities.front()) {}

  double value_of(const Element& element) const { return centre_[first_integer_ + element.index]; }

  std::vector<Step> steps_within_bounds(const Element& element) const {
    std::vector<Step> steps;
    if (value_of(element) > element.lower) steps.push_back({element, -1});
    if (value_of(element) < element.upper) steps.push_back({element, 1});
    return steps;
  }

  // The log ratios to the centre's density, after `base` and then each one of `steps`.
  std::vector<double> log_weights(const Step& base, const std::vector<Step>& steps) const {
    if (steps.empty()) return {};
    std::vector<double> points;
    for (const Step& step : steps) {
      const std::size_t integers = points.size() + first_integer_;
      points.insert(points.end(), centre_.begin(), centre_.end());
      points[integers + base.element.index] += base.by;
      points[integers + step.element.index] += step.by;
    }
    std::vector<double> weights = backend_.evaluate(points.data(), steps.size()).log_densities;
    for (double& weight : weights) weight = std::fmax(weight - log_density_, -HUGE_VAL);
    return weights;
  }

  double best_log_weight(const Step& base, const std::vector<Step>& steps) const {
    return steps.empty() ? -HUGE_VAL : std::ranges::max(log_weights(base, steps));
  }

 private:
  Backend& backend_;
  std::vector<double> centre_;
  std::size_t first_integer_;
  double log_density_;
};

// An integer that never moves may simply be certain. It is frozen if it cannot take a step alone, while a
// step together with another such integer leads to a state that the chains should have visited.
const Element* find_frozen(const Neighbourhood& around, const std::vector<Element>& elements) {
  std::vector<Step> barred;
  std::size_t suspects = 0;
  for (const Element& element : elements) {
    if (element.lower == element.upper || element.least < element.greatest) continue;
    if (++suspects > most_suspects) break;
    const std::vector<Step> steps = around.steps_within_bounds(element);
    if (around.best_log_weight({element, 0}, steps) > -HUGE_VAL) continue;
    for (const Step& step : steps) {
      if (around.best_log_weight(step, barred) > negligible_log_weight) return &element;
    }
    barred.insert(barred.end(), steps.begin(), steps.end());
    barred.erase(barred.begin(),
                 barred.end() - std::min<std::ptrdiff_t>(std::ssize(barred), most_partner_steps));
  }
  return nullptr;
}

// The highest point between the ends of two steps, if there is one peak. Returns its step and log weight.
std::pair<double, double> peak_between(const Neighbourhood& around, const Element& element, double from,
                                       double to) {
  constexpr int intervals = 15;
  while (true) {
    std::vector<Step> steps;
    for (int i = 0; i <= intervals; ++i)
      steps.push_back({element, std::round(from + (to - from) * i / intervals)});
    const std::vector<double> weights = around.log_weights({element, 0}, steps);
    const auto best = static_cast<int>(std::ranges::max_element(weights) - weights.begin());
    if (std::abs(to - from) <= intervals) return {steps[best].by, weights[best]};
    from = steps[std::max(best - 1, 0)].by;
    to = steps[std::min(best + 1, intervals)].by;
  }
}

// Looks towards `bound` for a peak that the draws never reached, beyond a valley that jumps seldom cross.
std::optional<double> find_far_mode(const Neighbourhood& around, const Element& element, double bound) {
  constexpr double growth = 1.25, valley_depth = 10;
  constexpr int most_peaks = 4;
  const double centre = around.value_of(element), room = bound - centre;
  std::vector<Step> steps = {{element, 0}};
  while (steps.back().by != room) {
    const double distance = std::min(std::floor(growth * std::abs(steps.back().by)) + 1, std::abs(room));
    steps.push_back({element, std::copysign(distance, room)});
  }
  const std::vector<double> weights = around.log_weights({element, 0}, steps);
  double lowest = 0;
  for (std::size_t i = 1, peaks = 0; i < steps.size() && peaks < most_peaks; ++i) {
    lowest = std::min(lowest, weights[i - 1]);
    const std::size_t next = std::min(i + 1, steps.size() - 1);
    if (weights[i] <= weights[i - 1] || weights[i] < weights[next]) continue;
    ++peaks;
    const auto [step, weight] = peak_between(around, element, steps[i - 1].by, steps[next].by);
    const bool is_unseen = centre + step < element.least || centre + step > element.greatest;
    if (is_unseen && weight > std::max(notable_log_weight, lowest + valley_depth)) return centre + step;
  }
  return {};
}

void judge_far_modes(const Neighbourhood& around, const std::vector<Element>& elements, Verdict& verdict) {
  std::size_t scanned = 0;
  for (const Element& element : elements) {
    // A Gibbs step sees every value.
    if (element.upper - element.lower < max_enumerated) continue;
    if (++scanned > most_scanned) return;
    for (const double bound : {element.lower, element.upper}) {
      const std::optional<double> mode = find_far_mode(around, element, bound);
      if (!mode) continue;
      return overrule(verdict, fmt::format("The posterior has another mode, where {} is {}, that no chain "
                                           "reached. Bound it to one mode, or sample the mode as a label.",
                                           element.variable, *mode));
    }
  }
}

}  // namespace

void judge_integers(const Model& model, const History& history, Backend& backend, Verdict& verdict) {
  if (model.integers() == 0) return;
  const std::vector<Support> supports = integer_supports(model);
  std::vector<Element> elements = elements_of(supports);
  find_ranges(history, elements);
  const auto pressing = std::ranges::find_if(
      elements, [&](const Element& own) { return 1000 * own.near_limit > history.stats.size(); });
  if (pressing != elements.end()) {
    overrule(verdict, fmt::format("The draws of {} reach the limit of a 32-bit integer, which cuts off the "
                                  "posterior. Give it a proper prior, or make it a real.",
                                  pressing->variable));
  }
  const Neighbourhood around(history, backend);
  judge_far_modes(around, elements, verdict);
  if (const Element* const frozen = find_frozen(around, elements)) {
    overrule(verdict, fmt::format("A constraint freezes {}: integers move one at a time, and it can change "
                                  "only with another. Make one of them a function of the rest.",
                                  frozen->variable));
  }
}

}  // namespace warpfrog
