#include "host/api/declarations.hpp"

#include <algorithm>
#include <set>

#include "models/graph/arrays.hpp"

namespace warpfrog::api {
namespace {

// Names go into tables, CSV files and NetCDF, where Stan's identifiers are safe.
bool is_identifier(std::string_view name) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto is_part = [&](char c) { return is_letter(c) || (c >= '0' && c <= '9') || c == '_'; };
  return !name.empty() && is_letter(name[0]) && std::ranges::all_of(name, is_part) && !name.ends_with("__");
}

class DeclarationRecorder final : public Recorder {
 public:
  DeclarationRecorder() : Recorder(nullptr) {}

  Declarations finish() {
    for (engine::Variable& variable : result_.data_variables) {
      DataVariable& stored = result_.data[variable.name];
      const Parts& parts = parts_[variable.name];
      if (!parts.are_alike) {
        variable.dims = {static_cast<int>(stored.values.size())};
      } else if (parts.count > 1) {
        variable.dims.insert(variable.dims.begin(), parts.count);
      }
      stored.dims = variable.dims;
    }
    std::ranges::stable_sort(result_.outputs, {},
                             [](const Declarations::Output& x) { return x.variable.role; });
    return std::move(result_);
  }

 private:
  // The parts of a data variable, which calls of `observe` append to.
  struct Parts {
    std::size_t variable = 0;
    int count = 0;
    bool are_alike = true;
  };

  // The dimension is not known yet, so other nodes stand in for the inputs. Adding data keeps them distinct.
  engine::Value make(const Parameter& parameter) override {
    std::vector<engine::Real> free(parameter.free_size());
    for (engine::Real& x : free) x = Graph::input(0) + engine::Real::data(0);
    form_ = parameter.constraint.form;
    return constrained(parameter, free);
  }

  void declared(const engine::Variable& variable, const engine::Value& value) override {
    claim(variable.name);
    result_.outputs.push_back({variable, std::exchange(form_, Constraint::Form::elementwise), value.kind()});
  }

  void observed(std::string_view name, const Statement& statement) override {
    append(name, statement.outcome(), Role::observed_data);
  }

  void observed(std::string_view name, const engine::Value& outcome, engine::Real) override {
    append(name, outcome, Role::observed_data);
  }

  void stored(std::string_view name, const engine::Value& value) override {
    append(name, value, Role::constant_data);
  }

  void generated(const std::function<void(RandomSource&)>& run) override {
    RandomSource source{Graph::input(0), Graph::input(0)};
    Graph::current()->arrays().pause();
    run(source);
    Graph::current()->arrays().resume();
  }

  void claim(std::string_view name) {
    if (!is_identifier(name))
      throw UserError("a name has letters, digits and underscores, and starts with a letter, as in Stan");
    if (!names_.emplace(name).second) throw UserError("another variable has this name");
  }

  void append(std::string_view name, const engine::Value& value, Role role) {
    if (!value.is_known()) throw UserError("data cannot depend on a parameter. See `prior` and `output`");
    const bool is_integer = value.kind() == Kind::integer;
    std::vector<engine::Variable>& variables = result_.data_variables;
    auto found = parts_.find(name);
    if (found == parts_.end() || role != Role::observed_data ||
        variables[found->second.variable].role != role) {
      claim(name);
      found = parts_.emplace(name, Parts{variables.size()}).first;
      variables.push_back({found->first, {value.dims().begin(), value.dims().end()}, role, is_integer});
    }
    Parts& parts = found->second;
    engine::Variable& variable = variables[parts.variable];
    ++parts.count;
    parts.are_alike = parts.are_alike && std::ranges::equal(variable.dims, value.dims());
    variable.is_integer = variable.is_integer && is_integer;
    const std::vector<double> numbers = numbers_of(value);
    std::vector<double>& all = result_.data[variable.name].values;
    all.insert(all.end(), numbers.begin(), numbers.end());
  }

  Declarations result_;
  Constraint::Form form_ = Constraint::Form::elementwise;
  std::set<std::string, std::less<>> names_;
  std::map<std::string, Parts, std::less<>> parts_;
};

}  // namespace

Declarations find_declarations(const std::function<void(Context&)>& function) {
  Graph graph(1, long_statement_rows);
  const Graph::Scope scope(graph);
  DeclarationRecorder recorder;
  recorder.record(function);
  return recorder.finish();
}

}  // namespace warpfrog::api
