// Hidden Markov models, by the forward and backward recursions.
#include <algorithm>

#include "models/graph/graph.hpp"
#include "models/graph/operations.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/structures.hpp"
#include "models/library/distributions/variates.hpp"
#include "models/library/linear_algebra.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

using Weights = std::vector<Real>;

// A chance this small is as good as a structural zero: the scaled recursion could lose a state behind it.
constexpr double tiny_chance = 1e-100;

// Divides the weights by their sum, and returns the sum.
Real normalise(Weights& weights) {
  const Real total = sum(weights);
  const Real inverse = inv(total);
  for (Real& weight : weights) weight *= inverse;
  return total;
}

Weights chances_from_logs(Weights logs) {
  const Real shift = exponent_shift(logs);
  for (Real& each : logs) each = exp(each - shift);
  normalise(logs);
  return logs;
}

// Whether `x` equals `value` (0 or minus infinity) for all parameters, as a chance masked by data does.
bool is_always(double value, Real x, int depth = 6) {
  namespace op = operations;
  if (x.is_known() || depth == 0) return x.is_known() && x.value() == value;
  const Primitive* primitive = Graph::current()->node(x.id()).primitive;
  const std::span<const Real> operands = Graph::current()->operands(x.id());
  const auto is_so = [&](Real y) { return is_always(value, y, depth - 1); };
  if (primitive == (value == 0 ? &op::multiply : &op::add)) return std::ranges::any_of(operands, is_so);
  if (primitive == (value == 0 ? &op::divide : &op::subtract)) return is_so(operands[0]);
  return value == 0 && primitive == &op::exp && is_always(negative_infinity, operands[0], depth - 1);
}

// Impossible states and moves are a literal minus infinity, so that they drop out of the trace.
bool is_impossible(Real log_chance) { return log_chance.is_literal(negative_infinity); }
Real log_of(Real chance) { return is_always(0, chance) ? negative_infinity : log(chance); }
Real log_product(Real a, Real b) { return is_impossible(a) || is_impossible(b) ? negative_infinity : a + b; }

Weights log_products(Weights logs, std::span<const Real> factors) {
  for (std::size_t k = 0; k < logs.size(); ++k) logs[k] = log_product(logs[k], factors[k]);
  return logs;
}

Real log_total(Weights logs) {
  std::erase_if(logs, is_impossible);
  return log_sum_exp(logs);
}

// The product of a vector with each column of a matrix, all as logarithms.
Weights log_step(const Weights& logs, const Value& log_matrix) {
  Weights result(logs.size());
  for (int k = 0; k < log_matrix.cols(); ++k)
    result[k] = log_total(log_products(logs, column(log_matrix, k)));
  return result;
}

class HiddenMarkovModel {
 public:
  // The arguments are the log densities by state and time, the transition matrix and the initial chances.
  explicit HiddenMarkovModel(Arguments x)
      : log_densities_(x[0]), transition_(x[1]), initial_(x[2]), states_(x[0].rows()), steps_(x[0].cols()) {
    require_elements(transition_, "the transition matrix");
    require_square(transition_, "the transition matrix");
    require_same_size("the size of the transition matrix", transition_.rows(), "the number of states",
                      states_);
    require_same_size("the number of initial chances", initial_.size(), "the number of states", states_);
    require_form(Constraint::Form::row_stochastic_matrix, transition_, "the transition matrix");
    require_form(Constraint::Form::simplex, initial_, "the vector of initial chances");
  }

  Real log_marginal() const {
    if (steps_ == 0) return 0;
    const auto is_tiny = [](Real chance) {
      return chance.is_known() ? chance.value() < tiny_chance : is_always(0, chance);
    };
    if (std::ranges::none_of(transition_.elements(), is_tiny)) return scaled_log_marginal();
    return log_total(log_forward(log_transition()).back());
  }

  Value smoothed() const {
    const Value logs = log_transition(), reversed = transpose(logs);
    std::vector<Weights> chances = log_forward(logs);
    Weights future(states_, 0);
    for (int t = steps_ - 1; t >= 0; --t) {
      chances[t] = chances_from_logs(log_products(chances[t], future));
      future = log_step(log_products(future, column(log_densities_, t)), reversed);
    }
    return tabulate(states_, steps_, [&](int k, int t) { return chances[t][k]; });
  }

  Value draw_path(Variates random) const {
    const Value logs = log_transition();
    std::vector<Weights> forward = log_forward(logs);
    std::vector<Real> path(steps_);
    for (int t = steps_ - 1; t >= 0; --t) {
      for (int k = 0; k < states_ && t + 1 < steps_; ++k)
        forward[t][k] += choose_by(path[t + 1], states_, [&](int next) { return logs(k, next); });
      path[t] = random.category(chances_from_logs(forward[t]));
    }
    return integer_array(std::move(path));
  }

 private:
  Value log_transition() const {
    return tabulate(states_, states_, [&](int i, int j) { return log_of(transition_(i, j)); });
  }

  Weights log_first_step() const {
    Weights logs;
    for (const Real chance : initial_.elements()) logs.push_back(log_of(chance));
    return log_products(logs, column(log_densities_, 0));
  }

  // For each time, the log of the joint density of each state and the outcomes so far.
  std::vector<Weights> log_forward(const Value& log_transition) const {
    std::vector<Weights> forward;
    for (int t = 0; t < steps_; ++t) {
      forward.push_back(
          t == 0 ? log_first_step()
                 : log_products(log_step(forward.back(), log_transition), column(log_densities_, t)));
    }
    return forward;
  }

  // The scaled recursion takes one exponential for each state and time, not one for each pair of states. A
  // state whose weight underflows does no harm here, since every other state leads back to it.
  Real scaled_log_marginal() const {
    std::vector<Real> terms;
    Weights filtered;
    for (int t = 0; t < steps_; ++t) {
      Weights weights(states_);
      for (int k = 0; k < states_; ++k)
        weights[k] = t == 0 && is_always(0, initial_[k]) ? negative_infinity : log_densities_(k, t);
      const Real shift = exponent_shift(weights);
      for (int k = 0; k < states_; ++k)
        weights[k] = exp(weights[k] - shift) * (t == 0 ? initial_[k] : dot(filtered, column(transition_, k)));
      terms.push_back(shift + log(normalise(weights)));
      filtered = std::move(weights);
    }
    return sum(terms);
  }

  Value log_densities_, transition_, initial_;
  int states_;
  int steps_;
};

}  // namespace

void add_hidden_markov_models(Library& library) {
  library.add("hmm_marginal", "real(matrix, matrix, vector)",
              [](Arguments x) { return HiddenMarkovModel(x).log_marginal(); });
  library.add("hmm_hidden_state_prob", "matrix(matrix, matrix, vector)",
              [](Arguments x) { return HiddenMarkovModel(x).smoothed(); });
  library.add("hmm_latent_rng", "array[] int(matrix, matrix, vector)",
              [](Arguments x) { return HiddenMarkovModel(x).draw_path(Variates(x)); });
}

}  // namespace warpfrog
