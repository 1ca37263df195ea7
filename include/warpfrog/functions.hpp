// Stan's distributions and its commonest functions, with Stan's names and arguments. `call` reaches the rest.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "warpfrog/value.hpp"

namespace warpfrog::api {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

// A family with its parameters, such as `normal(mu, 1)`. A container gives each row its own value.
class WARPFROG_EXPORT Distribution {
 public:
  Distribution(std::string family, std::vector<Value> parameters)
      : family_(std::move(family)), parameters_(std::move(parameters)) {}

  // Stan's `T[lower, upper]`. Either may be infinite.
  [[nodiscard]] Distribution truncated(Real lower, Real upper = infinity) const;

  // Each returns a sum over the rows. A truncated distribution has only `log_density`.
  Real log_density(const Argument& outcome) const;
  Real log_cdf(const Argument& outcome) const;
  Real log_ccdf(const Argument& outcome) const;

 private:
  friend struct Bridge;

  std::string family_;
  std::vector<Value> parameters_;
  std::optional<std::pair<Real, Real>> bounds_;
};

// clang-format off
#define WARPFROG_FAMILY(name)                                                                         \
  template <std::convertible_to<Value>... Parameters>                                        \
  Distribution name(const Parameters&... parameters) { return {#name, {Value(parameters)...}}; }
WARPFROG_FAMILY(normal) WARPFROG_FAMILY(std_normal) WARPFROG_FAMILY(student_t) WARPFROG_FAMILY(cauchy)
WARPFROG_FAMILY(logistic) WARPFROG_FAMILY(double_exponential) WARPFROG_FAMILY(skew_double_exponential)
WARPFROG_FAMILY(gumbel) WARPFROG_FAMILY(skew_normal) WARPFROG_FAMILY(exp_mod_normal)
WARPFROG_FAMILY(lognormal) WARPFROG_FAMILY(exponential) WARPFROG_FAMILY(gamma) WARPFROG_FAMILY(chi_square)
WARPFROG_FAMILY(inv_gamma) WARPFROG_FAMILY(inv_chi_square) WARPFROG_FAMILY(scaled_inv_chi_square)
WARPFROG_FAMILY(weibull) WARPFROG_FAMILY(frechet) WARPFROG_FAMILY(loglogistic) WARPFROG_FAMILY(rayleigh)
WARPFROG_FAMILY(pareto) WARPFROG_FAMILY(pareto_type_2) WARPFROG_FAMILY(wiener) WARPFROG_FAMILY(uniform)
WARPFROG_FAMILY(beta) WARPFROG_FAMILY(beta_proportion) WARPFROG_FAMILY(von_mises) WARPFROG_FAMILY(bernoulli)
WARPFROG_FAMILY(bernoulli_logit) WARPFROG_FAMILY(binomial) WARPFROG_FAMILY(binomial_logit)
WARPFROG_FAMILY(beta_binomial) WARPFROG_FAMILY(hypergeometric) WARPFROG_FAMILY(discrete_range)
WARPFROG_FAMILY(poisson) WARPFROG_FAMILY(poisson_log) WARPFROG_FAMILY(neg_binomial)
WARPFROG_FAMILY(neg_binomial_2) WARPFROG_FAMILY(neg_binomial_2_log) WARPFROG_FAMILY(beta_neg_binomial)
WARPFROG_FAMILY(yule_simon) WARPFROG_FAMILY(categorical) WARPFROG_FAMILY(categorical_logit)
WARPFROG_FAMILY(ordered_logistic) WARPFROG_FAMILY(ordered_probit) WARPFROG_FAMILY(multinomial)
WARPFROG_FAMILY(multinomial_logit) WARPFROG_FAMILY(dirichlet) WARPFROG_FAMILY(dirichlet_multinomial)
WARPFROG_FAMILY(multi_normal) WARPFROG_FAMILY(multi_normal_prec) WARPFROG_FAMILY(multi_normal_cholesky)
WARPFROG_FAMILY(multi_student_t) WARPFROG_FAMILY(multi_student_t_cholesky) WARPFROG_FAMILY(multi_gp)
WARPFROG_FAMILY(multi_gp_cholesky) WARPFROG_FAMILY(matrix_normal_prec) WARPFROG_FAMILY(gaussian_dlm_obs)
WARPFROG_FAMILY(lkj_corr) WARPFROG_FAMILY(lkj_corr_cholesky) WARPFROG_FAMILY(lkj_cov) WARPFROG_FAMILY(wishart)
WARPFROG_FAMILY(wishart_cholesky) WARPFROG_FAMILY(inv_wishart) WARPFROG_FAMILY(inv_wishart_cholesky)
WARPFROG_FAMILY(normal_id_glm) WARPFROG_FAMILY(bernoulli_logit_glm) WARPFROG_FAMILY(binomial_logit_glm)
WARPFROG_FAMILY(poisson_log_glm) WARPFROG_FAMILY(neg_binomial_2_log_glm)
WARPFROG_FAMILY(categorical_logit_glm) WARPFROG_FAMILY(ordered_logistic_glm)
#undef WARPFROG_FAMILY

// These functions apply to a scalar, or to each element of a container.
#define WARPFROG_UNARY(name)                                                    \
  inline Real name(Scalar x) { return call({#name, x.place}, x.real).scalar(); } \
  inline Value name(const Container& x) { return call({#name, x.place}, x.value); }
WARPFROG_UNARY(abs) WARPFROG_UNARY(floor) WARPFROG_UNARY(ceil) WARPFROG_UNARY(round) WARPFROG_UNARY(trunc)
WARPFROG_UNARY(sqrt) WARPFROG_UNARY(cbrt) WARPFROG_UNARY(square) WARPFROG_UNARY(inv) WARPFROG_UNARY(inv_sqrt)
WARPFROG_UNARY(inv_square) WARPFROG_UNARY(exp) WARPFROG_UNARY(exp2) WARPFROG_UNARY(expm1) WARPFROG_UNARY(log)
WARPFROG_UNARY(log2) WARPFROG_UNARY(log10) WARPFROG_UNARY(log1p) WARPFROG_UNARY(log1m)
WARPFROG_UNARY(log1p_exp) WARPFROG_UNARY(log1m_exp) WARPFROG_UNARY(logit) WARPFROG_UNARY(inv_logit)
WARPFROG_UNARY(log_inv_logit) WARPFROG_UNARY(log1m_inv_logit) WARPFROG_UNARY(inv_cloglog) WARPFROG_UNARY(sin)
WARPFROG_UNARY(cos) WARPFROG_UNARY(tan) WARPFROG_UNARY(asin) WARPFROG_UNARY(acos) WARPFROG_UNARY(atan)
WARPFROG_UNARY(sinh) WARPFROG_UNARY(cosh) WARPFROG_UNARY(tanh) WARPFROG_UNARY(asinh) WARPFROG_UNARY(acosh)
WARPFROG_UNARY(atanh) WARPFROG_UNARY(erf) WARPFROG_UNARY(erfc) WARPFROG_UNARY(Phi) WARPFROG_UNARY(inv_Phi)
WARPFROG_UNARY(lgamma) WARPFROG_UNARY(tgamma) WARPFROG_UNARY(digamma)
#undef WARPFROG_UNARY

// These functions apply to two scalars, or element by element.
#define WARPFROG_BINARY(name)                                                                             \
  inline Real name(Scalar a, Scalar b) { return call({#name, a.place}, a.real, b.real).scalar(); }         \
  inline Value name(const Container& a, const Argument& b) { return call({#name, a.place}, a.value, b.value); } \
  inline Value name(Scalar a, const Container& b) { return call({#name, a.place}, a.real, b.value); }
WARPFROG_BINARY(pow) WARPFROG_BINARY(fmin) WARPFROG_BINARY(fmax) WARPFROG_BINARY(fmod) WARPFROG_BINARY(hypot)
WARPFROG_BINARY(atan2) WARPFROG_BINARY(lbeta) WARPFROG_BINARY(lchoose) WARPFROG_BINARY(log_sum_exp)
WARPFROG_BINARY(log_diff_exp) WARPFROG_BINARY(elt_multiply) WARPFROG_BINARY(elt_divide)
#undef WARPFROG_BINARY

// These functions reduce containers to a scalar.
#define WARPFROG_REDUCTION(name)                                  \
  template <std::convertible_to<Value>... Others>                 \
  Real name(const Container& x, const Others&... others) { return call({#name, x.place}, x.value, others...).scalar(); }
WARPFROG_REDUCTION(sum) WARPFROG_REDUCTION(prod) WARPFROG_REDUCTION(mean) WARPFROG_REDUCTION(variance)
WARPFROG_REDUCTION(sd) WARPFROG_REDUCTION(min) WARPFROG_REDUCTION(max) WARPFROG_REDUCTION(dot_self)
WARPFROG_REDUCTION(dot_product) WARPFROG_REDUCTION(squared_distance) WARPFROG_REDUCTION(trace)
WARPFROG_REDUCTION(log_determinant)
#undef WARPFROG_REDUCTION

// These functions take containers and return a container.
#define WARPFROG_FUNCTION(name)                                   \
  template <std::convertible_to<Value>... Others>                 \
  Value name(const Container& x, const Others&... others) { return call({#name, x.place}, x.value, others...); }
WARPFROG_FUNCTION(transpose) WARPFROG_FUNCTION(softmax) WARPFROG_FUNCTION(log_softmax)
WARPFROG_FUNCTION(cumulative_sum) WARPFROG_FUNCTION(to_vector) WARPFROG_FUNCTION(append_row)
WARPFROG_FUNCTION(append_col) WARPFROG_FUNCTION(diagonal) WARPFROG_FUNCTION(diag_matrix)
WARPFROG_FUNCTION(add_diag) WARPFROG_FUNCTION(diag_pre_multiply) WARPFROG_FUNCTION(diag_post_multiply)
WARPFROG_FUNCTION(quad_form_diag) WARPFROG_FUNCTION(rows_dot_product) WARPFROG_FUNCTION(cholesky_decompose)
WARPFROG_FUNCTION(inverse) WARPFROG_FUNCTION(mdivide_left) WARPFROG_FUNCTION(mdivide_left_tri_low)
WARPFROG_FUNCTION(matrix_exp) WARPFROG_FUNCTION(gp_exp_quad_cov) WARPFROG_FUNCTION(gp_matern32_cov)
WARPFROG_FUNCTION(gp_matern52_cov)
#undef WARPFROG_FUNCTION
    // clang-format on

    inline Real log_sum_exp(const Container& x) {
  return call({"log_sum_exp", x.place}, x.value).scalar();
}

inline Real log_mix(Scalar weight, Real first, Real second) {
  return call({"log_mix", weight.place}, weight.real, first, second).scalar();
}

}  // namespace warpfrog::api
