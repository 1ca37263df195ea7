// The draws whose generated quantities failed or printed.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "host/inference/incidents/rejections.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {

// `inputs` are those of the model's graph of outputs: a point, the seed and a stream.
class DrawIncidents {
 public:
  explicit DrawIncidents(const Model& model) : model_(&model) {}

  // Returns a code that stands for the source line of a failure that the interpreter met.
  static int code_of(const std::string& message);

  void add_failure(int code, std::span<const double> inputs);
  void add_print(std::span<const double> inputs);

  // Throws UserError if a draw reached a fault.
  void stop_at_faults() const;
  void print() const;
  std::vector<Rejections> rejections() const;

 private:
  using Inputs = std::vector<double>;

  struct Failures {
    std::size_t draws = 0;
    std::vector<Inputs> examples;
  };

  void interpret(const Inputs& inputs, std::uint64_t other_stream = 0) const;
  std::string explain(int code, const Failures& failures) const;

  const Model* model_;
  std::map<int, Failures> failures_;
  std::vector<Inputs> prints_;
};

}  // namespace warpfrog
