#include <algorithm>

#include "models/stan/checked.hpp"
#include "models/stan/definition.hpp"
#include "models/stan/prints.hpp"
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

class BoundProgram final : public Model::Definition {
 public:
  BoundProgram(Program program, const Data& data, std::uint32_t seed, stan::DataListener* listener)
      : program_(std::move(program)) {
    Interpreter run = interpreter(Purpose::data, {Real::data(seed), Real::data(0)});
    run.report_to(listener);
    run.read_data(data);
    run.settle(Section::data);
    keep_constants(run, Section::data);
    run.run(Section::transformed_data);
    run.settle(Section::transformed_data);
    keep_constants(run, Section::transformed_data);
    for (const auto& [section, role] : output_sections) list_outputs(run, section, role);
  }

  const Program* program() const override { return &program_; }

  bool prints() const { return prints_; }

  double run_log_density(std::span<const Real> point, stan::DensityListener* listener) const override {
    Interpreter run = interpreter(Purpose::density);
    if (listener != nullptr) run.report_to(*listener);
    run.read_parameters(point);
    run.run(Section::transformed_parameters);
    run.run(Section::model);
    return run.total();
  }

  void run_declared(const MakeParameter& make, bool with_density) const override {
    Interpreter run = interpreter(Purpose::density);
    run.set_parameters(make);
    if (!with_density) return;
    run.run(Section::transformed_parameters);
    run.run(Section::model);
  }

  void run_outputs(std::span<const Real> point, RandomSource random, const Emit& emit) const override {
    Interpreter run = interpreter(Purpose::outputs, random);
    for (const auto& [section, role] : output_sections) {
      section == Section::parameters ? run.read_parameters(point) : run.run(section);
      for (const stan::Statement& item : tree()[section]) {
        if (item.type) emit(run.variable(item.slot));
      }
    }
  }

  void dry_run_outputs(std::span<const Real> point, RandomSource random) const override {
    Interpreter run = interpreter(Purpose::outputs, random);
    run.start_dry_run();
    try {
      run.read_parameters(point);
      run.run(Section::transformed_parameters);
      run.run(Section::generated_quantities);
    } catch (const Untraceable&) {
      return;
    } catch (const DomainError&) {
      return;
    }
  }

  void read_parameters(const Data& values, std::span<double> point) const override {
    interpreter(Purpose::outputs).read_parameters(values, point);
  }

 private:
  const stan::Tree& tree() const { return program_.checked().tree; }

  Interpreter interpreter(Purpose purpose, RandomSource random = {}) const {
    return {{program_.checked().source, tree(), purpose, prints_, random}, constants_};
  }

  void keep_constants(const Interpreter& run, Section section) {
    for (const stan::Statement& item : tree()[section]) {
      if (!item.type) continue;
      constants_.resize(item.slot + 1);
      constants_.back() = run.variable(item.slot);
      if (section == Section::transformed_data) {
        stan::demote_literals(constants_.back(), 0);
        continue;
      }
      const Role role =
          std::ranges::count(tree().observed, item.slot) > 0 ? Role::observed_data : Role::constant_data;
      stan::for_each_leaf(constants_.back(), item.name, [&](const std::string& name, const Value& leaf) {
        data_variables.push_back(
            {name, {leaf.dims().begin(), leaf.dims().end()}, role, leaf.kind() == Kind::integer});
      });
    }
  }

  void list_outputs(Interpreter& run, Section section, Role role) {
    run.measure(section, [&](const stan::DeclaredType& type, std::vector<int> dims, const std::string& name) {
      add_output({name, std::move(dims), role, type.kind == Kind::integer}, type.form, type.kind);
      return Value();
    });
  }

  Program program_;
  // The slots of data and transformed data.
  std::vector<Value> constants_;
  mutable std::atomic<bool> prints_ = false;
};

}  // namespace

bool density_prints(const Model& model) {
  const auto* program = dynamic_cast<const BoundProgram*>(&model.definition());
  return program != nullptr && program->prints();
}

Model::Model(Program program, const Data& data, std::uint32_t seed, stan::DataListener* listener)
    : Model(std::make_shared<const BoundProgram>(std::move(program), data, seed, listener)) {}

}  // namespace warpfrog
