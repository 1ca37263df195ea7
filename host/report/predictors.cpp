#include "host/report/predictors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/formats/text/text_file.hpp"
#include "host/report/shapes.hpp"
#include "host/support/error.hpp"
#include "host/support/option_text.hpp"

namespace warpfrog::report {
namespace {

// Element i of the outcome goes with `values[offset + i / repeats % length * stride]` of a data variable.
struct Candidate {
  std::string variable;
  std::string name;
  std::string label;
  std::size_t length;
  std::size_t repeats = 1;
  std::size_t offset = 0;
  std::size_t stride = 1;
};

std::vector<Candidate> candidates_for(const LabelledData& data, const Outcome& outcome) {
  // An outcome from `transformed data` is not among the data.
  const auto own = data.values.find(outcome.check.name);
  const std::vector<int> dims = own != data.values.end() ? own->second.dims : std::vector<int>();
  const std::size_t size =
      own != data.values.end() ? own->second.values.size() : outcome.check.elements.back().index + 1;
  std::vector<Candidate> candidates;
  for (const auto& [name, variable] : data.values) {
    const std::size_t length = variable.values.size();
    if (name == outcome.check.name || variable.dims.empty() || length < 2) continue;
    const bool is_margin = dims.size() > 1 && variable.dims.size() == 1;
    if (length == size || (is_margin && variable.dims[0] == dims.back())) {
      candidates.push_back({name, name, name, length});
    } else if (is_margin && variable.dims[0] == dims[0]) {
      candidates.push_back({name, name, name, length, size / length});
    } else if (variable.dims.size() == 2 && std::cmp_equal(variable.dims[0], size)) {
      const Labels& labels = labels_of(data.labels, name);
      for (std::size_t column = 0, columns = length / size; column < columns; ++column) {
        const std::string numbered = fmt::format("{}[,{}]", name, column + 1);
        const bool has_label = labels.size() == 2 && labels[1].size() == columns;
        candidates.push_back(
            {name, numbered, has_label ? labels[1][column] : numbered, size, 1, column, columns});
      }
    }
  }
  return candidates;
}

Predictor predictor_of(const LabelledData& data, const Outcome& outcome, const Candidate& candidate) {
  Predictor predictor{candidate.label};
  const std::vector<double>& values = data.values.at(candidate.variable).values;
  for (const Observation& element : outcome.check.elements) {
    const std::size_t row = element.index / candidate.repeats % candidate.length;
    predictor.values.push_back(values[candidate.offset + row * candidate.stride]);
  }
  if (data.levels.contains(candidate.variable)) predictor.levels = data.levels.at(candidate.variable);
  return predictor;
}

// The adjusted R² of the predictions by groups of x, which sees curves too.
double explained_share(const std::vector<double>& x, const std::vector<double>& predictions) {
  std::vector<double> some_x, some_y;
  for (const std::size_t i : spread_indexes(x.size(), 2000)) {
    some_x.push_back(x[i]);
    some_y.push_back(predictions[i]);
  }
  const auto groups = groups_along(some_x, std::clamp<std::size_t>(x.size() / 3, 2, 12));
  double within = 0;
  for (const std::vector<std::size_t>& group : groups) {
    std::vector<double> values;
    for (const std::size_t i : group) values.push_back(some_y[i]);
    if (values.size() > 1) within += moments_of(values).variance * static_cast<double>(values.size() - 1);
  }
  if (groups.size() < 2) return undefined;
  return 1 - within / static_cast<double>(some_y.size() - groups.size()) / moments_of(some_y).variance;
}

}  // namespace

std::optional<Predictor> named_predictor(const LabelledData& data, const Outcome& outcome,
                                         const std::string& name) {
  std::string compact = name;
  std::erase_if(compact, [](char c) { return c == ' ' || c == ':'; });
  for (const Candidate& candidate : candidates_for(data, outcome)) {
    if (candidate.name == compact || candidate.label == name) return predictor_of(data, outcome, candidate);
  }
  return std::nullopt;
}

Predictor best_predictor(const LabelledData& data, const Outcomes& outcomes, const Outcome& outcome) {
  Predictor best{"position in " + outcome.check.name};
  for (const Observation& element : outcome.check.elements) best.values.push_back(element.index + 1);
  double best_share = 0.05;
  for (const Candidate& candidate : candidates_for(data, outcome)) {
    const auto is_it = [&](const Outcome& other) { return other.check.name == candidate.variable; };
    if (std::ranges::any_of(outcomes.variables, is_it)) continue;
    Predictor predictor = predictor_of(data, outcome, candidate);
    // Skips a predictor that only transforms the outcome, since it would explain the noise too.
    if (!data.values.contains(outcome.check.name) &&
        groups_along(predictor.values, 50) == groups_along(outcome.observed, 50))
      continue;
    const double share = explained_share(predictor.values, outcome.check.predictions);
    if (!(share > best_share)) continue;
    best_share = share;
    best = std::move(predictor);
  }
  return best;
}

std::vector<std::string> predictor_names(const LabelledData& data, const Outcome& outcome) {
  std::vector<std::string> names;
  for (const Candidate& candidate : candidates_for(data, outcome)) names.push_back(candidate.label);
  return names;
}

void refuse_predictor(const std::string& name, const std::vector<std::string>& others) {
  throw UserError(fmt::format("{}: the data has no {} with a value for each observation{}",
                              option_name("predictor"), excerpt(name),
                              others.empty() ? "" : ". It has " + listed(others)));
}

std::vector<std::vector<std::size_t>> groups_along(const std::vector<double>& values, std::size_t most) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isfinite(values[i])) order.push_back(i);
  }
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return values[i]; });
  const auto is_new = [&](std::size_t rank) {
    return rank == 0 || values[order[rank]] != values[order[rank - 1]];
  };
  std::size_t distinct = 0;
  for (std::size_t rank = 0; rank < order.size(); ++rank) distinct += is_new(rank);
  const std::size_t least = distinct <= most ? 1 : (order.size() + most - 1) / most;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const bool has_enough_left = 2 * (order.size() - rank) >= least;
    if (groups.empty() || (is_new(rank) && groups.back().size() >= least && has_enough_left))
      groups.emplace_back();
    groups.back().push_back(order[rank]);
  }
  return groups;
}

}  // namespace warpfrog::report
