// Pointwise log-likelihoods with local integers summed out.
//
// A label is fitted to its own observation, so leaving that out changes the label's posterior far more than
// importance weights can follow. Summed out, the likelihood of observation n is that of y[n] given the other
// observations and parameters.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "models/graph/copier.hpp"
#include "models/graph/integers/factors.hpp"
#include "models/graph/integers/reach.hpp"
#include "models/graph/support.hpp"

namespace warpfrog {

class LabelSums {
 public:
  // The terms and requirements of `prior` are the model without its observations, and `likelihoods` has an
  // output for each of those. Throws UserError if an integer belongs to one observation and has too many
  // values.
  LabelSums(Graph prior, const Graph& likelihoods, std::span<const Support> supports);

  LabelSums(const LabelSums&) = delete;
  LabelSums& operator=(const LabelSums&) = delete;

  // Returns a graph whose outputs are the log-likelihoods of `count` observations from `first` on.
  Graph log_likelihoods(std::size_t first, std::size_t count);

 private:
  struct Integer {
    const std::string* variable;
    double lower, values;
    std::vector<int> observations = {};
  };

  std::vector<int> choose_integers(std::size_t observation);
  std::vector<Real> other_terms(std::size_t observation, std::span<const int> integers) const;
  Real sum_out(std::size_t observation, Copier& shared);

  std::vector<Support> supports_;
  Graph graph_;
  int first_integer_;
  IntegerReach reach_;
  Factors prior_;
  std::vector<Integer> integers_;
  std::vector<std::vector<int>> summed_;  // the integers that are summed out for each observation
};

}  // namespace warpfrog
