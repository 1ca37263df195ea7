// The Context of one call of a model's function.
#pragma once

#include <map>

#include "host/api/calls.hpp"
#include "models/library/constraints.hpp"
#include "models/stan/model.hpp"

namespace warpfrog::api {

// Statements of this many rows are traced as one row, which keeps cheap a trace that the call does not need.
inline constexpr int long_statement_rows = 10000;

// The base class ignores everything but parameters. Each kind of call overrides the hooks that it needs.
class Recorder : public Context, public Call, private Generator {
 public:
  struct Parameter {
    std::string name;
    Constraint constraint;
    Kind kind;
    std::vector<int> dims;

    int free_size() const { return unconstrained_size(constraint.form, kind, dims); }
  };

  using Role = engine::Variable::Role;

  // `expected` is null for the first call. Later calls must declare the same variables.
  explicit Recorder(const std::vector<engine::Variable>* expected) : expected_(expected) {}

  void record(const std::function<void(Context&)>& function);

  void add_term(engine::Real) override {}

 protected:
  virtual engine::Value make(const Parameter& parameter) = 0;
  // Called for each parameter and each output.
  virtual void declared(const engine::Variable&, const engine::Value&) {}
  virtual void added(engine::Real term) { add_term(term); }
  virtual void stated(const Statement&) {}
  virtual void observed(std::string_view, const Statement& statement) { stated(statement); }
  virtual void observed(std::string_view, const engine::Value&, engine::Real term) { add_term(term); }
  virtual void stored(std::string_view, const engine::Value&) {}
  // Called for each block of generated quantities, with a function that runs the block.
  virtual void generated(const std::function<void(RandomSource&)>&) {}

  engine::Value constrained(const Parameter& parameter, std::span<const engine::Real> free);

  // Throws UserError unless this call has declared as many variables in this role as the first call.
  void require_all(Role role) const;

 private:
  Value parameter(Name name, const Type& type, const Bounds& bounds) final;
  void prior(const Argument& x, const Distribution& distribution) final;
  void observe(Name name, const Value& outcome, const Distribution& distribution) final;
  void observe(Name name, const Value& outcome, Real log_likelihood) final;
  void add(const Argument& log_density) final;
  void require(Scalar holds, std::string_view otherwise) final;
  // This overrides both Context::output and Generator::output.
  void output(Name name, const Value& value) final;
  void generate(const std::function<void(Generator&)>& block) final;
  Value data(Name name, const Value& value) final;
  Value draw(const Distribution& distribution, const char* file, int line) final;

  template <class Work>
  auto statement(Name name, Work work);
  void expect(const engine::Variable& variable);

  const std::vector<engine::Variable>* expected_;
  // How many variables of each role have been declared.
  std::map<Role, std::size_t> counts_;
};

}  // namespace warpfrog::api
