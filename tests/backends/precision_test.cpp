// Single precision: how near it comes, where it is declined, and that a run which it spoils says so.
#include <fmt/core.h>

#include <cmath>

#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/source.hpp"
#include "host/inference/sample.hpp"
#include "tests/backends/devices.hpp"

namespace warpfrog {
namespace {

// `x` holds `rows` numbers about `centre`.
Model simulated(const std::string& rest, int rows, double centre = 0) {
  const std::string text = fmt::format(
      "transformed data {{ int N = {}; vector[N] x; matrix[N, 35] X; array[N] int y;\n"
      "for (n in 1:N) {{ x[n] = normal_rng({:.1f}, 1); y[n] = poisson_rng(2);\n"
      "for (k in 1:35) X[n, k] = normal_rng(0, 0.1); }} }}\n{}",
      rows, centre, rest);
  return {Program::from_text(text), {}, 1};
}

// It has a wide product, a recurrence, a gather, and functions with and without a form for floats.
constexpr const char* varied = R"(
  parameters { vector[35] beta; vector[3] group; real<lower=0> shape; }
  model {
    y ~ neg_binomial_2_log(X * beta, shape);
    real state = 0;
    for (n in 1:N) {
      state = tanh(0.5 * state + group[n % 3 + 1] * x[n]);
      target += log_sum_exp(normal_lcdf(state | x[n], 1), sin(state)) - pow(1 + square(state), shape)
                + lbeta(shape, exp(state)) + log1m_exp(-1 - square(state)) + log1p_exp(state) + trunc(x[n] + shape)
                + (state > 2 ? 1 : sqrt(2 + state)) + fmax(state, -2) + abs(state - 2) + digamma(3 + state);
    }
  })";

Kernel emit(const Model& model, int team_size, Precision precision) {
  return emit_log_density(model.trace_log_density(), sharing_for(team_size), true, precision);
}

using SinglePrecision = OnDevice;
RUN_ON_EACH_DEVICE(SinglePrecision);

TEST_P(SinglePrecision, AgreesWithDoubleToSixDigits) {
  // For a warp, some rows of the product are in whole panels and some are left over.
  const Model model = simulated(varied, 301);
  std::vector<double> point(model.dimension());
  for (size_t i = 0; i < point.size(); ++i) point[i] = std::sin(1.0 + static_cast<double>(i));
  const auto evaluate = [&](int team_size, Precision precision) {
    const GpuPlan plan{.team_size = team_size, .workspace_bytes = 1 << 20};
    return make_device_backend(device_, emit(model, team_size, precision), nuts_sampler(), plan)
        ->evaluate(point.data(), 1);
  };
  const Densities exact = evaluate(1, Precision::full);
  for (const int team_size : {1, 32}) {
    const Densities rounded = evaluate(team_size, Precision::single);
    const double error = std::abs(rounded.log_densities[0] / exact.log_densities[0] - 1);
    EXPECT_LT(error, 1e-6);
    EXPECT_GT(error, 1e-13);
    for (size_t i = 0; i < point.size(); ++i) {
      EXPECT_NEAR(rounded.gradients[i], exact.gradients[i], 1e-5 * (1 + std::abs(exact.gradients[i])));
    }
  }
}

TEST_P(SinglePrecision, ARunThatItSpoilsIsNotConverged) {
  // The large numbers cancel, and no datum warns of them.
  const auto run = [](const char* size) {
    const std::string rest = fmt::format(
        "parameters {{ real a; real b; }}\n"
        "model {{ a ~ normal(0, 1); b ~ normal(0, 1); x ~ logistic((x + ({0} + a)) - (x + ({0} + b)), 1); }}",
        size);
    return sample(simulated(rest, 64),
                  {.device = GetParam(), .precision = "single", .chains = 8, .draws = 200, .max_depth = 5});
  };
  const SampleResult sound = run("1.5");
  EXPECT_EQ(sound.precision, "single");
  EXPECT_TRUE(sound.verdict.converged);
  const Verdict spoilt = run("1e6").verdict;
  EXPECT_FALSE(spoilt.converged);
  ASSERT_FALSE(spoilt.warnings.empty());
  EXPECT_TRUE(spoilt.warnings[0].starts_with("Single precision is too coarse")) << spoilt.warnings[0];
}

TEST(SinglePrecisionKernels, LeaveInDoubleTheDataThatWouldLoseItsDigits) {
  const char* rest = "parameters { real mu; } model { x ~ logistic(mu, 1); }";
  EXPECT_GT(emit(simulated(rest, 40), 1, Precision::single).single_work, 0);
  EXPECT_EQ(emit(simulated(rest, 40, 1e7), 1, Precision::single).single_work, 0);
  EXPECT_EQ(emit(simulated(rest, 40), 1, Precision::full).single_work, 0);
}

TEST(SinglePrecisionKernels, CompileForAGpu) {
  SKIP_FOR(why_no_nvrtc(86));
  const Kernel kernel = emit(simulated(varied, 40), 64, Precision::single);
  EXPECT_NE(compile_to_cubin(chains_source(kernel, nuts_sampler(), 64, true), 86), "");
}

TEST(Nvrtc, AWideRegressionDoesNotSpill) {
  SKIP_FOR(why_no_nvrtc(90));
  const Model model =
      simulated("parameters { vector[25] beta; } model { y ~ poisson_log(X[:, 1:25] * beta); }", 100);
  const std::string report =
      assembler_report(chains_source(emit(model, 1, Precision::full), nuts_sampler(), 1, true), 90);
  EXPECT_NE(report.find("for warpfrog_kernel"), std::string::npos) << report;
  for (size_t at = report.find(" bytes spill"); at != std::string::npos;
       at = report.find(" bytes spill", at + 1)) {
    EXPECT_EQ(report.substr(at - 2, 2), " 0") << report;
  }
}

}  // namespace
}  // namespace warpfrog
