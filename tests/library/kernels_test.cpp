// The library's primitives, and its functions that select among unknown numbers, in compiled kernels.
#include "models/library/scalar_math.hpp"
#include "tests/codegen/compiled.hpp"
#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

using Reals = std::vector<Real>;

Graph every_primitive() {
  return trace(2, [](Graph& graph, const Reals& x) {
    const Real fraction = inv_logit(x[0]);
    const Real impossible = x[1] + Real::data(negative_infinity);
    for (const auto function : {round, trunc, cbrt, sin, cos, atan, sinh, cosh, tanh, asinh})
      graph.add_term(function(x[1]));
    for (const auto function : {log2, log10, tan, asin, acos, atanh}) graph.add_term(function(fraction));
    for (const auto function : {fmod, hypot, atan2}) graph.add_term(function(x[0], x[1]));
    for (const Real term :
         {acosh(1 + fraction), log1m_exp(-square(x[1])), pow(fraction, x[1]), exact_pow(fraction, x[1]),
          pow(x[1], Real::data(3)), log_sum_exp(x[0], x[1]), log_sum_exp({{x[0], x[1], impossible}}),
          log_sum_exp(log_sum_exp(impossible, impossible), x[0])}) {
      graph.add_term(term);
    }
  });
}

TEST(Kernels, ComputeEveryPrimitive) { expect_kernels_match(every_primitive()); }

TEST(Kernels, EveryPrimitiveCompilesForAGpu) { expect_cubin(every_primitive()); }

TEST(Kernels, ComputeFunctionsThatSelect) {
  expect_kernels_match(
      trace(9,
            [](Graph& graph, const Reals& x) {
              const Value square_matrix(Kind::matrix, {3, 3}, x);
              Site site = 0;
              for (const char* name : {"qr_Q", "matrix_exp", "log_determinant", "sort_asc"}) {
                graph.set_site(++site);
                const Value result =
                    call(name, {std::string_view(name) == "sort_asc" ? Value::vector(x) : square_matrix});
                graph.add_term(dot(result.elements(), normal_data(result.size(), site)));
              }
            }),
      1e-9);
}

}  // namespace
}  // namespace warpfrog::test
