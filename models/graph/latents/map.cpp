#include "models/graph/latents/map.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "models/graph/copier.hpp"
#include "models/graph/evaluate.hpp"
#include "models/graph/latents/factorisation.hpp"

namespace warpfrog::latents {
namespace {

// If not all latents fit in the budget, these are the leaves of the hierarchy.
constexpr std::size_t most_neighbours_of_a_leaf = 12;

// Adding up Q takes about a tenth of a second then.
constexpr double most_assembly_work = 5e7;

// Of a latent's precision in the posterior. It keeps Q positive where neither prior nor sites are curved.
constexpr double weak_precision = 1e-6;

std::vector<Pivot> plan_pivots(const Precision& precision, std::vector<bool> wanted, std::size_t site_numbers,
                               double budget) {
  if (precision.work() > most_assembly_work) return {};
  for (int i = 0; i < std::ssize(wanted); ++i) wanted[i] = wanted[i] && precision.is_usable(i);
  const Couplings couplings = precision.couplings(site_numbers);
  for (const std::size_t most : {SIZE_MAX, most_neighbours_of_a_leaf}) {
    if (auto pivots = order_pivots(couplings, wanted, most, budget)) return std::move(*pivots);
  }
  return {};
}

}  // namespace

std::unique_ptr<LatentMap> LatentMap::find(Graph log_density, const std::vector<bool>& is_latent,
                                           double budget) {
  try {
    std::unique_ptr<LatentMap> map(new LatentMap(std::move(log_density), is_latent, budget));
    return map->pivots_.empty() ? nullptr : std::move(map);
  } catch (const TooDense&) {
    return nullptr;
  }
}

LatentMap::LatentMap(Graph log_density, const std::vector<bool>& is_latent, double budget)
    : source_(std::move(log_density)),
      quadratic_(split_density(source_, is_latent)),
      precision_(std::make_unique<Precision>(quadratic_, source_.inputs(), false)),
      pivots_(plan_pivots(*precision_, is_latent, site_numbers(), budget)) {
  if (std::ssize(pivots_) == std::ranges::count(is_latent, true)) return;
  auto loose = std::make_unique<Precision>(quadratic_, source_.inputs(), true);
  std::vector<Pivot> more = plan_pivots(*loose, is_latent, site_numbers(), budget);
  // The couplings are worth more than a few further latents.
  if (4 * more.size() <= 5 * pivots_.size()) return;
  precision_ = std::move(loose);
  pivots_ = std::move(more);
}

std::vector<bool> LatentMap::mapped_inputs() const {
  std::vector<bool> is_mapped(source_.inputs());
  for (const Pivot& pivot : pivots_) is_mapped[pivot.latent] = true;
  return is_mapped;
}

std::size_t LatentMap::table_size() const {
  return site_numbers() + 2 * static_cast<std::size_t>(source_.inputs()) +
         (precision_->needs_means() ? precision_->effects().size() : 0);
}

std::vector<double> LatentMap::fit(std::span<const double> points) const {
  std::vector<double> table = fit_sites(quadratic_.remainder, points);
  const std::size_t width = source_.inputs(), count = points.size() / width;
  for (std::size_t i = 0; i < width; ++i) {
    double mean = 0, variance = 0;
    for (std::size_t k = 0; k < count; ++k) mean += points[k * width + i] / static_cast<double>(count);
    for (std::size_t k = 0; k < count; ++k)
      variance += std::pow(points[k * width + i] - mean, 2) / static_cast<double>(count);
    table.insert(table.end(), {mean, weak_precision / (variance > 0 ? variance : 1)});
  }
  if (precision_->needs_means()) std::ranges::copy(effect_means(points), std::back_inserter(table));
  return table;
}

std::vector<double> LatentMap::effect_means(std::span<const double> points) const {
  Graph graph(source_.inputs());
  const Graph::Scope scope(graph);
  Copier copy(source_);
  const auto value = [&](NodeId id) { return id == absent ? Real(1) : copy(Real::node(id)); };
  for (const Effect& effect : precision_->effects())
    graph.add_output(value(effect.latent) * value(effect.symbol));
  std::vector<double> means(graph.outputs().size());
  const std::size_t width = source_.inputs(), count = points.size() / width;
  for (std::size_t k = 0; k < count; ++k) {
    const std::vector<double> values = evaluate(graph, points.subspan(k * width, width), false).outputs;
    for (std::size_t i = 0; i < means.size(); ++i) means[i] += values[i] / static_cast<double>(count);
  }
  return means;
}

MappedModel LatentMap::apply(std::span<const double> table) const {
  const int inputs = source_.inputs();
  MappedModel model{Graph(inputs), Graph(inputs)};
  Graph& graph = model.log_density;
  const Graph::Scope scope(graph);
  // Symbols read no latent, so they can be copied before the latents have their values.
  std::vector<Real> point;
  Copier copy(source_);
  copy.stop_at([&](NodeId id) { return id < std::ssize(point) ? std::optional(point[id]) : std::nullopt; });

  Factorisation factorisation(pivots_, inputs);
  const std::span<const double> weak = table.subspan(site_numbers(), 2 * static_cast<std::size_t>(inputs));
  for (const Pivot& pivot : pivots_) {
    const std::size_t i = pivot.latent;
    factorisation.add(pivot.latent, pivot.latent, Real::data(weak[2 * i + 1]), 1);
    factorisation.add(pivot.latent, absent, Real::data(weak[2 * i + 1] * weak[2 * i]), 1);
  }
  add_summands(*precision_, table.first(site_numbers()), table.subspan(site_numbers() + weak.size()), copy,
               factorisation);
  const Solution solution = factorisation.solve();

  point = solution.to_model;
  for (const Graph::Term& term : source_.terms()) {
    const Real value = copy(term.value);
    graph.set_condition(copy(term.condition));
    graph.set_site(term.site);
    graph.add_term(value);
  }
  graph.set_condition(1);
  for (const Real holds : source_.requirements()) graph.add_requirement(copy(holds));
  graph.set_site(first_map_site);
  for (const Real term : solution.log_jacobians) graph.add_term(term);

  const Real log_jacobian = sum(solution.log_jacobians);
  const Graph::Scope in_conversions(model.conversions);
  Copier select(graph);
  for (const Real x : solution.to_model) model.conversions.add_output(select(x));
  model.conversions.add_output(select(log_jacobian));
  for (const Real u : solution.from_model) model.conversions.add_output(select(u));
  return model;
}

}  // namespace warpfrog::latents
