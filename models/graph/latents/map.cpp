#include "models/graph/latents/map.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "models/graph/copier.hpp"
#include "models/graph/evaluate.hpp"
#include "models/graph/latents/intervals.hpp"
#include "models/graph/latents/products.hpp"
#include "models/graph/latents/recurrences.hpp"

namespace warpfrog::latents {
namespace {

// If not all latents fit in the budget, these are the leaves of the hierarchy.
constexpr std::size_t most_neighbours_of_a_leaf = 6;

// Tracing the whole factor of a map with 1,900 regions made warm-up far too slow. One with 225 regions needs
// 12,000, and gains from all of it.
constexpr double most_traced_work = 5e4;

// Adding up Q, and factoring it once, each take a few tenths of a second then.
constexpr double most_assembly_work = 5e7, most_factor_work = 1e7;

// Of a latent's precision in the posterior. It keeps Q positive where neither prior nor sites are curved.
constexpr double weak_precision = 1e-6;

// A few squares of long sums are soft constraints, each of which costs a solve. Many are a dense Q anyway.
constexpr std::ptrdiff_t least_constraint_width = 16;
constexpr std::size_t most_constraints = 6;

std::vector<Factor> take_constraints(Quadratic& quadratic) {
  const auto is_constraint = [&](const Factor& factor) {
    return factor.left == factor.right && factor.fitted == absent && factor.number < 0 &&
           count_latents(quadratic.forms[factor.left]) >= least_constraint_width;
  };
  std::vector<Factor> constraints;
  std::ranges::copy_if(quadratic.factors, std::back_inserter(constraints), is_constraint);
  if (constraints.size() > most_constraints) return {};
  std::erase_if(quadratic.factors, is_constraint);
  return constraints;
}

SoftConstraint constraint_of(const Factor& factor, const Form& form,
                             const std::function<Real(Symbol)>& value) {
  SoftConstraint constraint{Real::data(-2 * factor.number) * value(factor.weight), 0,
                            std::vector<Real>(Graph::current()->inputs())};
  for (const Monomial& monomial : form) {
    const Real symbol = value(monomial.symbol);
    begin_step(MapStep::constraining);
    (monomial.latent == absent ? constraint.offset : constraint.coefficients[monomial.latent]) +=
        Real::data(monomial.number) * symbol;
  }
  return constraint;
}

// Copies the outputs of `function` to the current graph.
std::vector<Real> outputs_at(const Graph& function, const std::vector<Real>& point) {
  Copier copy(function);
  copy.stop_at([&](NodeId id) { return id < function.inputs() ? std::optional(point[id]) : std::nullopt; });
  std::vector<Real> outputs;
  for (const Real output : function.outputs()) outputs.push_back(copy(output));
  return outputs;
}

}  // namespace

std::unique_ptr<LatentMap> LatentMap::find(Graph log_density, const Choice& choice, double budget) {
  try {
    std::unique_ptr<LatentMap> map(new LatentMap(std::move(log_density), choice, budget));
    return map->plan_.pivots.empty() ? nullptr : std::move(map);
  } catch (const TooDense&) {
    return nullptr;
  }
}

LatentMap::LatentMap(Graph log_density, const Choice& choice, double budget)
    : source_(linearise(with_centred_recurrences(std::move(log_density), choice), choice.is_latent)) {
  std::vector<bool> is_straight(inputs());
  for (std::size_t k = 0; k < line_numbers(); k += 2) {
    const NodeId latent = source_.curves.outputs()[k].id();
    is_straight[latent] = choice.is_logit[latent];
  }
  if (std::ranges::count(is_straight, true) > 0)
    source_ = linearise(add_change(straighten(source_.graph, is_straight)), choice.is_latent);
  std::vector<bool> is_latent = choice.is_latent;
  is_latent.resize(source_.graph.inputs());
  quadratic_ = split_density(source_.graph, source_.terms, is_latent);
  constraints_ = take_constraints(quadratic_);
  const auto latents = static_cast<std::size_t>(std::ranges::count(is_latent, true));
  plan_ = plan(Looseness::none, is_latent, budget);
  // The couplings are worth more than a few further latents.
  const auto is_far_more = [&](std::size_t count) { return 4 * count > 5 * plan_.varying; };
  for (const Looseness looseness : {Looseness::wide_rows, Looseness::rows_and_wide_priors}) {
    if (!is_far_more(latents)) break;
    if (Plan looser = plan(looseness, is_latent, budget); is_far_more(looser.varying))
      plan_ = std::move(looser);
  }
}

Graph LatentMap::add_change(Change change) {
  Graph log_density = std::exchange(change.log_density, Graph(0));
  changes_.push_back(std::move(change));
  return log_density;
}

Graph LatentMap::with_centred_recurrences(Graph log_density, const Choice& choice) {
  std::optional<Change> centring = centre_recurrences(log_density, choice.is_latent);
  return centring ? add_change(std::move(*centring)) : std::move(log_density);
}

LatentMap::Plan LatentMap::plan(Looseness looseness, std::vector<bool> wanted, double budget) const {
  Plan plan{std::make_unique<Precision>(quadratic_, source_.graph.inputs(), looseness)};
  if (plan.precision->work() > most_assembly_work) return plan;
  for (int i = 0; i < std::ssize(wanted); ++i) wanted[i] = wanted[i] && plan.precision->is_usable(i);
  plan.pivots = order_pivots(plan.precision->couplings(site_numbers()), wanted, budget, most_factor_work);
  double work = 0;
  for (const Pivot& pivot : plan.pivots) work += work_of(pivot);
  const auto is_inner = [&](const Pivot& pivot) {
    return work > std::min(budget, most_traced_work) && pivot.neighbours.size() > most_neighbours_of_a_leaf;
  };
  plan.varying = std::ranges::find_if(plan.pivots, is_inner) - plan.pivots.begin();
  return plan;
}

std::vector<bool> LatentMap::mapped_inputs() const {
  std::vector<bool> is_mapped(inputs());
  for (const Change& change : changes_) {
    for (int i = 0; i < std::ssize(is_mapped); ++i)
      is_mapped[i] = is_mapped[i] || change.make.outputs()[i].id() != i;
  }
  for (const Pivot& pivot : plan_.pivots) is_mapped[pivot.latent] = true;
  return is_mapped;
}

double LatentMap::factor_work() const {
  double work = 0;
  for (const Pivot& pivot : std::span(plan_.pivots).first(plan_.varying)) work += work_of(pivot);
  return work;
}

bool LatentMap::is_exact() const {
  return site_numbers() + line_numbers() == 0 && !plan_.precision->needs_means() &&
         plan_.varying == plan_.pivots.size();
}

std::size_t LatentMap::table_size() const {
  return site_numbers() + line_numbers() + 2 * inputs() +
         (plan_.precision->needs_means() ? plan_.precision->effects().size() : 0);
}

std::vector<double> LatentMap::fit(std::vector<double> points) const {
  const std::size_t width = inputs(), count = points.size() / width;
  for (const Change& change : changes_) {
    for (std::size_t k = 0; k < count; ++k) {
      const std::span<double> point(&points[k * width], width);
      std::ranges::copy(evaluate(change.make, point, false).outputs, point.begin());
    }
  }
  const std::vector<double> lines = fit_lines(source_.curves, points);
  std::vector<double> with_lines;
  for (std::size_t k = 0; k < count; ++k) {
    std::copy_n(&points[k * width], width, std::back_inserter(with_lines));
    std::ranges::copy(lines, std::back_inserter(with_lines));
  }
  std::vector<double> table = fit_sites(quadratic_.remainder, with_lines);
  std::ranges::copy(lines, std::back_inserter(table));
  for (std::size_t i = 0; i < width; ++i) {
    double mean = 0, variance = 0;
    for (std::size_t k = 0; k < count; ++k) mean += points[k * width + i] / static_cast<double>(count);
    for (std::size_t k = 0; k < count; ++k)
      variance += std::pow(points[k * width + i] - mean, 2) / static_cast<double>(count);
    table.insert(table.end(), {mean, weak_precision / (variance > 0 ? variance : 1)});
  }
  if (plan_.precision->needs_means()) std::ranges::copy(effect_means(with_lines), std::back_inserter(table));
  return table;
}

std::vector<double> LatentMap::effect_means(std::span<const double> points) const {
  Graph graph(source_.graph.inputs());
  const Graph::Scope scope(graph);
  Copier copy(source_.graph);
  for (const Effect& effect : plan_.precision->effects())
    graph.add_output(copy(value_of(effect.latent)) * copy(value_of(effect.symbol)));
  std::vector<double> means(graph.outputs().size());
  const std::size_t width = graph.inputs(), count = points.size() / width;
  for (std::size_t k = 0; k < count; ++k) {
    const std::vector<double> values = evaluate(graph, points.subspan(k * width, width), false).outputs;
    for (std::size_t i = 0; i < means.size(); ++i) means[i] += values[i] / static_cast<double>(count);
  }
  return means;
}

// The conditionals of all pivots as numbers, with the other parameters at their means.
std::vector<Conditional> LatentMap::at_means(Ingredients ingredients, std::span<const double> lines) const {
  Graph graph(source_.graph.inputs());
  const Graph::Scope scope(graph);
  Copier copy(source_.graph);
  std::unordered_map<Symbol, std::size_t> outputs;
  const auto add = [&](Symbol symbol) {
    if (outputs.try_emplace(symbol, outputs.size()).second) graph.add_output(copy(value_of(symbol)));
  };
  for (const Effect& effect : plan_.precision->effects()) add(effect.symbol);
  for (const Factor& factor : quadratic_.factors) add(factor.weight);
  std::vector<double> point;
  for (std::size_t i = 0; i < inputs(); ++i) point.push_back(ingredients.weak_priors[2 * i]);
  std::ranges::copy(lines, std::back_inserter(point));
  const std::vector<double> values = evaluate(graph, point, false).outputs;
  ingredients.value = [&](Symbol symbol) { return Real::data(values[outputs.at(symbol)]); };
  return factorise(*plan_.precision, plan_.pivots, ingredients);
}

MappedModel LatentMap::apply(std::span<const double> table) const {
  const auto width = static_cast<int>(inputs());
  MappedModel model{Graph(width), Graph(width)};
  Graph& graph = model.log_density;
  const Graph::Scope scope(graph);
  const std::span<const double> lines = table.subspan(site_numbers(), line_numbers());
  const std::span<const double> rest = table.subspan(site_numbers() + line_numbers());
  // Symbols read no latent, so they can be copied before the latents have their values.
  std::vector<Real> point;
  Copier copy(source_.graph);
  copy.stop_at([&](NodeId id) -> std::optional<Real> {
    if (id >= width && id < source_.graph.inputs()) return Real::data(lines[id - width]);
    return id < std::ssize(point) ? std::optional(point[id]) : std::nullopt;
  });
  const Ingredients ingredients{[&](Symbol symbol) { return copy(value_of(symbol)); },
                                table.first(site_numbers()), rest.subspan(2 * inputs()),
                                rest.first(2 * inputs())};

  std::vector<Conditional> conditionals(plan_.pivots.size());
  if (plan_.varying < plan_.pivots.size()) conditionals = at_means(ingredients, lines);
  std::ranges::move(factorise(*plan_.precision, std::span(plan_.pivots).first(plan_.varying), ingredients),
                    conditionals.begin());
  std::vector<SoftConstraint> constraints;
  for (const Factor& factor : constraints_)
    constraints.push_back(constraint_of(factor, quadratic_.forms[factor.left], ingredients.value));
  const Solution solution = substitute(plan_.pivots, conditionals, constraints);

  point = solution.to_model;
  copy_density(source_.graph, copy);
  graph.set_site(first_map_site);
  for (const Real term : solution.log_jacobians) graph.add_term(term);

  model.conversions = conversions(graph, solution);
  return model;
}

Graph LatentMap::conversions(const Graph& mapped, const Solution& solution) const {
  Graph graph(mapped.inputs());
  const Graph::Scope scope(graph);
  Copier forward(mapped), backward(mapped);
  std::vector<Real> log_jacobians;
  for (const Real term : solution.log_jacobians) log_jacobians.push_back(forward(term));
  std::vector<Real> point, changed;
  for (int i = 0; i < graph.inputs(); ++i) {
    point.push_back(forward(solution.to_model[i]));
    changed.push_back(Graph::input(i));
  }
  for (auto change = changes_.rbegin(); change != changes_.rend(); ++change) {
    point = outputs_at(change->undo, point);
    log_jacobians.push_back(point.back());
    point.pop_back();
  }
  for (const Real x : point) graph.add_output(x);
  graph.add_output(sum(log_jacobians));

  for (const Change& change : changes_) changed = outputs_at(change.make, changed);
  // The inverse shares all that reads no latent, such as the factor.
  const std::vector<Dependence> dependence = find_dependence(mapped, mapped_inputs());
  backward.stop_at([&](NodeId id) -> std::optional<Real> {
    if (dependence[id] == Dependence::none) return forward(Real::node(id));
    return id < graph.inputs() ? std::optional(changed[id]) : std::nullopt;
  });
  for (const Real u : solution.from_model) graph.add_output(backward(u));
  return graph;
}

}  // namespace warpfrog::latents
