#include <fmt/core.h>

#include "host/api/state.hpp"
#include "host/support/wording.hpp"
#include "models/stan/checked.hpp"
#include "models/stan/run/bind.hpp"

namespace warpfrog::api {
namespace {

using Role = engine::Variable::Role;

std::shared_ptr<const Bridge::Source> load(const Program& program, const Inputs& inputs,
                                           const std::filesystem::path& file) {
  std::vector<std::string> notes;
  LabelledData data = load_data(
      {.files = inputs.files, .columns = inputs.columns, .arrays = as_data(inputs.values, "the values")},
      program, [&](const std::string& note) { notes.push_back(note); });
  auto source = std::make_shared<Bridge::Source>(Bridge::Source{
      engine::Model(program, data.values, 0), nullptr, {}, spelt_as_fields(notes), inputs, file});
  source->loaded = std::move(data);
  return source;
}

Kind kind_of(const engine::Variable& variable) {
  if (variable.is_integer) return Kind::integer;
  return variable.dims.empty() ? Kind::real : variable.dims.size() == 1 ? Kind::vector : Kind::matrix;
}

}  // namespace

// Only transformed data can depend on the seed.
engine::Model Model::Source::with_seed(std::uint32_t seed) const {
  if (function) return model;
  const Program& program = model.program();
  const bool may_draw = !program.checked().tree[stan::Section::transformed_data].empty() &&
                        program.text().find("_rng") != std::string::npos;
  return may_draw ? engine::Model(program, data(), seed) : model;
}

std::vector<Variable> public_variables(const std::vector<engine::Variable>& variables) {
  std::vector<Variable> result;
  for (const engine::Variable& each : variables)
    result.push_back({each.name, each.dims, each.role == Role::parameter, each.is_integer});
  return result;
}

Model::Model(std::function<void(Context&)> function) {
  const auto definition =
      translated([&] { return std::make_shared<const FunctionModel>(std::move(function)); });
  source_ = std::make_shared<const Source>(Source{engine::Model(definition), definition});
}

Model Model::from_file(const std::filesystem::path& program, const Inputs& inputs) {
  return Model(
      translated([&] { return load(Program::from_file(program, inputs.include_paths), inputs, program); }));
}

Model Model::from_text(std::string program, const Inputs& inputs) {
  return Model(translated([&] {
    return load(Program::from_text(std::move(program), "model.stan", inputs.include_paths), inputs, {});
  }));
}

const std::vector<std::string>& Model::notes() const { return source_->notes; }
std::vector<Variable> Model::variables() const { return public_variables(source_->model.output_variables()); }
int Model::dimension() const { return source_->model.dimension(); }

std::vector<double> Model::unconstrain(const Values& parameters) const {
  for (const Variable& variable : variables()) {
    if (variable.is_parameter && !parameters.contains(variable.name))
      throw Error(fmt::format("unconstrain: the parameter '{}' has no value", variable.name));
  }
  std::vector<double> point(dimension());
  translated([&] { source_->model.unconstrain(as_data(parameters, "unconstrain"), point); });
  return point;
}

Values Model::constrain(std::span<const double> point) const {
  if (std::ssize(point) != dimension()) {
    throw Error(fmt::format("constrain: the point has {}, but the model's dimension is {}",
                            counted(point.size(), "number"), dimension()));
  }
  return translated([&] {
    const std::vector<engine::Variable>& all = source_->model.output_variables();
    std::size_t count = 0;
    for (const engine::Variable& variable : all) count += element_count(variable.dims);
    std::vector<double> outputs(count);
    source_->model.interpret_outputs(point, 0, 1, outputs);
    Values values;
    const double* next = outputs.data();
    for (const engine::Variable& variable : all) {
      if (variable.role == Role::generated_quantity) break;
      const double* first = std::exchange(next, next + element_count(variable.dims));
      const Data one{{variable.name, {variable.dims, {first, next}}}};
      values.emplace(variable.name,
                     Bridge::out(stan::bind(one, variable.name, kind_of(variable), variable.dims)));
    }
    return values;
  });
}

}  // namespace warpfrog::api
