#include "tests/library/support.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "models/library/checks.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog::test {
namespace {

void fill(Value& value, Numbers::const_iterator& next) {
  for (Value& member : value.mutable_members()) fill(member, next);
  for (Real& element : value.mutable_elements()) element = Real::data(*next++);
}

}  // namespace

Value real(double x) { return Real::data(x); }
Value integer(int x) { return Value::integer(x); }
Value vector(const Numbers& x) { return Value::vector(as_data(x)); }
Value row_vector(const Numbers& x) { return Value::vector(as_data(x), Kind::row_vector); }
Value reals(const Numbers& x) { return Value::vector(as_data(x), Kind::real); }
Value integers(const Numbers& x) { return Value::vector(as_data(x), Kind::integer); }

Value matrix(const std::vector<Numbers>& rows) {
  return tabulate(static_cast<int>(rows.size()), static_cast<int>(rows[0].size()),
                  [&](int i, int j) { return Real::data(rows[i][j]); });
}

Value array_of(const std::vector<Value>& entries) {
  std::vector<int> dims{static_cast<int>(entries.size())};
  dims.insert(dims.end(), entries[0].dims().begin(), entries[0].dims().end());
  return {entries[0].kind(), dims, flatten(Value::tuple(entries))};
}

Value call(std::string_view name, const std::vector<Value>& arguments, std::vector<Real>* log_jacobian) {
  std::vector<Type> types;
  for (const Value& argument : arguments) types.push_back(argument.type());
  const auto match = Library::standard().find(name, types);
  if (!match) throw std::logic_error("no overload of " + std::string(name) + " takes these arguments");
  Value result = (*match->implementation)({arguments, nullptr, log_jacobian});
  EXPECT_EQ(to_string(result.type()), to_string(match->result)) << name;
  return result;
}

Value call_traced(std::string_view name, const std::vector<Value>& arguments) {
  Numbers point;
  std::vector<Value> unknown = arguments;
  for (Value& argument : unknown) {
    if (argument.kind() == Kind::integer) continue;
    for (Real& element : argument.mutable_elements()) {
      point.push_back(element.value());
      element = Graph::input(static_cast<int>(point.size()) - 1);
    }
  }
  Graph graph(static_cast<int>(point.size()));
  Value result;
  {
    const Graph::Scope scope(graph);
    result = call(name, unknown);
    for (const Real element : flatten(result)) graph.add_output(element);
  }
  const Evaluation evaluation = evaluate(graph, point);
  if (std::isnan(evaluation.total)) throw DomainError("rejected");
  auto next = evaluation.outputs.cbegin();
  fill(result, next);
  return result;
}

Evaluation differentiate(const std::function<Real(std::span<const Real>)>& function, const Numbers& point) {
  Graph graph(static_cast<int>(point.size()));
  {
    const Graph::Scope scope(graph);
    graph.add_term(function(inputs_of(graph)));
  }
  return evaluate(graph, point);
}

std::vector<Real> inputs_of(const Graph& graph) {
  std::vector<Real> inputs;
  for (int i = 0; i < graph.inputs(); ++i) inputs.push_back(Graph::input(i));
  return inputs;
}

std::vector<Real> as_data(const Numbers& x) {
  std::vector<Real> result;
  for (const double element : x) result.push_back(Real::data(element));
  return result;
}

std::vector<Real> flatten(const Value& value) {
  std::vector<Real> result(value.elements().begin(), value.elements().end());
  for (const Value& member : value.members()) {
    for (const Real element : flatten(member)) result.push_back(element);
  }
  return result;
}

::testing::AssertionResult near(const Value& actual, const Value& expected, double tolerance) {
  const std::vector<Real> got = flatten(actual);
  const std::vector<Real> wanted = flatten(expected);
  if (actual.type() != expected.type() || !std::ranges::equal(actual.dims(), expected.dims()) ||
      got.size() != wanted.size()) {
    return ::testing::AssertionFailure() << to_string(actual.type()) << to_string(actual.dims()) << " is not "
                                         << to_string(expected.type()) << to_string(expected.dims());
  }
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double a = got[i].value();
    const double b = wanted[i].value();
    const bool close = std::isfinite(b) && std::abs(a - b) <= tolerance * (b == 0 ? 1 : std::abs(b));
    if (a == b || close || (std::isnan(a) && std::isnan(b))) continue;
    return ::testing::AssertionFailure()
           << "element " << i << " is " << to_string(a) << ", not " << to_string(b);
  }
  return ::testing::AssertionSuccess();
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const UserError& error) {
    return error.what();
  }
  return "";
}

}  // namespace warpfrog::test
