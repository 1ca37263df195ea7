// A model, from a Stan program or a C++ function, and its log density.
#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "warpfrog/functions.hpp"

namespace warpfrog::api {

// The type of a parameter, by its name in Stan.
class Type {
 public:
  Type(std::string name, std::vector<int> sizes) : name_(std::move(name)), sizes_(std::move(sizes)) {}

  // Returns the type of an array with `size` entries of this type.
  [[nodiscard]] Type array(int size) const {
    Type result = *this;
    result.sizes_.insert(result.sizes_.begin(), size);
    return result;
  }

 private:
  friend struct Bridge;

  std::string name_;
  std::vector<int> sizes_;
};

inline Type integers(int size) { return {"int", {size}}; }
inline Type vector(int size) { return {"vector", {size}}; }
inline Type row_vector(int size) { return {"row_vector", {size}}; }
inline Type matrix(int rows, int columns) { return {"matrix", {rows, columns}}; }
inline Type simplex(int size) { return {"simplex", {size}}; }
inline Type ordered(int size) { return {"ordered", {size}}; }
inline Type positive_ordered(int size) { return {"positive_ordered", {size}}; }
inline Type unit_vector(int size) { return {"unit_vector", {size}}; }
inline Type sum_to_zero_vector(int size) { return {"sum_to_zero_vector", {size}}; }
inline Type sum_to_zero_matrix(int rows, int columns) { return {"sum_to_zero_matrix", {rows, columns}}; }
inline Type row_stochastic_matrix(int rows, int columns) {
  return {"row_stochastic_matrix", {rows, columns}};
}
inline Type column_stochastic_matrix(int rows, int columns) {
  return {"column_stochastic_matrix", {rows, columns}};
}
inline Type cholesky_factor_corr(int size) { return {"cholesky_factor_corr", {size, size}}; }
inline Type cholesky_factor_cov(int rows, int columns) { return {"cholesky_factor_cov", {rows, columns}}; }
inline Type corr_matrix(int size) { return {"corr_matrix", {size, size}}; }
inline Type cov_matrix(int size) { return {"cov_matrix", {size, size}}; }

// Each bound is a scalar, or has a number for each element, and may depend on earlier parameters.
struct Bounds {
  std::optional<Value> lower = {}, upper = {}, offset = {}, multiplier = {};
};

// Stan's generated quantities.
class Generator {
 public:
  // Returns a container if the distribution has rows.
  virtual Value draw(const Distribution& distribution, const char* file = __builtin_FILE(),
                     int line = __builtin_LINE()) = 0;
  virtual void output(Name name, const Value& value) = 0;

 protected:
  ~Generator() = default;
};

// A model's function declares its variables and terms through its Context.
class Context {
 public:
  // These declare a parameter, and add the Jacobian of its constraint to the log density.
  virtual Value parameter(Name name, const Type& type, const Bounds& bounds = {}) = 0;
  Real parameter(Name name, const Bounds& bounds = {}) {
    return parameter(name, Type("real", {}), bounds).scalar();
  }
  Real integer(Name name, const Bounds& bounds = {}) {
    return parameter(name, Type("int", {}), bounds).scalar();
  }

  // Stan's `x ~ distribution`.
  virtual void prior(const Argument& x, const Distribution& distribution) = 0;
  // Stan's `~` for data. Each row is an observation to LOO. Calls with one name append to one variable.
  virtual void observe(Name name, const Value& outcome, const Distribution& distribution) = 0;
  // Adds one observation, with a log-likelihood that you compute.
  virtual void observe(Name name, const Value& outcome, Real log_likelihood) = 0;
  // Stan's `target +=`.
  virtual void add(const Argument& log_density) = 0;
  // Rejects the points where `holds` is false, with the message `otherwise`.
  virtual void require(Scalar holds, std::string_view otherwise) = 0;

  // Stores a transformed parameter with the draws.
  virtual void output(Name name, const Value& value) = 0;
  // Runs the block for the draws that are kept, and not for gradients.
  virtual void generate(const std::function<void(Generator&)>& block) = 0;
  // Stores `value` with the fit and returns it. Data that is only used in computations needs no such call.
  virtual Value data(Name name, const Value& value) = 0;

 protected:
  ~Context() = default;
};

using Values = std::map<std::string, Value>;

// The data and include paths of a Stan program.
struct Inputs {
  Values values = {};                             // these override the files
  std::vector<std::filesystem::path> files = {};  // JSON, R dump or CSV
  std::vector<std::string> columns = {};          // "X=age,weight", as for `--columns`
  std::vector<std::filesystem::path> include_paths = {};
};

struct Variable {
  std::string name;
  std::vector<int> sizes;
  bool is_parameter = false;
  bool is_integer = false;
};

// A Stan program with its data, or a C++ function. A Model never changes, and is cheap to copy.
class WARPFROG_EXPORT Model {
 public:
  // The function is called now and a few times for each run, and must do the same each time. Whatever it
  // refers to must outlive the model and its fits.
  explicit Model(std::function<void(Context&)> function);

  static Model from_file(const std::filesystem::path& program, const Inputs& inputs = {});
  static Model from_text(std::string program, const Inputs& inputs = {});

  // Returns notes on what was inferred, coded or left out when the data was read.
  const std::vector<std::string>& notes() const;

  // Parameters, transformed parameters and generated quantities.
  std::vector<Variable> variables() const;

  // The length of a point: the unconstrained numbers in Stan's order, and then the integer parameters.
  int dimension() const;
  // Returns the point that has these values, which must include every parameter.
  std::vector<double> unconstrain(const Values& parameters) const;
  // The parameters and transformed parameters at a point.
  Values constrain(std::span<const double> point) const;

 private:
  friend struct Bridge;
  struct Source;

  explicit Model(std::shared_ptr<const Source> source) : source_(std::move(source)) {}

  std::shared_ptr<const Source> source_;
};

struct Evaluation {
  double log_density = 0;        // with the Jacobian and every constant; -infinity at a rejected point
  std::vector<double> gradient;  // with respect to the unconstrained numbers
};

// A model's kernel, compiled once. Copies share the kernel, and calls on it run one at a time.
class WARPFROG_EXPORT Density {
 public:
  explicit Density(const Model& model, const std::string& device = "auto");

  Evaluation operator()(std::span<const double> point) const;
  // Evaluates many points at once, which is far faster for each point, above all on a GPU.
  std::vector<Evaluation> operator()(const std::vector<std::vector<double>>& points) const;

 private:
  struct Kernel;

  std::shared_ptr<Kernel> kernel_;
};

}  // namespace warpfrog::api
