#include "host/inference/verdict/integer_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/inference/chains/integers.hpp"
#include "host/inference/draws/outputs.hpp"
#include "host/inference/verdict/assessment.hpp"

namespace warpfrog {
namespace {

constexpr double largest_integer = std::numeric_limits<int>::max();

// These limit the search for frozen integers. Each integer that never moved costs two evaluations. One that
// cannot step alone is paired with the latest such steps, since tied integers tend to be declared together.
constexpr std::size_t most_suspects = 1024, most_partner_steps = 32;

// A state that is this much less likely, on the log scale, could well be missed.
constexpr double negligible_log_weight = -7;

struct Element {
  std::string_view variable;
  std::size_t index;  // among all integers
  double lower, upper;
  bool ever_moves = false;
  std::size_t near_limit = 0;  // how many draws are near the 32-bit limit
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
      element.ever_moves = std::ranges::any_of(draws, [&](double x) { return x != draws.front(); });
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

  std::vector<Step> steps_within_bounds(const Element& element) const {
    const double value = centre_[first_integer_ + element.index];
    std::vector<Step> steps;
    if (value > element.lower) steps.push_back({element, -1});
    if (value < element.upper) steps.push_back({element, 1});
    return steps;
  }

  // The largest log ratio to the centre's density, after `base` and then any one of `steps`.
  double best_log_weight(const Step& base, const std::vector<Step>& steps) const {
    double best = -HUGE_VAL;
    if (steps.empty()) return best;
    std::vector<double> points;
    for (const Step& step : steps) {
      const std::size_t integers = points.size() + first_integer_;
      points.insert(points.end(), centre_.begin(), centre_.end());
      points[integers + base.element.index] += base.by;
      points[integers + step.element.index] += step.by;
    }
    for (const double log_density : backend_.evaluate(points.data(), steps.size()).log_densities)
      best = std::fmax(best, log_density - log_density_);
    return best;
  }

 private:
  Backend& backend_;
  std::vector<double> centre_;
  std::size_t first_integer_;
  double log_density_;
};

// An integer that never moves may simply be certain. It is frozen if it cannot take a step alone, while a
// step together with another such integer leads to a state that the chains should have visited.
const Element* find_frozen(const History& history, Backend& backend, const std::vector<Element>& elements) {
  const Neighbourhood around(history, backend);
  std::vector<Step> barred;
  std::size_t suspects = 0;
  for (const Element& element : elements) {
    if (element.lower == element.upper || element.ever_moves) continue;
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
  if (const Element* const frozen = find_frozen(history, backend, elements)) {
    overrule(verdict, fmt::format("A constraint freezes {}: integers move one at a time, and it can change "
                                  "only with another. Make one of them a function of the rest.",
                                  frozen->variable));
  }
}

}  // namespace warpfrog
