// Every primitive of the distributions, with its derivatives, in compiled kernels.
#include "models/library/distributions/special.hpp"
#include "models/library/distributions/variates.hpp"
#include "tests/codegen/compiled.hpp"
#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

void add_special_functions(Graph& graph, Real z, Real a, Real b) {
  const Real p = inv_logit(z);
  for (const auto function : {lgamma, tgamma, digamma, trigamma, erf, erfc, log_normal_cdf, normal_cdf}) {
    graph.add_term(function(z));
  }
  for (const auto function : {lbeta, log_rising, log_scaled_bessel_i}) graph.add_term(function(a, 9 * b));
  for (const auto function : {owens_t, log_skew_normal_cdf, log_student_cdf, log_von_mises_cdf}) {
    graph.add_term(function(a, p - 0.5));
  }
  for (const auto function : {bessel_j, bessel_y, bessel_i, bessel_k}) graph.add_term(function(2, 1 + a));
  for (const Real term :
       {rising_factorial(z, 3), log_gamma_tail(Tail::upper, a, b), log_beta_tail(Tail::lower, a, b, z),
        beta_logit_quantile(a, b, p), normal_quantile(p), normal_log_quantile(-a), lambert_w(a, 0),
        hypergeometric({{a}}, {{b}}, z), log_ratio_sum(a, b, 1, a + b, 5)}) {
    graph.add_term(term);
  }
}

void add_wiener(Graph& graph, Real z, Real a) {
  graph.add_term(
      call("wiener_lpdf", {real(1), 1 + a, real(0.2), real(0.4), z, real(0), real(0.1), real(0)}).scalar());
}

void add_variates(Graph& graph, Real z, Real a, Real b) {
  RandomSource source{Real::data(7), floor(100 * a)};
  Variates random({{}, &source});
  for (const Real term :
       {random.uniform(), random.normal(), random.log_gamma(a), random.von_mises(b), random.poisson(12 * a),
        random.binomial(40, inv_logit(z)), random.hypergeometric(9, 7, 12)}) {
    graph.add_term(term);
  }
}

Graph every_primitive() {
  return trace(3, [](Graph& graph, const std::vector<Real>& x) {
    add_special_functions(graph, x[0], exp(x[1]), exp(x[2]));
    add_wiener(graph, x[0], exp(x[1]));
    add_variates(graph, x[0], exp(x[1]), exp(x[2]));
  });
}

TEST(Kernels, ComputeEveryPrimitive) { expect_kernels_match(every_primitive()); }

TEST(Kernels, EveryPrimitiveCompilesForAGpu) { expect_cubin(every_primitive()); }

}  // namespace
}  // namespace warpfrog::test
