#include "models/graph/integers/blankets.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/graph/checks.hpp"
#include "models/graph/integers/factors.hpp"
#include "models/graph/integers/summands.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

int count_candidates(const Support& support) {
  double most = 1;
  for (std::size_t i = 0; i < support.lower.size(); ++i) {
    if (support.lower[i] > support.upper[i]) {
      throw UserError(
          fmt::format("the integer parameter '{}' has no values: its lower bound is {}, and its upper {}",
                      support.name, support.lower[i], support.upper[i]));
    }
    most = std::max(most, support.upper[i] - support.lower[i] + 1);
  }
  return most <= max_enumerated ? static_cast<int>(most) : 0;
}

// Each use of a label as an index or a category checks its range again, which would double a mixture's work.
void drop_implied_requirements(Graph& graph, IntegerInputs integers, const std::vector<double>& lower,
                               const std::vector<double>& upper) {
  const auto extreme = [&](Real x, const std::vector<double>& bounds) {
    return !x.is_known() && integers.has(x.id()) ? Real::data(bounds[x.id() - integers.first]) : x;
  };
  const auto is_implied = [&](Real holds) {
    if (checks::is(graph, holds, checks::fault)) holds = graph.operands(holds.id())[0];
    if (holds.is_known() || graph.node(holds.id()).primitive != &operations::less_equal) return false;
    const Real low = extreme(graph.operands(holds.id())[0], upper),
               high = extreme(graph.operands(holds.id())[1], lower);
    return low.is_known() && high.is_known() && low.value() <= high.value();
  };
  const std::vector<Real> conditions = split_requirements(graph);
  graph.truncate(graph.terms().size(), 0);
  for (const Real holds : conditions) {
    if (!is_implied(holds)) graph.add_requirement(holds);
  }
}

// Colours greedily: each element takes the first colour that none of its factors holds yet.
std::vector<std::vector<int>> colour(std::span<const std::vector<int>> factors_of, std::size_t factors) {
  std::vector<std::vector<int>> colours, held(factors);
  std::vector<int> barred_for;
  for (int element = 0; element < std::ssize(factors_of); ++element) {
    for (const int factor : factors_of[element]) {
      for (const int taken : held[factor]) barred_for[taken] = element;
    }
    const auto free =
        std::ranges::find_if(barred_for, [&](int other) { return other != element; }) - barred_for.begin();
    if (free == std::ssize(colours)) {
      colours.emplace_back();
      barred_for.push_back(-1);
    }
    colours[free].push_back(element);
    for (const int factor : factors_of[element]) held[factor].push_back(static_cast<int>(free));
  }
  return colours;
}

Graph blanket_graph(Graph graph, std::span<const std::vector<int>> factors_of, const Factors& factors) {
  const Graph::Scope scope(graph);
  graph.truncate(0, 0);
  graph.set_site(graph.site() + 1);
  for (const std::vector<int>& own : factors_of) {
    std::vector<Real> values;
    values.reserve(own.size());
    for (const int factor : own) values.push_back(factors.values[factor]);
    graph.add_output(sum(values));
  }
  return graph;
}

}  // namespace

IntegerPlan plan_integers(Graph log_density, std::span<const Support> supports, int constants) {
  IntegerPlan plan{.log_density = std::move(log_density), .constants = constants};
  std::vector<double> lower, upper;
  for (const Support& support : supports) {
    if (!support.is_integer) continue;
    lower.insert(lower.end(), support.lower.begin(), support.lower.end());
    upper.insert(upper.end(), support.upper.begin(), support.upper.end());
  }
  plan.count = static_cast<int>(lower.size());
  if (plan.count == 0) return plan;
  const IntegerInputs integers{plan.continuous(), plan.count};
  drop_implied_requirements(plan.log_density, integers, lower, upper);

  Graph graph = plan.log_density;
  const Graph::Scope scope(graph);
  graph.set_site(graph.site() + 1);
  const Factors factors = find_factors(graph, integers);

  int first = 0;
  for (const Support& support : supports) {
    if (!support.is_integer || support.lower.empty()) continue;
    const auto own = std::span(factors.of_integer).subspan(first, support.lower.size());
    const int candidates = count_candidates(support);
    plan.groups.push_back({support, plan.continuous() + first, candidates, blanket_graph(graph, own, factors),
                           colour(own, factors.values.size())});
    for (const std::vector<int>& reached : own) {
      plan.unsummed += candidates == 0 || std::ranges::any_of(reached, [&](int factor) {
                         return factors.integer_counts[factor] > 1;
                       });
    }
    first += static_cast<int>(own.size());
  }
  return plan;
}

}  // namespace warpfrog
