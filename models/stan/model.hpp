// A Stan program with its data bound, or a C++ function: all that the rest of warpfrog sees of the language.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "models/graph/graph.hpp"
#include "models/graph/support.hpp"
#include "models/stan/data.hpp"

namespace warpfrog {

namespace stan {
class DataListener;
class DensityListener;
}  // namespace stan

// A top-level variable, as the program spells it.
struct Declaration {
  std::string name;
  bool is_data = false;
  bool is_integer = false;
  // The size of each dimension as it is written, such as "N" or "K - 1".
  std::vector<std::string> sizes;
  // Empty if there is no upper bound.
  std::string upper;
};

// Every error that comes from a program is a UserError with the file, line, source excerpt and cause.
class Program {
 public:
  static Program from_file(const std::filesystem::path& path,
                           const std::vector<std::filesystem::path>& include_paths = {});
  static Program from_text(std::string text, std::string name = "model.stan",
                           const std::vector<std::filesystem::path>& include_paths = {});

  // Returns the source with every #include expanded.
  const std::string& text() const;

  // Data, parameters, transformed parameters and generated quantities. Member 2 of a tuple `x` is "x.2".
  std::vector<Declaration> declarations() const;

  struct Checked;
  Program() = default;
  explicit Program(std::shared_ptr<const Checked> checked) : checked_(std::move(checked)) {}
  const Checked& checked() const { return *checked_; }

 private:
  std::shared_ptr<const Checked> checked_;
};

struct Variable {
  enum class Role { observed_data, constant_data, parameter, transformed_parameter, generated_quantity };

  std::string name;
  std::vector<int> dims;
  Role role = Role::parameter;
  bool is_integer = false;
};

// Its const members may be called from several threads at once.
class Model {
 public:
  // Checks the data and runs `transformed data`, whose random numbers come from `seed`.
  Model(Program program, const Data& data, std::uint32_t seed, stan::DataListener* listener = nullptr);

  class Definition;
  explicit Model(std::shared_ptr<const Definition> definition);
  const Definition& definition() const { return *definition_; }

  // A C++ model has no program, and `program` then throws UserError.
  bool has_program() const;
  const Program& program() const;

  // The length of the unconstrained vector. Its last `integers()` numbers are the integer parameters.
  int dimension() const;
  int integers() const;

  // Returns the parameters' supports, in the order of their declarations.
  std::vector<Support> supports() const;

  // Parameters, transformed parameters and generated quantities. Outputs are the elements of these in
  // turn, with the last index running fastest.
  const std::vector<Variable>& output_variables() const;

  // The data block. Data is observed if it stands on the left of a distribution.
  const std::vector<Variable>& data_variables() const;

  // The inputs are the unconstrained vector. The terms add up to the log density, with the Jacobian and
  // every constant. Vectorised statements of `min_array_rows` or more become array nodes.
  Graph trace_log_density(int min_array_rows = 10000) const;

  // Traces the log density into the current graph, for a listener that gives the terms their roles.
  void trace_log_density(stan::DensityListener& listener) const;

  // Returns a model with the same variables whose traced log density is `log_density`.
  Model with_log_density(Graph log_density) const;

  // The inputs are the elements of the parameters as declared, and there is no Jacobian and no gradient.
  Graph trace_declared_density() const;

  // The inputs are the unconstrained vector, then the seed, then the stream: a whole number below 2^53
  // that differs for every chain and draw, and is never 0. A failed requirement spoils the generated
  // quantities of that draw alone. Empty if they cannot be traced.
  std::optional<Graph> trace_outputs() const;

  // The outputs of one draw, by the interpreter. Generated quantities that fail are NaN.
  void interpret_outputs(std::span<const double> point, std::uint32_t seed, std::uint64_t stream,
                         std::span<double> outputs) const;

  // Like `interpret_outputs`, but does not run generated quantities, which are left NaN.
  void interpret_parameters(std::span<const double> point, std::span<double> outputs) const;

  // The log density by the interpreter. Throws DomainError, with the place and the cause, where it is
  // not finite.
  double interpret_log_density(std::span<const double> point) const;

  // Overwrites the part of `point` that belongs to the parameters named in `values`.
  void unconstrain(const Data& values, std::span<double> point) const;

 private:
  std::shared_ptr<const Definition> definition_;
  std::shared_ptr<const Graph> log_density_;
};

}  // namespace warpfrog
