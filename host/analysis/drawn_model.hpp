// A model with draws of its parameters, from a fit or from its prior, and all that follows from the two.
#pragma once

#include <memory>
#include <optional>

#include "host/analysis/evaluator.hpp"
#include "host/analysis/pointwise.hpp"
#include "host/formats/fit/stored_model.hpp"
#include "host/inference/sample.hpp"
#include "models/stan/observed/predictive.hpp"

namespace warpfrog {

// The sources that it returns keep it alive, so it must be owned by a shared_ptr.
class DrawnModel : public std::enable_shared_from_this<DrawnModel> {
 public:
  DrawnModel(std::unique_ptr<const stan::TaggedModel> tagged, std::vector<std::string> observed)
      : tagged_(std::move(tagged)), observed_(std::move(observed)) {}

  DrawTable points;         // unconstrained
  std::size_t walkers = 0;  // as in DrawsView
  LabelsByName labels;
  std::string device = "auto";
  std::uint32_t seed = 0;
  // Other than what the draws were fitted to, so it may be impossible at some of them.
  bool has_new_data = false;
  // Each draw of an observation builds on the draws of earlier ones, and not on their data. Set it first.
  bool draws_forwards = false;

  const stan::TaggedModel& tagged() const { return *tagged_; }
  const Model& model() const { return tagged_->model; }

  // Both are made on first use, and throw UserError as their constructors do.
  const stan::Attribution& attribution();
  const stan::Predictive& predictive();

  // As pointwise_log_likelihood and pointwise_predictive describe them.
  std::unique_ptr<Pointwise> log_likelihood();
  std::unique_ptr<Pointwise> predictive_draws();
  // As Predictive::recorded_draws describes them, for LOO-PIT.
  std::unique_ptr<Pointwise> recorded_draws();
  // The mean of each element, given the parameters. Null where no formula gives it.
  std::unique_ptr<Pointwise> predictive_means();

  // The predictive elements as one sample of data: each censored one has a value from its range, drawn at
  // the last point, and the variable of its sample.
  std::vector<Observation> completed_elements();

  // For the graphs of `predictive()`.
  Evaluator predictive_evaluator() const;

  // These variables at every draw, with their summaries. If they outgrow memory, they go beside `output`.
  Draws outputs(const std::vector<Variable>& variables, const std::filesystem::path& output = {}) const;

 private:
  std::unique_ptr<Pointwise> declared_log_likelihood(const Variable& log_lik, std::size_t first_output);
  std::unique_ptr<Pointwise> of_elements(Graph (stan::Predictive::*trace)(std::size_t, std::size_t) const);
  std::unique_ptr<Pointwise> described(std::unique_ptr<Pointwise> source,
                                       std::vector<Observation> keys) const;

  std::unique_ptr<const stan::TaggedModel> tagged_;
  std::vector<std::string> observed_;
  std::optional<stan::Attribution> attribution_;
  std::optional<stan::Predictive> predictive_;
};

}  // namespace warpfrog
