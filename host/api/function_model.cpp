#include "host/api/function_model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/api/declarations.hpp"
#include "models/graph/arrays.hpp"
#include "models/graph/copier.hpp"
#include "models/stan/observed/labelled_trace.hpp"
#include "models/stan/run/bind.hpp"

namespace warpfrog::api {
namespace {

using Definition = engine::Model::Definition;
using Point = std::span<const engine::Real>;

// Takes its parameters from a point.
class AtPoint : public Recorder {
 public:
  AtPoint(const Definition& model, Point point) : Recorder(&model.output_variables), rest_(point) {}

 protected:
  engine::Value make(const Parameter& parameter) override {
    return constrained(parameter, next_free(parameter));
  }

  Point next_free(const Parameter& parameter) {
    const auto size = static_cast<std::size_t>(parameter.free_size());
    if (size > rest_.size()) throw UserError("its type is not the same in every call");
    return std::exchange(rest_, rest_.subspan(size)).first(size);
  }

 private:
  Point rest_;
};

class DensityRecorder : public AtPoint {
 public:
  using AtPoint::AtPoint;

  void add_term(engine::Real term) override {
    if (Graph* graph = Graph::current()) return graph->add_term(term);
    total += term.value();
    if (!std::isfinite(total))
      throw DomainError(fmt::format("this adds {} to the log density", term.value()));
  }

  double total = 0;

 protected:
  void stated(const Statement& statement) override {
    statement.add_terms([this](engine::Real term) { add_term(term); });
  }
};

class DeclaredRecorder final : public DensityRecorder {
 public:
  DeclaredRecorder(const Definition& model, const Definition::MakeParameter& make, bool with_density)
      : DensityRecorder(model, {}), make_(make), with_density_(with_density) {}

 private:
  engine::Value make(const Parameter& parameter) override {
    const engine::Value shape = engine::Value::filled(parameter.kind, parameter.dims, 0);
    engine::Value value(parameter.kind, parameter.dims, make_(parameter.constraint, shape, parameter.name));
    require_constraint(parameter.constraint, value, parameter.name);
    return value;
  }

  void stated(const Statement& statement) override {
    if (with_density_) DensityRecorder::stated(statement);
  }

  const Definition::MakeParameter& make_;
  bool with_density_;
};

// Hands each statement to a listener, which adds its terms.
class ReportingRecorder final : public AtPoint {
 public:
  ReportingRecorder(const Definition& model, Point point, stan::DensityListener& listener)
      : AtPoint(model, point), listener_(listener) {}

  // Adds a term from a constraint or from a `_jacobian` function.
  void add_term(engine::Real term) override {
    Graph::current()->add_term(term);
    listener_.term(nullptr);
  }

 private:
  engine::Value make(const Parameter& parameter) override {
    const Point free = next_free(parameter);
    engine::Value value = constrained(parameter, free);
    listener_.parameter(parameter.name, parameter.constraint, value, free);
    return value;
  }

  void stated(const Statement& statement) override { listener_.state(statement.stated({})); }
  void added(engine::Real term) override { listener_.state({.term = term}); }
  void observed(std::string_view name, const Statement& statement) override {
    listener_.state(statement.stated(name));
  }
  void observed(std::string_view name, const engine::Value& outcome, engine::Real term) override {
    listener_.state({.observed = name, .arguments = {&outcome, 1}, .term = term});
  }

  stan::DensityListener& listener_;
};

// Records the outputs. Its graph, if any, may have array nodes, but the outputs must not read them.
class OutputRecorder final : public AtPoint {
 public:
  OutputRecorder(const Definition& model, Point point, RandomSource source)
      : AtPoint(model, point), source_(source) {}

  // The requirements of generated quantities. The others hold at every draw.
  std::vector<engine::Real> requirements;

  void emit_all(const Definition::Emit& emit) const {
    for (const auto& [role, values] : values_) {
      if (role == Role::generated_quantity && failure_) break;
      std::ranges::for_each(values, emit);
    }
    if (failure_) std::rethrow_exception(failure_);
    require_all(Role::generated_quantity);
  }

 private:
  void declared(const engine::Variable& variable, const engine::Value& value) override {
    std::vector<engine::Real> elements(value.elements().begin(), value.elements().end());
    if (Graph* graph = Graph::current()) elements = graph->arrays().settle(elements);
    values_[variable.role].emplace_back(value.kind(), variable.dims, std::move(elements));
  }

  void generated(const std::function<void(RandomSource&)>& run) override {
    if (failure_) return;
    Graph* graph = Graph::current();
    if (graph != nullptr) graph->arrays().pause();
    if (graph != nullptr) graph->truncate(0, 0);
    try {
      run(source_);
    } catch (const DomainError&) {
      // The error is held back, because parameters that are declared later are still wanted.
      failure_ = std::current_exception();
    }
    if (graph == nullptr) return;
    requirements.insert(requirements.end(), graph->requirements().begin(), graph->requirements().end());
    graph->arrays().resume();
  }

  RandomSource source_;
  std::map<Role, std::vector<engine::Value>> values_;
  std::exception_ptr failure_;
};

class StartRecorder final : public Recorder {
 public:
  StartRecorder(const Definition& model, const Data& values, std::span<double> point)
      : Recorder(&model.output_variables), values_(values), rest_(point) {}

  bool is_done() const { return rest_.empty() && !is_reading_; }

 private:
  engine::Value make(const Parameter& parameter) override {
    const auto size = std::min(static_cast<std::size_t>(parameter.free_size()), rest_.size());
    const std::span<double> free = std::exchange(rest_, rest_.subspan(size)).first(size);
    const std::string& name = parameter.name;
    is_reading_ = true;
    if (values_.contains(name)) {
      stan::read_free(parameter.constraint, stan::bind(values_, name, parameter.kind, parameter.dims),
                      stan::origin(values_, name), name, free);
    }
    engine::Value value = constrained(parameter, std::vector<engine::Real>(free.begin(), free.end()));
    is_reading_ = false;
    return value;
  }

  const Data& values_;
  std::span<double> rest_;
  bool is_reading_ = false;
};

}  // namespace

FunctionModel::FunctionModel(std::function<void(Context&)> function) : function_(std::move(function)) {
  Declarations found = find_declarations(function_);
  for (Declarations::Output& output : found.outputs)
    add_output(std::move(output.variable), output.form, output.kind);
  data_variables = std::move(found.data_variables);
  data_ = std::move(found.data);
}

void FunctionModel::require_same_data() const {
  for (const auto& [name, variable] : find_declarations(function_).data) {
    if (data_.contains(name) && have_same_numbers(variable, data_.at(name))) continue;
    throw UserError(
        fmt::format("{} has changed since the model was made. Make a new model for new data", name));
  }
}

double FunctionModel::run_log_density(Point point, stan::DensityListener* listener) const {
  if (listener != nullptr) {
    ReportingRecorder(*this, point, *listener).record(function_);
    return 0;
  }
  DensityRecorder recorder(*this, point);
  recorder.record(function_);
  return recorder.total;
}

void FunctionModel::run_declared(const MakeParameter& make, bool with_density) const {
  DeclaredRecorder(*this, make, with_density).record(function_);
}

// The function also computes its likelihood. That goes into a scratch graph, where it is cheap.
void FunctionModel::run_outputs(Point point, RandomSource random, const Emit& emit) const {
  OutputRecorder recorder(*this, point, random);
  Graph* target = Graph::current();
  if (target == nullptr) {
    recorder.record(function_);
    return recorder.emit_all(emit);
  }
  Graph whole(target->inputs(), long_statement_rows);
  {
    const Graph::Scope scope(whole);
    recorder.record(function_);
  }
  Copier copy(whole);
  for (const engine::Real holds : recorder.requirements) target->add_requirement(copy(holds));
  recorder.emit_all([&](engine::Value value) {
    for (engine::Real& element : value.mutable_elements()) element = copy(element);
    emit(value);
  });
}

void FunctionModel::read_parameters(const Data& values, std::span<double> point) const {
  StartRecorder recorder(*this, values, point);
  try {
    recorder.record(function_);
  } catch (const DomainError&) {
    // Once all parameters are read, an error is ignored: the density there is checked later.
    if (!recorder.is_done()) throw;
  }
}

}  // namespace warpfrog::api
