#include "models/stan/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/graph/limits.hpp"
#include "models/graph/replay.hpp"
#include "models/stan/definition.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog {
namespace {

using Definition = Model::Definition;

std::vector<Real> graph_inputs(int count) {
  std::vector<Real> inputs(count);
  for (int i = 0; i < count; ++i) inputs[i] = Graph::input(i);
  return inputs;
}

std::vector<Real> as_data(std::span<const double> point) {
  std::vector<Real> numbers(point.size());
  std::ranges::transform(point, numbers.begin(), Real::data);
  return numbers;
}

template <class Emit>
void emit_elements(const Value& value, Emit& emit) {
  for (const Value& member : value.members()) emit_elements(member, emit);
  const std::span<const Real> elements = value.elements();
  const std::size_t rows = value.rows(), cols = value.cols();
  for (std::size_t i = 0; i < elements.size(); ++i) emit(elements[stan::stored_position(i, rows, cols)]);
}

std::vector<double> known_bounds(const std::optional<Value>& bound, double otherwise, int count) {
  std::vector<double> bounds(count, otherwise);
  for (int i = 0; bound && bound->size() > 0 && i < count; ++i) {
    const Real own = (*bound)[i % bound->size()];
    if (own.is_known()) bounds[i] = own.value();
  }
  return bounds;
}

Support support_of(const Constraint& constraint, const Value& shape, const std::string& name) {
  using Form = Constraint::Form;
  const bool is_integer = shape.kind() == Kind::integer;
  const double most = is_integer ? std::numeric_limits<int>::max() : HUGE_VAL;
  const Form form = constraint.form;
  return {name,
          is_integer,
          form != Form::elementwise && form != Form::ordered && form != Form::positive_ordered,
          known_bounds(constraint.lower, form == Form::positive_ordered ? 0 : -most, shape.size()),
          known_bounds(constraint.upper, most, shape.size()),
          unconstrained_size(form, shape.kind(), shape.dims())};
}

// Definitions take parameters as they are declared, but the integers of a point come last.
template <class Visit>
void for_each_place(const Definition& model, Visit visit) {
  const int continuous = model.dimension - static_cast<int>(model.integer_places.size());
  for (int place = 0, integers = 0; place < model.dimension; ++place) {
    const bool is_integer =
        continuous + integers < model.dimension && model.integer_places[integers] == place;
    visit(place, is_integer ? continuous + integers : place - integers);
    integers += is_integer;
  }
}

template <class Number>
std::vector<Number> as_declared(const Definition& model, std::span<const Number> point) {
  std::vector<Number> declared(model.dimension);
  for_each_place(model, [&](int place, int index) { declared[place] = point[index]; });
  return declared;
}

RandomSource traced_random(const Definition& model) {
  return {Graph::input(model.dimension), Graph::input(model.dimension + 1)};
}

// Each element of each parameter is an input of the graph.
template <class Visit>
Graph trace_declared(const Definition& model, bool with_density, Visit visit) {
  int inputs = 0;
  for (const Variable& variable : model.output_variables) {
    if (variable.role == Variable::Role::parameter) inputs += element_count(variable.dims);
  }
  Graph graph(inputs);
  const Graph::Scope scope(graph);
  int next = 0;
  const auto make = [&](const Constraint& constraint, const Value& shape, const std::string& name) {
    visit(constraint, shape, name);
    std::vector<Real> elements(shape.size());
    for (Real& element : elements) element = detach(Graph::input(next++));
    return elements;
  };
  model.run_declared(make, with_density);
  return graph;
}

template <class Emit>
void run_outputs(const Definition& model, std::span<const Real> point, RandomSource random, Emit emit) {
  model.run_outputs(point, random, [&](const Value& value) { emit_elements(value, emit); });
}

}  // namespace

void Model::Definition::add_output(Variable variable, Constraint::Form form, Kind kind) {
  std::size_t elements = element_count(variable.dims);
  for (const Variable& earlier : output_variables) elements += element_count(earlier.dims);
  require_room_for_outputs(elements);
  const int first = dimension;
  if (variable.role == Variable::Role::parameter) dimension += unconstrained_size(form, kind, variable.dims);
  element_count({&dimension, 1});
  for (int i = first; kind == Kind::integer && i < dimension; ++i) integer_places.push_back(i);
  output_variables.push_back(std::move(variable));
}

std::vector<Real> Model::Definition::traced_point() const {
  return as_declared<Real>(*this, graph_inputs(dimension));
}

std::vector<Real> Model::Definition::known_point(std::span<const double> point) const {
  return as_declared<Real>(*this, as_data(point));
}

std::vector<Real> Model::Definition::known_outputs(std::span<const double> point) const {
  std::vector<Real> elements;
  auto append = [&](Real element) { elements.push_back(element); };
  try {
    run_outputs(known_point(point), {Real::data(0), Real::data(1)},
                [&](const Value& value) { emit_elements(value, append); });
  } catch (const DomainError&) {
    return elements;
  }
  return elements;
}

Model::Model(std::shared_ptr<const Definition> definition) : definition_(std::move(definition)) {}

bool Model::has_program() const { return definition_->program() != nullptr; }

const Program& Model::program() const {
  if (!has_program()) throw UserError("this needs a Stan program, and the model is a C++ function");
  return *definition_->program();
}

int Model::dimension() const { return definition_->dimension; }
int Model::integers() const { return static_cast<int>(definition_->integer_places.size()); }
const std::vector<Variable>& Model::output_variables() const { return definition_->output_variables; }
const std::vector<Variable>& Model::data_variables() const { return definition_->data_variables; }

Graph Model::trace_log_density(int min_array_rows) const {
  if (log_density_) return *log_density_;
  Graph graph(dimension(), min_array_rows);
  const Graph::Scope scope(graph);
  definition_->run_log_density(definition_->traced_point(), nullptr);
  return graph;
}

void Model::trace_log_density(stan::DensityListener& listener) const {
  definition_->run_log_density(definition_->traced_point(), &listener);
}

Model Model::with_log_density(Graph log_density) const {
  Model model = *this;
  model.log_density_ = std::make_shared<const Graph>(std::move(log_density));
  return model;
}

std::vector<Support> Model::supports() const {
  std::vector<Support> supports;
  trace_declared(*definition_, false, [&](const auto&... part) { supports.push_back(support_of(part...)); });
  return supports;
}

Graph Model::trace_declared_density() const {
  return trace_declared(*definition_, true, [](const auto&...) {});
}

std::optional<Graph> Model::trace_outputs() const {
  const Definition& model = *definition_;
  Graph graph(dimension() + 2);
  const Graph::Scope scope(graph);
  try {
    run_outputs(model, model.traced_point(), traced_random(model),
                [&](Real element) { graph.add_output(element); });
  } catch (const Untraceable&) {
    graph = Graph(dimension() + 2);
    model.dry_run_outputs(model.traced_point(), traced_random(model));
    return std::nullopt;
  } catch (const DomainError&) {
    // Every draw fails, and the interpreter says why.
    return std::nullopt;
  }
  return graph;
}

void Model::interpret_outputs(std::span<const double> point, std::uint32_t seed, std::uint64_t stream,
                              std::span<double> outputs) const {
  auto next = outputs.begin();
  try {
    run_outputs(*definition_, definition_->known_point(point),
                {Real::data(seed), Real::data(static_cast<double>(stream))},
                [&](Real element) { *next++ = element.value(); });
  } catch (const DomainError& error) {
    std::fill(next, outputs.end(), std::nan(""));
    if (Replay* const replay = Replay::current()) {
      replay->failure = error.what();
    } else if (!definition_->failure_noted.exchange(true)) {
      fmt::print(stderr,
                 "warning: generated quantities are NaN in draws where they fail. The first failure:\n{}\n",
                 error.what());
    }
  }
}

void Model::interpret_parameters(std::span<const double> point, std::span<double> outputs) const {
  std::ranges::fill(outputs, std::nan(""));
  std::size_t count = 0, done = 0;
  for (const Variable& variable : output_variables()) {
    if (variable.role != Variable::Role::generated_quantity) count += element_count(variable.dims);
  }
  if (count == 0) return;
  struct Done {};
  try {
    run_outputs(*definition_, definition_->known_point(point), {Real::data(0), Real::data(1)},
                [&](Real element) {
                  outputs[done] = element.value();
                  if (++done == count) throw Done();
                });
  } catch (const Done&) {
  }
}

double Model::interpret_log_density(std::span<const double> point) const {
  return definition_->run_log_density(definition_->known_point(point), nullptr);
}

void Model::unconstrain(const Data& values, std::span<double> point) const {
  std::vector<double> declared = as_declared<double>(*definition_, point);
  definition_->read_parameters(values, declared);
  for_each_place(*definition_, [&](int place, int index) { point[index] = declared[place]; });
}

}  // namespace warpfrog
