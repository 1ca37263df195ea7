#include "host/analysis/new_data.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/fitted_levels.hpp"
#include "host/analysis/same_parameters.hpp"
#include "host/formats/text/text_file.hpp"
#include "models/graph/evaluate.hpp"

namespace warpfrog {
namespace {

using VariableNames = std::vector<std::string>;

// Two draws of a count can be equal by chance, so predictions are compared at this many draws.
constexpr int compared_draws = 16;

bool is_named_in(const VariableNames& names, const std::string& name) {
  return std::ranges::count(names, name) > 0;
}

VariableNames outcomes_of(DrawnModel& fitted, const Program& program) {
  try {
    if (VariableNames names = fitted.attribution().observed_variables(); !names.empty()) return names;
  } catch (const UserError&) {
    // Generated quantities need no attribution, and code that does need one will report this error.
  }
  return stan::outcome_variables(program);
}

// Whether the new data has rows of its own. Otherwise it changes some columns of the fitted rows.
bool has_own_rows(const stan::RowAxis& axis, const VariableNames& outcomes, const DataSources& sources,
                  const Data& given) {
  if (!axis.has_outcomes || axis.is_fitted()) return false;
  const auto sets_size = [&](const std::string& word) { return word.starts_with(axis.size + "="); };
  const auto gives_column = [&](bool of_outcomes) {
    return std::ranges::any_of(axis.columns, [&](const std::string& name) {
      return given.contains(name) && is_named_in(outcomes, name) == of_outcomes;
    });
  };
  if (gives_column(true) && gives_column(false)) return true;
  const bool has_files = !sources.files.empty() || !sources.tables.empty();
  return axis.new_rows != axis.fitted_rows || (has_files && given.contains(axis.size)) ||
         sources.arrays.contains(axis.size) || std::ranges::any_of(sources.values, sets_size);
}

// A column that new rows lack gets the value of the first fitted row, until it is shown not to matter.
Data stand_ins(const Program& program, const Data& fitted, const stan::RowAxis& axis) {
  Data columns;
  for (const Declaration& declaration : program.declarations()) {
    if (!is_named_in(axis.columns, declaration.name) || axis.fitted_rows == 0) continue;
    const DataVariable& column = fitted.at(declaration.name);
    const std::size_t dim = std::ranges::find(declaration.sizes, axis.size) - declaration.sizes.begin();
    if (dim < column.dims.size())
      columns[declaration.name] = stan::select_rows(column, dim, std::vector<int>(axis.new_rows));
  }
  return columns;
}

// Completes the new data from the fit, and returns the names of the variables that stay missing.
VariableNames inherit_data(const Program& program, const stan::NewRows& rows, const DataSources& sources,
                           Data& data, const Notify& notify) {
  Data columns;
  for (const stan::RowAxis& axis : rows.axes) {
    if (has_own_rows(axis, rows.outcomes, sources, data))
      columns.merge(stand_ins(program, rows.fitted, axis));
  }
  VariableNames missing, inherited;
  for (const auto& [name, variable] : rows.fitted) {
    if (data.contains(name)) continue;
    const bool is_outcome = is_named_in(rows.outcomes, name), is_column = columns.contains(name);
    (is_outcome || is_column ? missing : inherited).push_back(name);
    if (!is_outcome) data[name] = is_column ? columns[name] : variable;
  }
  if (!inherited.empty())
    notify(fmt::format("the new data lacks {}, so the fit's is used", listed(inherited)));
  return missing;
}

// Makes models of one program, for data that may lack the outcomes.
struct Binder {
  std::shared_ptr<DrawnModel> operator()(const Data& data) const {
    auto tagged = std::make_unique<const stan::TaggedModel>(program, data, seed, stan::NewData{outcomes});
    const bool lacks_outcomes =
        std::ranges::any_of(tagged->provenance.sources(), &stan::Provenance::Source::is_missing);
    return std::make_shared<DrawnModel>(std::move(tagged),
                                        lacks_outcomes && observed.empty() ? outcomes : observed);
  }

  Program program;
  std::uint32_t seed;
  VariableNames outcomes, observed;
};

// The means and some draws of every outcome, at one draw of the parameters.
std::vector<double> predictions_at(DrawnModel& drawn, std::vector<double> inputs) {
  const stan::Predictive& predictive = drawn.predictive();
  const std::size_t count = predictive.elements().size();
  inputs.insert(inputs.end(), {1, 0});
  std::vector<double> numbers;
  if (predictive.has_means()) numbers = evaluate(predictive.means(0, count), inputs).outputs;
  const Graph draws = predictive.draws(0, count);
  for (int draw = 0; draw < compared_draws; ++draw, ++inputs.back())
    std::ranges::copy(evaluate(draws, inputs).outputs, std::back_inserter(numbers));
  return numbers;
}

[[noreturn]] void refuse_lack(const std::string& name) {
  throw UserError(fmt::format("the new data lacks '{}', on which the predictions depend", name));
}

// A weight, or a column that says how an outcome was censored, plays no part in a draw. This checks that the
// predictions stay the same when the column takes the least and the greatest of its fitted values.
void require_no_effect(const VariableNames& columns, const Binder& bind, Data data, const Data& fitted,
                       DrawnModel& drawn, const std::vector<double>& point) {
  const std::vector<double> expected = predictions_at(drawn, point);
  const auto are_close = [](double a, double b) {
    return a == b || (std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= 1e-12 * std::abs(a);
  };
  for (const std::string& name : columns) {
    if (fitted.at(name).values.empty()) continue;
    const auto [least, greatest] = std::ranges::minmax(fitted.at(name).values);
    // Each column keeps its last accepted value, so that the effect of a product of two columns shows too.
    for (const double value : {least, least == greatest ? greatest + 1 : greatest}) {
      const DataVariable before = data[name];
      std::ranges::fill(data[name].values, value);
      std::vector<double> found;
      try {
        found = predictions_at(*bind(data), point);
      } catch (const UserError&) {
        // The program need not accept a value that the fit did not have.
        if (value <= greatest) refuse_lack(name);
        data[name] = before;
        continue;
      }
      if (!std::ranges::equal(found, expected, are_close)) refuse_lack(name);
    }
  }
}

ChangedModel with_new_rows(const Program& program, const StoredModel& stored, const VariableNames& outcomes,
                           const VariableNames& observed, const DataSources& sources, Data& data,
                           stan::Wanted wanted, const Notify& notify) {
  const Data& fitted = stored.data.values;
  stan::NewRows rows{fitted,   data, stan::find_row_axes(program, fitted, data, outcomes),
                     outcomes, {},   wanted};
  rows.missing = inherit_data(program, rows, sources, data, notify);
  stan::RowProgram changed = stan::program_for_new_rows(program, rows);
  if (wanted == stan::Wanted::log_likelihood && !changed.needed.empty()) {
    throw UserError(
        fmt::format("the held-out data lacks '{}', so it cannot be checked. `warpfrog predict` draws "
                    "outcomes that are not given",
                    changed.needed[0]));
  }
  data.merge(changed.fitted_data);
  const Binder bind{changed.program, stored.seed, outcomes, observed};
  const std::shared_ptr<DrawnModel> drawn = bind(data);
  drawn->has_new_data = true;
  std::erase_if(changed.needed, [&](const std::string& name) { return is_named_in(outcomes, name); });
  if (wanted == stan::Wanted::draws && !changed.needed.empty() &&
      static_cast<std::size_t>(drawn->model().dimension()) == stored.points.width()) {
    require_no_effect(changed.needed, bind, data, fitted, *drawn, stored.points.row(0));
  }
  return {drawn, std::move(changed.unknown)};
}

}  // namespace

ChangedModel change_model(DrawnModel& fitted, StoredModel& stored, const VariableNames& observed,
                          const ModelFiles& changes, stan::Wanted wanted, const Notify& notify) {
  const Program program = changes.program.empty() ? stored.program : changes.load_program();
  const VariableNames outcomes = outcomes_of(fitted, program);
  const FittedData old_data{stored.data, outcomes};
  DataSources sources = changes.data;
  sources.fitted = &old_data;
  LabelledData data = load_data(sources, program, notify);
  use_fitted_levels(data, stored.data, program, notify);

  // Data that only generated quantities read, such as a grid to predict on, had no part in the fit.
  const VariableNames fitted_names = stan::density_data(stored.program);
  const auto replaces = [&](const auto& entry) {
    return is_named_in(fitted_names, entry.first.substr(0, entry.first.find('.')));
  };
  if (std::ranges::any_of(data.values,
                          [&](const auto& entry) { return stored.data.values.contains(entry.first); }))
    std::erase_if(stored.data.labels,
                  [&](const auto& entry) { return stored.data.values.contains(entry.first); });
  ChangedModel result;
  if (std::ranges::any_of(data.values, replaces)) {
    result = with_new_rows(program, stored, outcomes, observed, sources, data.values, wanted, notify);
  } else {
    data.values.insert(stored.data.values.begin(), stored.data.values.end());
    result.drawn = Binder{program, stored.seed, outcomes, observed}(data.values);
  }
  require_same_parameters(fitted.model(), result.drawn->model(), stored.points.row(0));
  for (auto& [name, labels] : data.labels) stored.data.labels[name] = std::move(labels);
  return result;
}

}  // namespace warpfrog
