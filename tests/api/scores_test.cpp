// A C++ function's terms get their roles as a program's do.
#include <gtest/gtest.h>

#include <cmath>
#include <numbers>
#include <warpfrog/warpfrog.hpp>

namespace {

TEST(Function, GivesAnAddedTruncationToItsObservations) {
  const std::vector<double> y = {0.2, 0.5, 0.9, 1.4, 2.2};
  const warpfrog::Model model([&](warpfrog::Context& m) {
    const warpfrog::Real mu = m.parameter("mu");
    m.add(-0.5 * square(mu));
    m.observe("y", y, warpfrog::normal(mu, 1));
    m.add(-5 * warpfrog::normal(mu, 1).log_ccdf(0.0));
  });
  const warpfrog::Loo loo = warpfrog::sample(model, {.device = "cpu", .ess = 4000, .seed = 1}).loo();

  // By quadrature, a score is the log of the whole evidence over that of the other observations.
  const auto log_evidence = [&](std::size_t left_out) {
    double total = 0;
    for (int step = -800; step <= 800; ++step) {
      const double mu = 0.01 * step, kept = 0.5 * std::erfc(-mu / std::numbers::sqrt2);
      double density = std::exp(-0.5 * mu * mu);
      for (std::size_t n = 0; n < y.size(); ++n) {
        if (n != left_out)
          density *= std::exp(-0.5 * std::pow(y[n] - mu, 2)) / std::sqrt(2 * std::numbers::pi) / kept;
      }
      total += density;
    }
    return std::log(total);
  };
  double exact = 0;
  for (std::size_t n = 0; n < y.size(); ++n) exact += log_evidence(y.size()) - log_evidence(n);
  EXPECT_NEAR(loo.elpd_loo.value, exact, 5 * loo.mcse);
}

}  // namespace
