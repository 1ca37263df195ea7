// Hidden Markov models, by the scaled forward and backward recursions.
#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/structures.hpp"
#include "models/library/distributions/variates.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

using Weights = std::vector<Real>;

// Divides by the sum, and returns it.
Real normalise(Weights& weights) {
  const Real total = sum(weights);
  const Real inverse = inv(total);
  for (Real& weight : weights) weight *= inverse;
  return total;
}

Weights times(Weights weights, std::span<const Real> factors) {
  for (std::size_t k = 0; k < weights.size(); ++k) weights[k] *= factors[k];
  return weights;
}

// The product of `weights` with each column of `matrix`.
Weights transition_step(const Weights& weights, const Value& matrix) {
  Weights result(weights.size());
  for (int k = 0; k < matrix.cols(); ++k) result[k] = dot(weights, column(matrix, k));
  return result;
}

class ForwardFilter {
 public:
  // From the log densities by state and time, the transition matrix and the initial chances.
  explicit ForwardFilter(Arguments x) : transition_(x[1]), states_(x[0].rows()), steps_(x[0].cols()) {
    require_elements(transition_, "the transition matrix");
    require_square(transition_, "the transition matrix");
    require_same_size("the size of the transition matrix", transition_.rows(), "the number of states",
                      states_);
    require_same_size("the number of initial chances", x[2].size(), "the number of states", states_);
    require_form(Constraint::Form::row_stochastic_matrix, transition_, "the transition matrix");
    require_form(Constraint::Form::simplex, x[2], "the vector of initial chances");
    for (int t = 0; t < steps_; ++t) {
      const Real shift = exponent_shift(column(x[0], t));
      Weights& emission = emissions_.emplace_back();
      for (const Real log_density : column(x[0], t)) emission.push_back(exp(log_density - shift));
      const Weights predicted = t == 0 ? Weights(x[2].elements().begin(), x[2].elements().end())
                                       : transition_step(filtered_.back(), transition_);
      filtered_.push_back(times(predicted, emission));
      terms_.push_back(shift + log(normalise(filtered_.back())));
    }
  }

  Real log_marginal() const { return sum(terms_); }

  Value smoothed() const {
    const Value reversed = transpose(transition_);
    std::vector<Weights> chances(steps_);
    Weights future(states_, 1);
    for (int t = steps_ - 1; t >= 0; --t) {
      chances[t] = times(filtered_[t], future);
      normalise(chances[t]);
      future = transition_step(times(future, emissions_[t]), reversed);
      normalise(future);
    }
    return tabulate(states_, steps_, [&](int k, int t) { return chances[t][k]; });
  }

  Value draw_path(Variates random) const {
    std::vector<Real> path(steps_);
    for (int t = steps_ - 1; t >= 0; --t) {
      Weights weights = filtered_[t];
      for (int k = 0; k < states_ && t + 1 < steps_; ++k) {
        weights[k] *= choose_by(path[t + 1], states_, [&](int next) { return transition_(k, next); });
      }
      path[t] = random.category(weights);
    }
    return integer_array(std::move(path));
  }

 private:
  Value transition_;
  int states_;
  int steps_;
  std::vector<Weights> emissions_;
  std::vector<Weights> filtered_;
  std::vector<Real> terms_;
};

}  // namespace

void add_hidden_markov_models(Library& library) {
  library.add("hmm_marginal", "real(matrix, matrix, vector)",
              [](Arguments x) { return ForwardFilter(x).log_marginal(); });
  library.add("hmm_hidden_state_prob", "matrix(matrix, matrix, vector)",
              [](Arguments x) { return ForwardFilter(x).smoothed(); });
  library.add("hmm_latent_rng", "array[] int(matrix, matrix, vector)",
              [](Arguments x) { return ForwardFilter(x).draw_path(Variates(x)); });
}

}  // namespace warpfrog
