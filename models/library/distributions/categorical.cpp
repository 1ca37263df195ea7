// Distributions of categories, of counts of categories, and of their chances.
#include "models/library/distributions/categorical.hpp"

#include <fmt/core.h>

#include <numeric>

#include "models/graph/graph.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/structures.hpp"
#include "models/library/distributions/univariate.hpp"
#include "models/library/linear_algebra.hpp"

namespace warpfrog {
namespace {

using Form = Constraint::Form;
using Reals = std::span<const Real>;

constexpr Parameter counts{"the outcome", domains::count};
constexpr Parameter total{"the number of trials", domains::count};
constexpr Parameter concentration{"the concentration", domains::positive};
constexpr Parameter log_weights{"the logits", domains::finite};

template <class Option>
Real log_mass_of_category(Real y, int categories, Option option) {
  require(y >= 1 && y <= size_as_real(categories), [&] {
    return fmt::format("the outcome is {}, but must be between 1 and {}", to_string(y), categories);
  });
  return choose_by(y, categories, option);
}

template <class Option>
Real log_mass_of_categories(Reals y, Reals weights, Option option) {
  std::vector<Real> terms;
  terms.reserve(y.size());
  for (const Real category : y) {
    terms.push_back(log_mass_of_category(category, static_cast<int>(weights.size()), option));
  }
  return sum(terms);
}

Reals checked_chances(const Value& chances) {
  constexpr std::string_view name = "the vector of chances";
  require_elements(chances, name);
  require_form(Form::simplex, chances, name);
  return chances.elements();
}

Reals checked_weights(const Parameter& parameter, const Value& weights, Strictness strictness) {
  require_elements(weights, parameter.name);
  require_domain(parameter, weights, strictness);
  return weights.elements();
}

Value category(Arguments x, Reals weights) { return {Variates(x).category(weights), Kind::integer}; }

void add_categorical(Library& library) {
  library.add("categorical_lpmf", "real(ints, vector)", [](Arguments x) {
    const Reals chances = checked_chances(x[1]);
    return log_mass_of_categories(x[0].elements(), chances, [&](int k) { return log(chances[k]); });
  });
  library.add("categorical_logit_lpmf", "real(ints, vector)", [](Arguments x) {
    return categorical_logit_log_mass(x[0].elements(),
                                      checked_weights(log_weights, x[1], Strictness::bounds));
  });
  library.add("categorical_rng", "int(vector)",
              [](Arguments x) { return category(x, checked_chances(x[0])); });
  library.add("categorical_logit_rng", "int(vector)", [](Arguments x) {
    return category(x, softmax(checked_weights(log_weights, x[0], Strictness::full)));
  });
}

// The noise that an ordinal model adds to its predictor, which is symmetric about 0.
struct Link {
  Real (*log_cdf)(Real z);
  // The log chance of the interval from `low` to `high`, measured from `eta`.
  Real (*log_between)(Real low, Real high, Real eta);
  Real (Variates::*draw)();
};

Real log_logistic_between(Real low, Real high, Real eta) {
  return log_inv_logit(high - eta) + log_inv_logit(eta - low) + log1m_exp(low - high);
}

// The difference is taken in the lower tail, where the CDF keeps its digits.
Real log_normal_between(Real low, Real high, Real eta) {
  const Real from = low - eta;
  const Real to = high - eta;
  const Real flipped = from + to > 0;
  return log_diff_exp(log_normal_cdf(select(flipped, -from, to)), log_normal_cdf(select(flipped, -to, from)));
}

constexpr Link logistic{log_inv_logit, log_logistic_between, &Variates::logistic};
constexpr Link probit{log_normal_cdf, log_normal_between, &Variates::normal};

Vectors checked_cutpoints(const Value& eta, const Value& cutpoints, Strictness strictness) {
  require_domain({"the predictor", domains::finite}, eta, strictness);
  const Vectors result(cutpoints, "the vector of cutpoints");
  require_domain({result.name(), domains::finite}, cutpoints, strictness);
  result.require_each(Form::ordered);
  return result;
}

Real ordinal_log_mass(const Link& link, const Value& y, const Value& eta, const Value& cutpoints) {
  const Vectors cuts = checked_cutpoints(eta, cutpoints, Strictness::bounds);
  const int rows = y.is_scalar() ? eta.size() : y.size();
  if (!eta.is_scalar())
    require_same_size("the size of the predictor", eta.size(), "that of the outcome", rows);
  if (cuts.is_array()) {
    require_same_size("the number of vectors of cutpoints", cuts.count(), "the number of outcomes", rows);
  }
  const int last = cuts.length();
  std::vector<Real> terms(rows);
  for (int i = 0; i < rows; ++i) {
    const Reals c = cuts[i];
    const Real location = broadcast(eta, i);
    terms[i] = log_mass_of_category(broadcast(y, i), last + 1, [&](int k) -> Real {
      if (k == 0) return last == 0 ? 0 : link.log_cdf(c[0] - location);
      return k == last ? link.log_cdf(location - c[k - 1]) : link.log_between(c[k - 1], c[k], location);
    });
  }
  return sum(terms);
}

void add_ordinal(Library& library, const std::string& name, const Link& link) {
  library.add(name + "_lpmf",
              "real(ints, real, vector); real(array[] int, vector, vector); "
              "real(array[] int, real, array[] vector); real(array[] int, vector, array[] vector)",
              [&link](Arguments x) { return ordinal_log_mass(link, x[0], x[1], x[2]); });
  library.add(name + "_rng", "int(real, vector)", [&link](Arguments x) {
    const Reals cuts = checked_cutpoints(x[0], x[1], Strictness::full)[0];
    const Real latent = x[0].scalar() + (Variates(x).*link.draw)();
    std::vector<Real> passed{1};
    for (const Real cut : cuts) passed.push_back(cut < latent);
    return Value(sum(passed), Kind::integer);
  });
}

// `term(k)` is the log weight of the y[k] members of category k.
template <class Term>
Real log_mass_of_counts(const Value& y, Reals weights, Term term) {
  require_same_size("the size of the outcome", y.size(), "the number of categories",
                    static_cast<int>(weights.size()));
  require_domain(counts, y);
  std::vector<Real> terms{lgamma(sum(y.elements()) + 1)};
  for (int k = 0; k < y.size(); ++k) terms.push_back(term(k) - lgamma(y[k] + 1));
  return sum(terms);
}

// Each category takes a binomial share of what those before it have left.
Value draw_counts(Variates random, Reals chances, const Value& trials) {
  require_domain(total, trials);
  std::vector<Real> remaining(chances.size());
  std::partial_sum(chances.rbegin(), chances.rend(), remaining.rbegin());
  std::vector<Real> result;
  Real left = trials.scalar();
  for (std::size_t k = 0; k + 1 < chances.size(); ++k) {
    result.push_back(random.binomial(left, select(chances[k] > 0, chances[k] / remaining[k], 0)));
    left -= result.back();
  }
  result.push_back(left);
  return integer_array(std::move(result));
}

void add_multinomial(Library& library) {
  library.add("multinomial_lpmf", "real(array[] int, vector)", [](Arguments x) {
    return log_mass_of_counts(x[0], checked_chances(x[1]),
                              [&](int k) { return weighted_log(x[0][k], log(x[1][k])); });
  });
  library.add("multinomial_logit_lpmf", "real(array[] int, vector)", [](Arguments x) {
    const std::vector<Real> logs = log_softmax(checked_weights(log_weights, x[1], Strictness::bounds));
    return log_mass_of_counts(x[0], logs, [&](int k) { return x[0][k] * logs[k]; });
  });
  library.add("multinomial_rng", "array[] int(vector, int)",
              [](Arguments x) { return draw_counts(Variates(x), checked_chances(x[0]), x[1]); });
  library.add("multinomial_logit_rng", "array[] int(vector, int)", [](Arguments x) {
    return draw_counts(Variates(x), softmax(checked_weights(log_weights, x[0], Strictness::full)), x[1]);
  });
}

Value dirichlet_log_density(Arguments x) {
  const Vectors theta(x[0], "the outcome");
  const Vectors alpha(x[1], concentration.name);
  const int rows = common_rows(theta, alpha);
  require_domain(concentration, x[1]);
  theta.require_each(Form::simplex);
  std::vector<Real> terms;
  for (int i = 0; i < rows; ++i) {
    terms.push_back(lgamma(sum(alpha[i])));
    for (int k = 0; k < theta.length(); ++k) {
      terms.push_back(weighted_log(alpha[i][k] - 1, log(theta[i][k])) - lgamma(alpha[i][k]));
    }
  }
  return sum(terms);
}

std::vector<Real> draw_dirichlet(Arguments x) {
  Variates random(x);
  std::vector<Real> log_gammas;
  for (const Real alpha : checked_weights(concentration, x[0], Strictness::full)) {
    log_gammas.push_back(random.log_gamma(alpha));
  }
  return softmax(log_gammas);
}

void add_dirichlet(Library& library) {
  library.add("dirichlet_lpdf", "real(vectors, vectors)", dirichlet_log_density);
  library.add("dirichlet_rng", "vector(vector)",
              [](Arguments x) { return Value::vector(draw_dirichlet(x)); });
  library.add("dirichlet_multinomial_lpmf", "real(array[] int, vector)", [](Arguments x) {
    const Reals alpha = checked_weights(concentration, x[1], Strictness::bounds);
    return log_mass_of_counts(x[0], alpha, [&](int k) { return log_rising(alpha[k], x[0][k]); }) -
           log_rising(sum(alpha), sum(x[0].elements()));
  });
  library.add("dirichlet_multinomial_rng", "array[] int(vector, int)",
              [](Arguments x) { return draw_counts(Variates(x), draw_dirichlet(x), x[1]); });
}

}  // namespace

Real categorical_logit_log_mass(Reals y, Reals logits) {
  const Real log_total = log_sum_exp(logits);
  return log_mass_of_categories(y, logits, [&](int k) { return logits[k] - log_total; });
}

Real ordered_logistic_log_mass(const Value& y, const Value& eta, const Value& cutpoints) {
  return ordinal_log_mass(logistic, y, eta, cutpoints);
}

void add_categorical_distributions(Library& library) {
  add_categorical(library);
  add_ordinal(library, "ordered_logistic", logistic);
  add_ordinal(library, "ordered_probit", probit);
  add_multinomial(library);
  add_dirichlet(library);
}

}  // namespace warpfrog
