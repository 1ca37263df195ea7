#include "host/analysis/same_parameters.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "models/graph/evaluate.hpp"
#include "models/library/checks.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog {
namespace {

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

}  // namespace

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

}  // namespace warpfrog
