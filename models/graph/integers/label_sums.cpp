#include "models/graph/integers/label_sums.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <set>

#include "models/graph/integers/blankets.hpp"

namespace warpfrog {
namespace {

// An integer that more than this many observations read is hardly changed by leaving one out.
constexpr std::size_t max_readers = 10;
// Summing out an integer that observations share is optional, so it is done only up to this many terms.
constexpr double max_shared_values = 16;

int count_integers(std::span<const Support> supports) {
  std::size_t count = 0;
  for (const Support& support : supports) count += support.lower.size();
  return static_cast<int>(count);
}

// Returns log_sum_exp(logs), in which a NaN counts as minus infinity.
Real log_total(std::vector<Real> logs) {
  Real largest = -HUGE_VAL;
  for (const Real x : logs) largest = fmax(largest, x);
  for (Real& x : logs) x = exp(fmax(x - largest, -HUGE_VAL));
  return largest + log(sum(logs));
}

}  // namespace

LabelSums::LabelSums(Graph prior, const Graph& likelihoods, std::span<const Support> supports)
    : supports_(supports.begin(), supports.end()),
      graph_(std::move(prior)),
      first_integer_(graph_.inputs() - count_integers(supports)),
      reach_(graph_, {first_integer_, count_integers(supports)}) {
  const Graph::Scope scope(graph_);
  prior_ = find_factors(graph_, {first_integer_, count_integers(supports)});
  for (const Support& support : supports_) {
    for (std::size_t i = 0; i < support.lower.size(); ++i)
      integers_.push_back({&support.name, support.lower[i], support.upper[i] - support.lower[i] + 1});
  }
  Copier copy(likelihoods);
  for (const Real likelihood : likelihoods.outputs()) {
    const int observation = static_cast<int>(graph_.outputs().size());
    graph_.add_output(copy(likelihood));
    for (const int i : reach_.set(reach_.of(graph_.outputs().back()))) {
      if (integers_[i].observations.size() <= max_readers) integers_[i].observations.push_back(observation);
    }
  }
  for (std::size_t n = 0; n < graph_.outputs().size(); ++n) summed_.push_back(choose_integers(n));
}

// Chooses all integers that only this observation reads, then the least read ones while the sum is short.
std::vector<int> LabelSums::choose_integers(std::size_t observation) {
  std::vector<int> reached = reach_.set(reach_.of(graph_.outputs()[observation])), chosen;
  std::erase_if(reached, [&](int i) { return integers_[i].observations.size() > max_readers; });
  std::ranges::stable_sort(reached, {}, [&](int i) { return integers_[i].observations.size(); });
  double combinations = 1;
  for (const int i : reached) {
    const Integer& integer = integers_[i];
    if (integer.observations.size() > 1 && combinations * integer.values > max_shared_values) continue;
    if ((combinations *= integer.values) > max_enumerated) {
      throw UserError(
          fmt::format("an element of the integer parameter '{}' belongs to observation {} alone, so it must "
                      "be summed out, but that would take more than {} terms. Declare narrower bounds, or "
                      "write a log_lik that sums it out",
                      *integer.variable, observation + 1, max_enumerated));
    }
    chosen.push_back(i);
  }
  return chosen;
}

std::vector<Real> LabelSums::other_terms(std::size_t observation, std::span<const int> integers) const {
  std::set<int> factors, readers;
  for (const int i : integers) {
    factors.insert(prior_.of_integer[i].begin(), prior_.of_integer[i].end());
    readers.insert(integers_[i].observations.begin(), integers_[i].observations.end());
  }
  readers.erase(static_cast<int>(observation));
  std::vector<Real> terms;
  terms.reserve(factors.size() + readers.size());
  for (const int factor : factors) terms.push_back(prior_.values[factor]);
  for (const int reader : readers) terms.push_back(graph_.outputs()[reader]);
  return terms;
}

Real LabelSums::sum_out(std::size_t observation, Copier& shared) {
  const std::vector<int>& chosen = summed_[observation];
  const Real likelihood = graph_.outputs()[observation];
  if (chosen.empty()) return shared(likelihood);
  const std::vector<Real> others = other_terms(observation, chosen);
  std::vector<double> offsets(chosen.size());
  const auto substitute = [&](NodeId id) -> std::optional<Real> {
    const auto own = std::ranges::find(chosen, id - first_integer_);
    if (own != chosen.end()) return Real::data(integers_[*own].lower + offsets[own - chosen.begin()]);
    const std::vector<int>& reached = reach_.set(reach_.of(Real::node(id)));
    if (std::ranges::any_of(chosen, [&](int i) { return std::ranges::binary_search(reached, i); }))
      return std::nullopt;
    return shared(Real::node(id));
  };
  std::vector<Real> without, with;
  for (std::size_t carry = 0; carry < chosen.size();) {
    Copier copy(graph_);
    copy.stop_at(substitute);
    std::vector<Real> terms(others.size());
    std::ranges::transform(others, terms.begin(), std::ref(copy));
    const Real own = copy(likelihood);
    Graph::current()->set_site(0);
    without.push_back(sum(terms));
    with.push_back(without.back() + own);
    for (carry = 0; carry < chosen.size() && ++offsets[carry] == integers_[chosen[carry]].values; ++carry)
      offsets[carry] = 0;
  }
  return log_total(std::move(with)) - log_total(std::move(without));
}

Graph LabelSums::log_likelihoods(std::size_t first, std::size_t count) {
  Graph graph(graph_.inputs());
  const Graph::Scope scope(graph);
  Copier shared(graph_);
  for (std::size_t n = first; n < first + count; ++n) graph.add_output(sum_out(n, shared));
  return graph;
}

}  // namespace warpfrog
