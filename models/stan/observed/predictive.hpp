// Draws new data from the statements that give the likelihood.
#pragma once

#include "models/stan/observed/attribution.hpp"

namespace warpfrog::stan {

// Weights and censoring say how an outcome was recorded, and play no part in a draw. Truncation, mixtures,
// and branches on the outcome do.
class Predictive {
 public:
  // Where one observation enters the distribution of another, as in an autoregression, it has its observed
  // value, or else with `forwards` the value that was drawn for it. Throws UserError, naming the line, for an
  // observation that cannot be drawn.
  explicit Predictive(const Attribution& attribution, bool forwards = false);

  // There is an element for each number, in data order, so a joint observation has several.
  const std::vector<Observation>& elements() const { return elements_; }
  // Whether `means` has a formula for every element.
  bool has_means() const { return has_means_; }
  // Whether the value of an element is only a bound on the outcome.
  bool is_censored(std::size_t element) const { return kinds_[positions_[element].observation].is_censored; }
  bool has_censored() const;
  // Names the variable whose sample the element belongs to. That is its own variable, unless the program
  // keeps its censored outcomes apart from the others.
  const std::string& sample_of(std::size_t element) const;

  // These graphs have an output for each element. Their inputs are the unconstrained vector, then a seed,
  // then the number of the draw, which is below 2^26.
  Graph draws(std::size_t first, std::size_t count) const;
  Graph means(std::size_t first, std::size_t count) const;
  // The draws, for comparing with the data. That of a censored element is its value if it falls in the
  // censored range, and otherwise an infinity on the side where it falls.
  Graph recorded_draws(std::size_t first, std::size_t count) const;
  // The draws of all elements, and then for each censored one a draw from within its range.
  Graph draws_and_completions() const;

 private:
  enum class Output { draw, mean, recorded, completion };
  class Tracer;

  struct Position {
    int origin;
    std::size_t observation;
    std::size_t offset;
  };

  struct ObservationKind {
    bool is_censored = false;
    // The least value of a count that is drawn by adding up its masses.
    std::optional<int> least_count = {};
    std::string_view family = {};
  };

  bool follow();
  void prepare();
  void try_example(std::span<const std::size_t> alike);
  ObservationKind read_kind(std::size_t observation, std::vector<const void*>& shape) const;
  void pool_censored();
  Graph trace(std::size_t first, std::size_t count, Output output) const;

  const Attribution* attribution_;
  std::unique_ptr<const Attribution> followed_;
  bool forwards_;
  std::vector<Observation> elements_;
  std::vector<Position> positions_;
  std::vector<ObservationKind> kinds_;
  std::map<std::string, std::string> samples_;
  bool has_means_ = true;
};

}  // namespace warpfrog::stan
