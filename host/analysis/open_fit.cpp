#include "host/analysis/open_fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/analysis/fitted_levels.hpp"
#include "host/formats/netcdf/read_netcdf.hpp"
#include "host/formats/text/text_file.hpp"
#include "models/graph/evaluate.hpp"
#include "models/library/checks.hpp"
#include "models/stan/checked.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog {
namespace {

namespace fs = std::filesystem;

// Traces no further than the parameters, and makes them the outputs.
class ParameterTracer final : public stan::DensityListener {
 public:
  struct Done {};

  explicit ParameterTracer(const Model& model) : graph(model.dimension()), left_(model.dimension()) {
    const Graph::Scope scope(graph);
    try {
      if (left_ > 0) model.trace_log_density(*this);
    } catch (const Done&) {
    }
  }

  Graph graph;
  std::vector<std::string> names;

 private:
  void parameter(const std::string& name, const Constraint&, const Value& value,
                 std::span<const Real> free) override {
    for (const Real x : value.elements()) graph.add_output(x);
    names.resize(graph.outputs().size(), name);
    if ((left_ -= std::ssize(free)) == 0) throw Done();
  }
  Value call(stan::Interpreter& run, stan::Callee callee, std::span<const Value> arguments,
             const stan::Expression& call) override {
    return run.apply(callee, arguments, call);
  }
  void truncated(stan::Interpreter&, const stan::Statement&, std::span<const Value>, const stan::Bounds&,
                 const std::function<void(Real)>&) override {
    throw Done();
  }
  void constant(Value&) override {}
  void term(const stan::Statement*) override {}

  std::ptrdiff_t left_;
};

std::vector<Variable> parameters_of(const Model& model) {
  std::vector<Variable> parameters = model.output_variables();
  std::erase_if(parameters, [](const Variable& v) { return v.role != Variable::Role::parameter; });
  return parameters;
}

void require_same_parameters(const Model& fitted, const Model& changed, std::span<const double> point) {
  const std::vector<Variable> before = parameters_of(fitted), after = parameters_of(changed);
  if (!std::ranges::equal(before, after, {}, &Variable::name, &Variable::name)) {
    throw UserError("the new program must declare the fit's parameters, in the same order, and no others");
  }
  for (std::size_t k = 0; k < before.size(); ++k) {
    if (before[k].dims == after[k].dims) continue;
    throw UserError(
        fmt::format("the parameter '{}' has size {} in the fit, but would now have size {}. A fit has no "
                    "draws for new groups, or for effects of new rows",
                    before[k].name, to_string(before[k].dims), to_string(after[k].dims)));
  }
  const auto refuse = [](const std::string& what) {
    throw UserError(
        fmt::format("the constraints of {} are not those of the fit, so its draws do not apply", what));
  };
  if (fitted.dimension() != changed.dimension()) refuse("the parameters");
  const ParameterTracer first(fitted), second(changed);
  const std::vector<double> a = evaluate(first.graph, point).outputs,
                            b = evaluate(second.graph, point).outputs;
  for (std::size_t k = 0; k < std::min(a.size(), b.size()); ++k) {
    if (!(std::abs(a[k] - b[k]) <= 1e-12 * std::abs(a[k]))) refuse("'" + first.names[k] + "'");
  }
}

std::vector<std::string> observed_names(DrawnModel& fitted) {
  try {
    return fitted.attribution().observed_variables();
  } catch (const UserError&) {
    // Generated quantities need no attribution, and whatever does will say why there is none.
    return {};
  }
}

// Gives whether anything of the fit's was replaced.
bool inherit_data(const Data& fitted, const std::vector<std::string>& outcomes, Data& data,
                  const Notify& notify) {
  const bool is_new =
      std::ranges::any_of(data, [&](const auto& entry) { return fitted.contains(entry.first); });
  std::vector<std::string> inherited;
  for (const auto& [name, variable] : fitted) {
    if (is_new && std::ranges::count(outcomes, name) > 0) continue;
    if (data.emplace(name, variable).second) inherited.push_back(name);
  }
  if (is_new && !inherited.empty())
    notify(fmt::format("the new data lacks {}, so the fit's is used", listed(inherited)));
  return is_new;
}

std::shared_ptr<DrawnModel> change_model(DrawnModel& fitted, StoredModel& stored,
                                         const PointwiseOptions& options, const ModelFiles& changes,
                                         const Notify& notify) {
  const Program program =
      changes.program.empty() ? stored.program : Program::from_file(changes.program, changes.include_paths);
  const std::vector<std::string> observed = observed_names(fitted);
  stan::NewData new_data{observed.empty() ? stan::outcome_variables(program) : observed};
  const FittedData old_data{stored.data, new_data.optional};
  DataSources sources = changes.data;
  sources.fitted = &old_data;
  LabelledData data = load_data(sources, program, notify);
  use_fitted_levels(data, stored.data, program, notify);
  const bool is_new = inherit_data(stored.data.values, new_data.optional, data.values, notify);
  auto tagged = std::make_unique<const stan::TaggedModel>(program, data.values, stored.seed, new_data);
  require_same_parameters(fitted.model(), tagged->model, stored.points.row(0));
  const bool lacks_data =
      std::ranges::any_of(tagged->provenance.sources(), &stan::Provenance::Source::is_missing);
  auto changed = std::make_shared<DrawnModel>(
      std::move(tagged), lacks_data && options.observed.empty() ? new_data.optional : options.observed);
  changed->has_new_data = is_new;
  if (is_new)
    std::erase_if(stored.data.labels,
                  [&](const auto& entry) { return stored.data.values.contains(entry.first); });
  for (auto& [name, labels] : data.labels) stored.data.labels[name] = std::move(labels);
  return changed;
}

}  // namespace

std::shared_ptr<DrawnModel> open_fit(const fs::path& fit, const PointwiseOptions& options,
                                     const ModelFiles& changes, const Notify& notify) {
  StoredModel stored = read_stored_model(fit);
  auto drawn = std::make_shared<DrawnModel>(
      std::make_unique<const stan::TaggedModel>(stored.program, stored.data.values, stored.seed),
      options.observed);
  if (static_cast<std::size_t>(drawn->model().dimension()) != stored.points.width()) {
    throw UserError(fmt::format("{} is damaged: its draws do not fit its program and data", fit.string()));
  }
  if (!stored.converged && notify) {
    notify(fmt::format("{} has not converged, so do not trust what follows from it", fit.string()));
  }
  if (!changes.program.empty() || !changes.data.empty()) {
    drawn = change_model(*drawn, stored, options, changes, notify);
  }
  drawn->points = std::move(stored.points);
  drawn->walkers = stored.walkers;
  drawn->labels = std::move(stored.data.labels);
  drawn->device = options.device;
  drawn->seed = options.seed.value_or(stored.seed);
  return drawn;
}

std::vector<fs::path> input_files(const ModelFiles& model, std::vector<fs::path> others) {
  others.push_back(model.program);
  others.insert(others.end(), model.data.files.begin(), model.data.files.end());
  return others;
}

bool holds_model(const fs::path& fit) {
  bool holds = false;
  if (!is_netcdf(fit)) return holds;
  blame_file(fit, [&] {
    const hdf5::Handle file = open_netcdf(fit);
    holds = hdf5::text_attribute(file, "program") && hdf5::has_member(file, unconstrained_group);
  });
  return holds;
}

std::unique_ptr<Pointwise> pointwise_log_likelihood(const fs::path& fit, const PointwiseOptions& options) {
  return open_fit(fit, options)->log_likelihood();
}

std::unique_ptr<Pointwise> pointwise_predictive(const fs::path& fit, const PointwiseOptions& options) {
  return open_fit(fit, options)->predictive_draws();
}

}  // namespace warpfrog
