// A model with draws of its parameters, from a fit or its prior, and the quantities computed from them.
#pragma once

#include <memory>
#include <optional>

#include "host/analysis/evaluator.hpp"
#include "host/analysis/pointwise.hpp"
#include "host/formats/fit/stored_model.hpp"
#include "host/inference/sample.hpp"
#include "models/stan/observed/predictive.hpp"

namespace warpfrog {

// The Pointwise objects that it returns keep it alive, so it must be owned by a shared_ptr.
class DrawnModel : public std::enable_shared_from_this<DrawnModel> {
 public:
  DrawnModel(std::unique_ptr<const stan::TaggedModel> tagged, std::vector<std::string> observed)
      : tagged_(std::move(tagged)), observed_(std::move(observed)) {}

  DrawTable points;         // unconstrained
  std::size_t walkers = 0;  // as in DrawsView
  LabelsByName labels;
  std::string device = "auto";
  std::uint32_t seed = 0;
  // The data is not what the draws were fitted to, so it may have zero probability at some of them.
  bool has_new_data = false;
  // Each observation is drawn given the draws of earlier ones, not their data. Set this before any use.
  bool draws_forwards = false;

  const stan::TaggedModel& tagged() const { return *tagged_; }
  const Model& model() const { return tagged_->model; }

  // Both objects are made on first use, which throws UserError if their constructors do.
  const stan::Attribution& attribution();
  const stan::Predictive& predictive();

  // See `pointwise_log_likelihood` and `pointwise_predictive` for what these two return.
  std::unique_ptr<Pointwise> log_likelihood();
  std::unique_ptr<Pointwise> predictive_draws();
  // Returns the draws for LOO-PIT; see Predictive::recorded_draws.
  std::unique_ptr<Pointwise> recorded_draws();
  // The mean of each element, given the parameters. Null where no formula gives it.
  std::unique_ptr<Pointwise> predictive_means();

  // Returns the predictive elements as one uncensored sample. Each censored element gets a value from its
  // range, drawn at the last point, and the variable name of its sample.
  std::vector<Observation> completed_elements();

  // Makes an evaluator for the graphs of `predictive()`.
  Evaluator predictive_evaluator() const;

  // Computes and summarises these variables at every draw. Draws that outgrow memory go beside `output`.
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
