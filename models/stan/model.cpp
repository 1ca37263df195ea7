#include "models/stan/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "models/stan/checked.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog {
namespace {

using stan::Interpreter;
using stan::Section;
using Purpose = Interpreter::Purpose;
using Role = Variable::Role;

constexpr std::pair<Section, Role> output_sections[] = {
    {Section::parameters, Role::parameter},
    {Section::transformed_parameters, Role::transformed_parameter},
    {Section::generated_quantities, Role::generated_quantity}};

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
  return {name, is_integer,
          form != Form::elementwise && form != Form::ordered && form != Form::positive_ordered,
          known_bounds(constraint.lower, form == Form::positive_ordered ? 0 : -most, shape.size()),
          known_bounds(constraint.upper, most, shape.size())};
}

}  // namespace

struct Model::Bound {
  Program program;
  // The slots of data and transformed data.
  std::vector<Value> constants;
  std::vector<Variable> data_variables, output_variables;
  int dimension = 0;
  // Where the integer parameters stand among the unconstrained numbers, if those are listed as declared.
  std::vector<int> integer_places;
  mutable std::atomic<bool> print_noted = false, failure_noted = false;

  const stan::Tree& tree() const { return program.checked().tree; }

  Interpreter interpreter(Purpose purpose, RandomSource random = {}) const {
    return {{program.checked().source, tree(), purpose, print_noted, random}, constants};
  }

  void keep_constants(const Interpreter& interpreter, Section section) {
    for (const stan::Statement& item : tree()[section]) {
      if (!item.type) continue;
      constants.resize(item.slot + 1);
      constants.back() = interpreter.variable(item.slot);
      if (section == Section::transformed_data) {
        stan::demote_literals(constants.back(), 0);
        continue;
      }
      const Role role =
          std::ranges::count(tree().observed, item.slot) > 0 ? Role::observed_data : Role::constant_data;
      stan::for_each_leaf(constants.back(), item.name, [&](const std::string& name, const Value& leaf) {
        data_variables.push_back(
            {name, {leaf.dims().begin(), leaf.dims().end()}, role, leaf.kind() == Kind::integer});
      });
    }
  }

  void list_outputs(Interpreter& interpreter, Section section, Role role) {
    interpreter.measure(
        section, [&](const stan::DeclaredType& type, std::vector<int> dims, const std::string& name) {
          element_count(dims);
          const int first = dimension;
          if (role == Role::parameter) dimension += unconstrained_size(type.form, type.kind, dims);
          element_count({&dimension, 1});
          for (int i = first; type.kind == Kind::integer && i < dimension; ++i) integer_places.push_back(i);
          output_variables.push_back({name, std::move(dims), role, type.kind == Kind::integer});
          return Value();
        });
  }

  // The interpreter takes parameters as they are declared, but the integers of a point come last.
  template <class Number>
  std::vector<Number> as_declared(std::span<const Number> point) const {
    std::vector<Number> declared(dimension);
    for_each_place([&](int place, int index) { declared[place] = point[index]; });
    return declared;
  }

  template <class Visit>
  void for_each_place(Visit visit) const {
    const int continuous = dimension - static_cast<int>(integer_places.size());
    for (int place = 0, integers = 0; place < dimension; ++place) {
      const bool is_integer = continuous + integers < dimension && integer_places[integers] == place;
      visit(place, is_integer ? continuous + integers : place - integers);
      integers += is_integer;
    }
  }

  // Makes each element of each parameter the next input of the current graph.
  template <class Visit>
  Interpreter declared_inputs(Visit visit) const {
    Interpreter run = interpreter(Purpose::density);
    int next = 0;
    run.set_parameters([&](const Constraint& constraint, const Value& shape, const std::string& name) {
      visit(constraint, shape, name);
      std::vector<Real> elements(shape.size());
      for (Real& element : elements) element = detach(Graph::input(next++));
      return elements;
    });
    return run;
  }

  int parameter_elements() const {
    int count = 0;
    for (const Variable& variable : output_variables) {
      if (variable.role == Role::parameter) count += element_count(variable.dims);
    }
    return count;
  }

  double run_log_density(std::span<const Real> point, stan::DensityListener* listener = nullptr) const {
    Interpreter run = interpreter(Purpose::density);
    if (listener != nullptr) run.report_to(*listener);
    run.read_parameters(as_declared(point));
    run.run(Section::transformed_parameters);
    run.run(Section::model);
    return run.total();
  }

  // Throws the error of size or range that every draw would meet, if it finds one.
  void survey_outputs() const {
    Graph graph(dimension + 2);
    const Graph::Scope scope(graph);
    Interpreter run = interpreter(Purpose::outputs, {Graph::input(dimension), Graph::input(dimension + 1)});
    run.survey();
    try {
      run.read_parameters(graph_inputs(dimension));
      run.run(Section::transformed_parameters);
      run.run(Section::generated_quantities);
    } catch (const Untraceable&) {
      return;
    } catch (const DomainError&) {
      return;
    }
  }

  template <class Emit>
  void run_outputs(std::span<const Real> point, RandomSource random, Emit emit) const {
    Interpreter run = interpreter(Purpose::outputs, random);
    for (const auto& [section, role] : output_sections) {
      section == Section::parameters ? run.read_parameters(as_declared(point)) : run.run(section);
      for (const stan::Statement& item : tree()[section]) {
        if (item.type) emit_elements(run.variable(item.slot), emit);
      }
    }
  }
};

Model::Model(Program program, const Data& data, std::uint32_t seed, stan::DataListener* listener) {
  const auto bound = std::make_shared<Bound>();
  bound->program = std::move(program);
  Interpreter interpreter = bound->interpreter(Purpose::data, {Real::data(seed), Real::data(0)});
  interpreter.report_to(listener);
  interpreter.read_data(data);
  interpreter.settle(Section::data);
  bound->keep_constants(interpreter, Section::data);
  interpreter.run(Section::transformed_data);
  interpreter.settle(Section::transformed_data);
  bound->keep_constants(interpreter, Section::transformed_data);
  for (const auto& [section, role] : output_sections) bound->list_outputs(interpreter, section, role);
  bound_ = bound;
}

const Program& Model::program() const { return bound_->program; }
int Model::dimension() const { return bound_->dimension; }
int Model::integers() const { return static_cast<int>(bound_->integer_places.size()); }
const std::vector<Variable>& Model::output_variables() const { return bound_->output_variables; }
const std::vector<Variable>& Model::data_variables() const { return bound_->data_variables; }

Graph Model::trace_log_density(int min_array_rows) const {
  if (log_density_) return *log_density_;
  Graph graph(dimension(), min_array_rows);
  const Graph::Scope scope(graph);
  bound_->run_log_density(graph_inputs(dimension()));
  return graph;
}

void Model::trace_log_density(stan::DensityListener& listener) const {
  bound_->run_log_density(graph_inputs(dimension()), &listener);
}

Model Model::with_log_density(Graph log_density) const {
  Model model = *this;
  model.log_density_ = std::make_shared<const Graph>(std::move(log_density));
  return model;
}

std::vector<Support> Model::supports() const {
  Graph graph(bound_->parameter_elements());
  const Graph::Scope scope(graph);
  std::vector<Support> supports;
  bound_->declared_inputs([&](const auto&... part) { supports.push_back(support_of(part...)); });
  return supports;
}

Graph Model::trace_declared_density() const {
  Graph graph(bound_->parameter_elements());
  const Graph::Scope scope(graph);
  Interpreter run = bound_->declared_inputs([](const auto&...) {});
  run.run(Section::transformed_parameters);
  run.run(Section::model);
  return graph;
}

std::optional<Graph> Model::trace_outputs() const {
  Graph graph(dimension() + 2);
  const Graph::Scope scope(graph);
  try {
    bound_->run_outputs(graph_inputs(dimension()), {Graph::input(dimension()), Graph::input(dimension() + 1)},
                        [&](Real element) { graph.add_output(element); });
  } catch (const Untraceable&) {
    bound_->survey_outputs();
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
    bound_->run_outputs(as_data(point), {Real::data(seed), Real::data(static_cast<double>(stream))},
                        [&](Real element) { *next++ = element.value(); });
  } catch (const stan::FatalError&) {
    throw;
  } catch (const UserError& error) {
    std::fill(next, outputs.end(), std::nan(""));
    if (!bound_->failure_noted.exchange(true)) {
      fmt::print(stderr,
                 "warning: generated quantities are NaN in draws where they fail. The first failure:\n{}\n",
                 error.what());
    }
  }
}

double Model::interpret_log_density(std::span<const double> point) const {
  return bound_->run_log_density(as_data(point));
}

void Model::unconstrain(const Data& values, std::span<double> point) const {
  std::vector<double> declared = bound_->as_declared<double>(point);
  bound_->interpreter(Purpose::outputs).read_parameters(values, declared);
  bound_->for_each_place([&](int place, int index) { point[index] = declared[place]; });
}

}  // namespace warpfrog
