// The edges of the special functions. Their ordinary values are in reference_test.cpp.
#include <cmath>
#include <numbers>

#include "models/library/scalar_math.hpp"
#include "tests/distributions/sampling.hpp"

namespace warpfrog::test {
namespace {

TEST(SpecialFunctions, AreExactWhereProgramsCompareThem) {
  EXPECT_TRUE(
      near(call("lgamma", {vector({1, 2, 0, -3})}), vector({0, 0, positive_infinity, positive_infinity}), 0));
  EXPECT_TRUE(
      near(call("inv_Phi", {vector({0, 0.5, 1})}), vector({negative_infinity, 0, positive_infinity}), 0));
  EXPECT_TRUE(
      near(call("choose", {integers({33, 5, 3}), integers({16, 0, 4})}), integers({1166803110, 1, 0}), 0));
  EXPECT_TRUE(near(call("falling_factorial", {integer(5), integers({0, 3, 6})}), integers({1, 60, 0}), 0));
  EXPECT_TRUE(near(call("lchoose", {integer(4), integers({0, 4, 5})}), reals({0, 0, negative_infinity}), 0));
  EXPECT_TRUE(near(call("gamma_p", {real(2), vector({0, positive_infinity})}), vector({0, 1}), 0));
  EXPECT_EQ(number("inc_beta", {real(2), real(3), real(1)}), 1);
  EXPECT_EQ(number("inv_inc_beta", {real(2), real(3), real(0)}), 0);
  EXPECT_NEAR(number("lambert_w0", {real(-1 / std::numbers::e)}), -1, 1e-7);
  EXPECT_NEAR(number("hypergeometric_2F1", {real(0.5), real(0.5), real(1.5), real(1)}), std::numbers::pi / 2,
              1e-13);
  EXPECT_NEAR(number("hypergeometric_pFq", {vector({}), vector({}), real(2)}), std::exp(2), 1e-13);
}

TEST(SpecialFunctions, RefuseWhatTheyCannotCompute) {
  EXPECT_REFUSED(call("inv_Phi", {real(1.5)}), "between 0 and 1");
  EXPECT_REFUSED(call("choose", {integer(40), integer(20)}), "range of an int");
  EXPECT_REFUSED(call("hypergeometric_2F1", {real(1), real(1), real(2), real(1.5)}), "diverges");
  EXPECT_REFUSED(call("hypergeometric_pFq", {vector({1}), vector({1, 2, 3, 4}), real(1)}), "not supported");
}

// A kernel evaluates the side of a branch that is not taken, whatever its arguments.
TEST(SpecialFunctions, ReturnForAnyArguments) {
  const Numbers awkward{not_a_number, negative_infinity, -1e300, -3, 0, 1e-300, 1e300, positive_infinity};
  for (const char* name :
       {"gamma_q", "owens_t", "lbeta", "log_modified_bessel_first_kind", "log_rising_factorial"}) {
    const auto function = [&](std::span<const Real> x) { return call(name, {x[0], x[1]}).scalar(); };
    for (const double a : awkward) {
      for (const double b : awkward) {
        const double result = differentiate(function, {a, b}).total;
        EXPECT_TRUE(std::isnan(result) || !(std::isnan(a) || std::isnan(b))) << name << " " << a << " " << b;
      }
    }
  }
}

}  // namespace
}  // namespace warpfrog::test
