// Shares a model's log density out among its observations, its prior and its Jacobian.
#pragma once

#include <memory>

#include "models/stan/observed/sharing.hpp"

namespace warpfrog::stan {

class Attribution {
 public:
  // `observed` names the variables that are observations, and may be empty. Throws UserError, naming the
  // line, for a term that it cannot place. The model must outlive this.
  Attribution(const TaggedModel& tagged, const std::vector<std::string>& observed);

  // Returns a copy that also follows the observed numbers through arithmetic, indexes and branches.
  Attribution followed() const;

  const LabelledTrace& trace() const { return *trace_; }
  const Model& model() const { return tagged_->model; }

  // The observations are in data order. Censored ones that the program only counts come last.
  const std::vector<Observation>& observations() const { return observations_; }
  const std::vector<SourceLine>& lines() const { return lines_; }
  std::vector<std::string> observed_variables() const;
  // Throws UserError if the model has no observations.
  void require_observations() const;

  const Group& group(std::size_t observation) const { return sharing_.groups[observation]; }
  std::span<const Share> prior() const { return sharing_.prior; }
  std::span<const Share> jacobian() const { return sharing_.jacobian; }

  // Whether the program compares an observed number that is not followed, so that it may branch on it.
  bool compares_observations() const;

  // The next three graphs take the unconstrained vector as input. This one has an output for each
  // observation, including the Jacobian of its transform. `guarded` is as for LabelledTrace::copier.
  Graph log_likelihoods(std::size_t first, std::size_t count, bool guarded) const;
  // The log density of the model without its observations, Jacobian included.
  Graph prior_density() const;
  // Has three outputs, which add up to the log density as it is written: the log prior, the log likelihood
  // and the log Jacobian of the parameters.
  Graph density_parts() const;

  // The log density of any fold, up to a constant. After the unconstrained vector come the fold's two
  // constants, `first` and `end`. It holds out observation i if `first <= keys[i] < end`.
  static constexpr int fold_constants = 2;
  Graph fold_density(std::span<const int> keys) const;

 private:
  Attribution(bool is_named, const TaggedModel& tagged) : tagged_(&tagged), is_named_(is_named) {}

  void follow(const std::vector<std::string>& observed);
  void describe();
  void add_prior(Copier& copy) const;

  const TaggedModel* tagged_;
  bool is_named_;
  std::unique_ptr<LabelledTrace> trace_;
  Sharing sharing_;
  std::vector<Observation> observations_;
  std::vector<SourceLine> lines_;
};

}  // namespace warpfrog::stan
