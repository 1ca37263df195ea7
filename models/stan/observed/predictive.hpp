// New data from the statements that give the likelihood.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Weights and censoring say how an outcome was recorded, and play no part in a draw. Truncation and mixtures
// do. Where one observation enters the distribution of another, its observed value is used.
class Predictive {
 public:
  // Throws UserError, naming the line, for an observation that cannot be drawn.
  explicit Predictive(const Attribution& attribution);

  // In data order, with one for each number, so several for a joint observation.
  const std::vector<Observation>& elements() const { return elements_; }
  // Whether `means` has a formula for every element.
  bool has_means() const { return has_means_; }
  // Whether the value of an element is only a bound on the outcome.
  bool is_censored(std::size_t element) const { return is_censored_[positions_[element].observation]; }

  // Both have an output for each element. Their inputs are the unconstrained vector, then a seed, then the
  // number of the draw, which is below 2^26.
  Graph draws(std::size_t first, std::size_t count) const;
  Graph means(std::size_t first, std::size_t count) const;

 private:
  struct Position {
    int origin;
    std::size_t observation;
    std::size_t offset;
  };

  Graph trace(std::size_t first, std::size_t count, bool wants_means) const;

  const Attribution& attribution_;
  std::vector<Observation> elements_;
  std::vector<Position> positions_;
  std::vector<bool> is_censored_;
  bool has_means_ = true;
};

}  // namespace warpfrog::stan
