#include "models/stan/observed/predictive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "models/graph/evaluate.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/observed/composer.hpp"
#include "models/stan/observed/forwards.hpp"

namespace warpfrog::stan {
namespace {

// Each observation has a range of streams of its own, above those of generated quantities. Completions take
// theirs from the middle of what is left.
constexpr double first_predictive_stream = 0x1p52, first_completion_stream = 0x1.8p52;
constexpr double streams_per_observation = 0x1p26;

[[noreturn]] void refuse_draw(const Attribution& attribution, std::size_t observation,
                              std::string_view cause) {
  attribution.trace().refuse(attribution.group(observation).shares[0].statement,
                             fmt::format("cannot draw {}: {}.\n  Draw it in generated quantities instead",
                                         attribution.observations()[observation].name, cause));
}

template <class Work>
auto with_line(const Attribution& attribution, std::size_t observation, Work work) {
  try {
    return work();
  } catch (const Obstacle& obstacle) {
    refuse_draw(attribution, observation, obstacle.cause);
  } catch (const UserError& error) {
    refuse_draw(attribution, observation, error.what());
  }
}

// Appends the recipe's calls to `shape`, which is then equal for observations that are drawn alike.
void list_calls(const LabelledTrace& trace, const Recipe& recipe, std::vector<const void*>& shape) {
  shape.push_back(recipe.kind == Recipe::Kind::row ? trace.factor(recipe.factor)->density : nullptr);
  if (recipe.transform) shape.push_back(trace.primitive(recipe.transform->elements()[0]));
  for (const Recipe& part : recipe.parts) list_calls(trace, part, shape);
}

}  // namespace

// Traces observations into the current graph, each after those that its distribution reads.
class Predictive::Tracer {
 public:
  explicit Tracer(const Predictive& owner)
      : owner_(owner),
        attribution_(*owner.attribution_),
        trace_(attribution_.trace()),
        copy_(trace_.copier(false)),
        given_(trace_.copier(false)),
        drawer_(attribution_.model()) {
    if (trace_.follows_numbers()) copy_.stop_at([this](NodeId id) { return stand_in(Real::node(id)); });
  }

  // Returns NaN for a mean that has no formula.
  Real element(std::size_t index, Output output) {
    const Position& position = owner_.positions_[index];
    // An explicit stack replaces recursion, which would overflow on a long series.
    for (std::vector<Task> pending = {{position.observation, output}}; !pending.empty();) {
      const Task task = pending.back();
      try {
        if (!done_.contains(task))
          done_.emplace(task, with_line(attribution_, task.first, [&] { return compose(task); }));
        pending.pop_back();
      } catch (const Task& needed) {
        if (pending.size() > attribution_.observations().size() || needed == task)
          refuse_draw(attribution_, task.first,
                      "it and other observations depend on each other, so none can be drawn first");
        pending.push_back(needed);
      }
    }
    const std::vector<Real>& values = done_.at({position.observation, output});
    return values.empty() ? not_a_number : values[position.offset];
  }

 private:
  using Task = std::pair<std::size_t, Output>;

  // Throws the Task of an observation that must be drawn first.
  std::optional<Real> stand_in(Real x) {
    const Reach reach = trace_.reach(x);
    const int origin = trace_.origin_of(x);
    if (origin < 0 && !reach.is_summary) return {};
    const auto position = std::ranges::lower_bound(owner_.positions_, origin, {}, &Position::origin);
    if (owner_.forwards_ && position != owner_.positions_.end() && position->origin == origin) {
      const auto drawn = done_.find({position->observation, Output::draw});
      if (drawn == done_.end()) throw Task{position->observation, Output::draw};
      return drawn->second[position->offset];
    }
    if (!reach.lacks_data) return given_(x);
    throw Obstacle{fmt::format(
        "its distribution depends on {}, which the data lacks",
        origin < 0 ? "a summary of the outcomes" : trace_.provenance().observation({&origin, 1}).name)};
  }

  std::vector<Real> compose(const Task& task) {
    const auto [k, output] = task;
    const int dimension = attribution_.model().dimension();
    const double offset = (output == Output::completion ? first_completion_stream : first_predictive_stream) +
                          streams_per_observation * static_cast<double>(k);
    Graph::current()->set_site(0);
    drawer_.restart(Graph::input(dimension), Graph::input(dimension + 1) + Real::data(offset));
    const std::optional<int> least = owner_.kinds_[k].least_count;
    const Reading reading = least ? read_as_count(attribution_, k, *least).value()
                                  : read_observation(attribution_, k, owner_.forwards_);
    Composer composer(trace_, attribution_.group(k), copy_, given_, drawer_);
    if (output == Output::mean) return composer.mean(reading.recipe);
    if (output == Output::completion) return composer.draw(*reading.censored, true);
    std::vector<Real> drawn = composer.draw(reading.recipe);
    if (output == Output::draw || !reading.censored) return drawn;
    const auto [lower, upper] = composer.range(*reading.censored);
    const Real inside =
        select(is_nan(drawn[0]), drawn[0], Real::data(attribution_.observations()[k].values[0]));
    return {select(lower ? drawn[0] <= *lower : 0, negative_infinity,
                   select(upper ? drawn[0] > *upper : 0, positive_infinity, inside))};
  }

  const Predictive& owner_;
  const Attribution& attribution_;
  const LabelledTrace& trace_;
  Copier copy_, given_;
  Drawer drawer_;
  std::map<Task, std::vector<Real>> done_;
};

// A trace of rows shows only the branches that the data took, and takes every observed number as fixed.
Predictive::Predictive(const Attribution& attribution, bool forwards)
    : attribution_(&attribution), forwards_(forwards) {
  attribution.require_observations();
  const bool follows_first = forwards || attribution.compares_observations();
  if (follows_first) follow();
  if (forwards) require_forward_series(*attribution_);
  try {
    prepare();
  } catch (const UserError&) {
    if (follows_first || attribution.trace().follows_numbers() || !follow()) throw;
    prepare();
  }
}

// Returns false if the numbers cannot be followed, as when the program uses an observation as a size.
bool Predictive::follow() {
  if (attribution_->trace().follows_numbers()) return true;
  try {
    followed_ = std::make_unique<const Attribution>(attribution_->followed());
  } catch (const UserError&) {
    return false;
  }
  attribution_ = followed_.get();
  return true;
}

void Predictive::prepare() {
  const std::vector<Observation>& observations = attribution_->observations();
  kinds_.clear();
  positions_.clear();
  elements_.clear();
  has_means_ = true;
  std::map<std::vector<const void*>, std::vector<std::size_t>> alike;
  for (std::size_t k = 0; k < observations.size(); ++k) {
    std::vector<const void*> shape;
    kinds_.push_back(read_kind(k, shape));
    alike[shape].push_back(k);
    const Group& group = attribution_->group(k);
    for (std::size_t i = 0; i < observations[k].values.size(); ++i)
      positions_.push_back({group.is_counted ? std::numeric_limits<int>::max() : group.origins[i], k, i});
  }
  std::ranges::stable_sort(positions_, {}, &Position::origin);
  for (const Position& position : positions_) {
    elements_.push_back(attribution_->group(position.observation).is_counted
                            ? observations[position.observation]
                            : attribution_->trace().provenance().observation({&position.origin, 1}));
  }
  pool_censored();
  // The map is ordered by addresses. Sorting by observation makes the first error the same in every run.
  std::set<std::vector<std::size_t>> in_order;
  for (auto& entry : alike) in_order.insert(std::move(entry.second));
  for (const std::vector<std::size_t>& each : in_order) try_example(each);
}

// Draws the first of some like observations. It nearly always shows their errors before any long work.
void Predictive::try_example(std::span<const std::size_t> alike) {
  const std::size_t element =
      std::ranges::find(positions_, alike[0], &Position::observation) - positions_.begin();
  try {
    draws(element, 1);
  } catch (const UserError&) {
    if (!std::ranges::all_of(alike,
                             [&](std::size_t k) { return read_as_count(*attribution_, k).has_value(); }))
      throw;
    // Counts start at 0, and categories and counts without zeros at 1. Their masses must add up to 1.
    const auto adds_up_from = [&](int least) {
      for (const std::size_t k : alike) kinds_[k].least_count = least;
      const Graph graph = draws(element, 1);
      return std::ranges::any_of(probe_points(attribution_->trace()), [&](std::vector<double> point) {
        point.insert(point.end(), {1, 0});
        return !std::isnan(evaluate(graph, point).outputs[0]);
      });
    };
    if (!adds_up_from(0) && !adds_up_from(1)) throw;
  }
  has_means_ = has_means_ && !identical(means(element, 1).outputs()[0], not_a_number);
}

Predictive::ObservationKind Predictive::read_kind(std::size_t observation,
                                                  std::vector<const void*>& shape) const {
  return with_line(*attribution_, observation, [&]() -> ObservationKind {
    try {
      const Reading reading = read_observation(*attribution_, observation, forwards_);
      list_calls(attribution_->trace(), reading.recipe, shape);
      return {reading.censored.has_value(),
              {},
              attribution_->trace().factor(reading.recipe.first_row()->factor)->density->family};
    } catch (const Obstacle&) {
      if (!read_as_count(*attribution_, observation)) throw;
      // `try_example` will find that these observations must be drawn by adding up masses.
      shape = {attribution_->group(observation).shares[0].statement};
      return {};
    }
  });
}

// A variable that is all censored joins the one that has the exact outcomes of its family.
void Predictive::pool_censored() {
  using Key = std::pair<std::string_view, bool>;
  std::map<Key, std::set<std::string>> exact;
  std::map<std::string, Key> censored;
  for (std::size_t k = 0; k < kinds_.size(); ++k) {
    const Key key(kinds_[k].family, attribution_->group(k).is_transformed);
    const std::string& variable = attribution_->observations()[k].variable;
    kinds_[k].is_censored ? void(censored.emplace(variable, key)) : void(exact[key].insert(variable));
  }
  samples_.clear();
  for (const auto& [variable, key] : censored) {
    if (exact[key].size() == 1) samples_[variable] = *exact[key].begin();
  }
}

const std::string& Predictive::sample_of(std::size_t element) const {
  const auto found = samples_.find(elements_[element].variable);
  return found == samples_.end() || !is_censored(element) ? elements_[element].variable : found->second;
}

bool Predictive::has_censored() const { return std::ranges::any_of(kinds_, &ObservationKind::is_censored); }

Graph Predictive::draws(std::size_t first, std::size_t count) const {
  return trace(first, count, Output::draw);
}
Graph Predictive::means(std::size_t first, std::size_t count) const {
  return trace(first, count, Output::mean);
}
Graph Predictive::recorded_draws(std::size_t first, std::size_t count) const {
  return trace(first, count, Output::recorded);
}
Graph Predictive::draws_and_completions() const { return trace(0, elements_.size(), Output::completion); }

Graph Predictive::trace(std::size_t first, std::size_t count, Output output) const {
  Graph graph(attribution_->model().dimension() + 2);
  const Graph::Scope scope(graph);
  Tracer tracer(*this);
  const bool completes = output == Output::completion;
  for (std::size_t k = first; k < first + count; ++k)
    graph.add_output(tracer.element(k, completes ? Output::draw : output));
  for (std::size_t k = first; completes && k < first + count; ++k) {
    if (is_censored(k)) graph.add_output(tracer.element(k, output));
  }
  // A loop that fails has left NaN in its own draw.
  graph.truncate(0, 0);
  return graph;
}

}  // namespace warpfrog::stan
