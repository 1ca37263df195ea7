// Shares a model's log density out among its observations, its prior and its Jacobian.
#pragma once

#include <memory>

#include "models/stan/observed/labelled_trace.hpp"

namespace warpfrog::stan {

// `weight * value`, where `condition` holds.
struct Share {
  Real value;
  Real weight;
  Real condition;
  // Null for the terms of a constraint, or of a loop of unknown length.
  const Statement* statement;
  Site site;
};

class Attribution {
 public:
  // `observed` names the variables that are observations, and may be empty. Throws UserError, naming the
  // line, for a term that it cannot place. The model must outlive this.
  Attribution(const TaggedModel& tagged, const std::vector<std::string>& observed);

  const LabelledTrace& trace() const { return *trace_; }
  const Model& model() const { return trace_->tagged().model; }

  // In data order.
  const std::vector<Observation>& observations() const { return observations_; }
  const std::vector<SourceLine>& lines() const { return lines_; }
  std::vector<std::string> observed_variables() const;
  // Throws UserError if there are none.
  void require_observations() const;

  std::span<const int> origins(std::size_t observation) const { return groups_[observation].origins; }
  std::span<const Share> shares(std::size_t observation) const { return groups_[observation].shares; }
  std::span<const Share> prior() const { return prior_; }
  std::span<const Share> jacobian() const { return jacobian_; }

  // The inputs of these three are the unconstrained vector. This one has an output for each observation.
  // `guarded` is as for LabelledTrace::copier.
  Graph log_likelihoods(std::size_t first, std::size_t count, bool guarded) const;
  // The log density of the model without its observations, Jacobian included.
  Graph prior_density() const;
  // Has three outputs: the log prior, the log likelihood and the log Jacobian.
  Graph density_parts() const;

  // The cause, with the line of the statement if there is one.
  [[noreturn]] void refuse(const Statement* statement, const std::string& cause) const;

 private:
  struct Group {
    std::vector<int> origins;
    std::vector<Share> shares;
  };
  class Sorter;

  void sort_terms(const TaggedModel& tagged, const std::vector<std::string>& observed, bool as_nodes);
  void list_lines();

  std::unique_ptr<LabelledTrace> trace_;
  std::vector<Group> groups_;
  std::vector<Share> prior_, jacobian_;
  std::vector<Observation> observations_;
  std::vector<SourceLine> lines_;
};

}  // namespace warpfrog::stan
