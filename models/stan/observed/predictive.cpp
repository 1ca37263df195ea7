#include "models/stan/observed/predictive.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"
#include "models/stan/observed/drawer.hpp"

namespace warpfrog::stan {
namespace {

// Each observation has a range of streams of its own, above those of generated quantities.
constexpr double first_stream = 0x1p52;
constexpr double streams_per_observation = 0x1p26;

// Why an observation cannot be drawn.
struct Obstacle {
  std::string cause;
};

// The summands of a log density: one factor of the outcome, the tails that truncate it, and the rest.
struct Reading {
  Real factor;
  std::vector<Real> normalisers;
  std::vector<Summand> rest;
};

class Reader {
 public:
  Reader(const Attribution& attribution, std::size_t observation)
      : trace_(attribution.trace()), origins_(attribution.origins(observation)) {
    std::vector<Summand> parts;
    for (const Share& share : attribution.shares(observation)) {
      if (!share.condition.is_known())
        throw Obstacle{"it is under a condition on a parameter or on an observation"};
      parts.push_back({share.value, share.weight});
    }
    whole = read(parts, false);
  }

  Reading read(std::span<const Summand> parts, bool is_component) const {
    Reading reading;
    for (const Summand& part : parts) {
      const Factor* factor = trace_.factor(part.value);
      const bool is_tail =
          factor != nullptr && factor->density != nullptr && factor->form != Factor::Form::density;
      if (is_tail && part.is_negative()) {
        reading.normalisers.push_back(part.value);
      } else if (factor != nullptr && trace_.reach(part.value).owner() != nobody) {
        if (!reading.factor.is_known()) throw Obstacle{"it has more than one distribution"};
        if (part.is_negative()) throw Obstacle{"its weight is negative"};
        reading.factor = part.value;
      } else if (trace_.reach(part.value).owner() == nobody) {
        reading.rest.push_back(part);
      } else {
        throw Obstacle{"its log density is not a distribution, a mixture or a truncation of those"};
      }
    }
    if (reading.factor.is_known()) throw Obstacle{"some part of it has no distribution with it on the left"};
    if (!is_component && !reading.rest.empty()) {
      throw Obstacle{"something is added to its distribution that is not a truncation"};
    }
    return reading;
  }

  // The distributions in a reading, all of them checked.
  void list_rows(const Reading& reading, std::vector<const Factor*>& rows) const {
    const Factor& factor = *trace_.factor(reading.factor);
    for (const Summand& part : reading.rest) require_given(part.value);
    if (factor.form == Factor::Form::mixture) {
      if (!reading.normalisers.empty()) throw Obstacle{"a whole mixture is truncated"};
      for (const Real component : factor.arguments[0].elements()) {
        list_rows(read(trace_.summands(component), true), rows);
      }
      return;
    }
    const auto origin_of = [&](Real x) { return trace_.origin_of(x); };
    if (!std::ranges::equal(factor.arguments[0].elements(), origins_, {}, origin_of)) {
      throw Obstacle{"the left side is computed from it"};
    }
    const bool counts_trials = factor.density->family.find("multinomial") != std::string::npos;
    for (const Value& argument : std::span(factor.arguments).subspan(counts_trials ? 0 : 1)) {
      for (const Real x : argument.elements()) require_given(x);
    }
    bounds_of(reading);
    rows.push_back(&factor);
  }

  // Those of the tails that are subtracted. An integer's lower bound is the last value left out.
  Bounds bounds_of(const Reading& reading) const {
    if (reading.normalisers.empty()) return {};
    const Factor &row = *trace_.factor(reading.factor), &tail = *trace_.factor(reading.normalisers[0]);
    const bool is_truncated = row.form == Factor::Form::density && (row.bounds.lower || row.bounds.upper);
    if (reading.normalisers.size() > 1 || is_truncated || tail.density->family != row.density->family) {
      throw Obstacle{"what is subtracted from its distribution is not a truncation of it"};
    }
    if (tail.form == Factor::Form::interval) return tail.bounds;
    const Real bound = tail.arguments[0].scalar();
    return tail.density->form == DensityCall::Form::upper_tail ? Bounds{bound, {}} : Bounds{{}, bound};
  }

  const LabelledTrace& trace() const { return trace_; }

  Reading whole;

 private:
  void require_given(Real x) const {
    const int origin = trace_.reach(x).last_read;
    if (origin < 0 || !trace_.tagged().provenance.source_of(origin).is_missing) return;
    throw Obstacle{fmt::format("its distribution depends on {}, which the data lacks",
                               trace_.tagged().provenance.observation({&origin, 1}).name)};
  }

  const LabelledTrace& trace_;
  std::span<const int> origins_;
};

// Traces the draw or the mean of one observation into the current graph.
class Composer {
 public:
  Composer(const Reader& reader, Copier& copy, Drawer& drawer)
      : reader_(reader), copy_(copy), drawer_(drawer) {}

  std::vector<Real> draw(const Reading& reading) {
    const Factor& factor = *reader_.trace().factor(reading.factor);
    if (factor.form != Factor::Form::mixture) return draw_row(reading, factor);
    const Components components = combine(factor, [&](const Reading& part) { return draw(part); });
    Graph::current()->set_site(factor.site);
    const Real chosen = drawer_.category(components.log_weights);
    std::vector<Real> result = components.values[0];
    for (std::size_t k = 1; k < components.values.size(); ++k) {
      const Real is_chosen = chosen == static_cast<double>(k + 1);
      for (std::size_t i = 0; i < result.size(); ++i)
        result[i] = select(is_chosen, components.values[k][i], result[i]);
    }
    return result;
  }

  // Empty where there is no formula.
  std::vector<Real> mean(const Reading& reading) {
    const Factor& factor = *reader_.trace().factor(reading.factor);
    if (factor.form != Factor::Form::mixture) {
      const Law law = law_of(reading, factor);
      if (!law.density->is_users() || law.is_discrete()) return expectation(law);
      const std::optional<Reading> body = read_body(reading, law);
      return body ? mean(*body) : std::vector<Real>();
    }
    const Components components = combine(factor, [&](const Reading& part) { return mean(part); });
    if (std::ranges::any_of(components.values, &std::vector<Real>::empty)) return {};
    const std::vector<Real> weights = softmax(components.log_weights);
    std::vector<Real> result(components.values[0].size());
    for (std::size_t k = 0; k < weights.size(); ++k) {
      for (std::size_t i = 0; i < result.size(); ++i) result[i] += weights[k] * components.values[k][i];
    }
    return result;
  }

 private:
  struct Components {
    std::vector<Real> log_weights;
    std::vector<std::vector<Real>> values;
  };

  template <class Compute>
  Components combine(const Factor& mixture, Compute compute) {
    Components components;
    for (const Real component : mixture.arguments[0].elements()) {
      const Reading reading = reader_.read(reader_.trace().summands(component), true);
      Real log_weight = 0;
      for (const Summand& part : reading.rest) log_weight += part.weight * copy_(part.value);
      components.log_weights.push_back(log_weight);
      components.values.push_back(compute(reading));
    }
    return components;
  }

  Law law_of(const Reading& reading, const Factor& row) {
    Law law = copy_law(row, copy_);
    const Bounds bounds = reader_.bounds_of(reading);
    if (bounds.lower) law.bounds.lower = copy_(*bounds.lower) + (law.is_discrete() ? 1 : 0);
    if (bounds.upper) law.bounds.upper = copy_(*bounds.upper);
    Graph::current()->set_site(row.site);
    return law;
  }

  // What a user's density computed, if that is a distribution or a mixture with no part that reads the
  // outcome.
  std::optional<Reading> read_body(const Reading& reading, const Law& law) const {
    if (!law.density->is_users() || law.is_truncated()) return {};
    try {
      const Reading body =
          reader_.read(reader_.trace().summands(reader_.trace().inside(reading.factor)), false);
      std::vector<const Factor*> rows;
      reader_.list_rows(body, rows);
      return body;
    } catch (const Obstacle&) {
      return {};
    }
  }

  std::vector<Real> draw_row(const Reading& reading, const Factor& row) {
    const Law law = law_of(reading, row);
    std::vector<Real> result = drawer_.generate(law);
    // The body of a mass function often branches on its outcome, and then shows only one of its cases.
    if (result.empty() && !law.is_discrete()) {
      if (const std::optional<Reading> body = read_body(reading, law)) return draw(*body);
    }
    if (result.empty()) result = drawer_.invert(law);
    if (result.empty()) result = drawer_.enumerate(law);
    if (!result.empty()) return result;
    const std::string& family = law.density->family;
    throw Obstacle{law.is_truncated() ? fmt::format("a truncated draw needs {}_lcdf", family)
                                      : fmt::format("there is neither {0}_rng nor {0}_lcdf", family)};
  }

  const Reader& reader_;
  Copier& copy_;
  Drawer& drawer_;
};

template <class Work>
void with_line(const Attribution& attribution, std::size_t observation, Work work) {
  const auto refuse = [&](std::string_view cause) {
    attribution.refuse(attribution.shares(observation).back().statement,
                       fmt::format("cannot draw {}: {}.\n  Draw it in generated quantities instead",
                                   attribution.observations()[observation].name, cause));
  };
  try {
    work();
  } catch (const Obstacle& obstacle) {
    refuse(obstacle.cause);
  } catch (const UserError& error) {
    refuse(error.what());
  }
}

}  // namespace

Predictive::Predictive(const Attribution& attribution) : attribution_(attribution) {
  attribution.require_observations();
  const Provenance& provenance = attribution.trace().tagged().provenance;
  std::set<std::vector<const DensityCall*>> shapes;
  std::vector<int> examples;
  for (std::size_t k = 0; k < attribution.observations().size(); ++k) {
    std::vector<const Factor*> rows;
    with_line(attribution, k, [&] {
      const Reader reader(attribution, k);
      reader.list_rows(reader.whole, rows);
    });
    is_censored_.push_back(rows[0]->form != Factor::Form::density);
    std::vector<const DensityCall*> shape;
    for (const Factor* row : rows) shape.push_back(row->density);
    const bool is_example = shapes.insert(shape).second;
    const std::span<const int> origins = attribution.origins(k);
    for (std::size_t i = 0; i < origins.size(); ++i) positions_.push_back({origins[i], k, i});
    if (is_example) examples.push_back(origins[0]);
  }
  std::ranges::sort(positions_, {}, &Position::origin);
  for (const Position& position : positions_)
    elements_.push_back(provenance.observation({&position.origin, 1}));
  // What fails for one observation of a statement nearly always fails for the first, before any long work.
  for (const int origin : examples) {
    const std::size_t element =
        std::ranges::lower_bound(positions_, origin, {}, &Position::origin) - positions_.begin();
    draws(element, 1);
    has_means_ = has_means_ && !identical(means(element, 1).outputs()[0], not_a_number);
  }
}

Graph Predictive::draws(std::size_t first, std::size_t count) const { return trace(first, count, false); }
Graph Predictive::means(std::size_t first, std::size_t count) const { return trace(first, count, true); }

Graph Predictive::trace(std::size_t first, std::size_t count, bool wants_means) const {
  const int dimension = attribution_.model().dimension();
  Graph graph(dimension + 2);
  const Graph::Scope scope(graph);
  Copier copy = attribution_.trace().copier(false);
  Drawer drawer(attribution_.model().program());
  std::unordered_map<std::size_t, std::vector<Real>> traced;
  for (std::size_t element = first; element < first + count; ++element) {
    const Position position = positions_[element];
    const auto [entry, is_new] = traced.try_emplace(position.observation);
    std::vector<Real>& values = entry->second;
    if (is_new) {
      const double offset =
          first_stream + streams_per_observation * static_cast<double>(position.observation);
      graph.set_site(0);
      drawer.restart(Graph::input(dimension), Graph::input(dimension + 1) + Real::data(offset));
      with_line(attribution_, position.observation, [&] {
        const Reader reader(attribution_, position.observation);
        Composer composer(reader, copy, drawer);
        values = wants_means ? composer.mean(reader.whole) : composer.draw(reader.whole);
      });
    }
    graph.add_output(values.empty() ? not_a_number : values[position.offset]);
  }
  // A loop that fails has left NaN in its own draw.
  graph.truncate(0, 0);
  return graph;
}

}  // namespace warpfrog::stan
