// The batched regime against the fused kernel, which the other tests hold to the interpreter.
#include <algorithm>
#include <cmath>

#include "host/backends/cuda/device_backend.hpp"
#include "host/backends/cuda/source.hpp"
#include "tests/backends/chain_run.hpp"
#include "tests/backends/devices.hpp"
#include "tests/backends/test_models.hpp"

namespace warpfrog {
namespace {

constexpr size_t plenty = size_t{1} << 30;

class Batched : public OnDevice {
 protected:
  void expect_same_draws(const Graph& graph, int phases, const SamplerKind& sampler = nuts_sampler()) {
    if (!device_->can_multiply()) GTEST_SKIP() << "cuBLAS is not installed";
    const auto run = [&](Sharing sharing, size_t workspace_bytes) {
      const Kernel kernel = emit_log_density(graph, sharing, sampler.uses_gradient);
      EXPECT_EQ(kernel.phases(), sharing == Sharing::batched ? phases : 1);
      const auto backend =
          make_device_backend(device_, kernel, sampler,
                              {.team_size = 64, .steps_per_launch = 3, .workspace_bytes = workspace_bytes});
      ChainRun chains(graph.inputs(), 7, 3, sampler.uses_gradient ? 0.4 : 0.05, 5);
      chains.advance(*backend);
      std::vector<double> numbers = chains.last_draws();
      const Densities densities = backend->evaluate(numbers.data(), 7);
      numbers.insert(numbers.end(), densities.gradients.begin(), densities.gradients.end());
      numbers.insert(numbers.end(), densities.log_densities.begin(), densities.log_densities.end());
      for (const DrawStats& stats : chains.stats) numbers.push_back(stats.log_density);
      return numbers;
    };
    const std::vector<double> expected = run(Sharing::team, plenty);
    ASSERT_NE(expected[0], 0) << "the chain never moved";
    // The smaller workspace makes the chains take turns.
    for (const size_t workspace_bytes : {plenty, size_t{20000}}) {
      const std::vector<double> actual = run(Sharing::batched, workspace_bytes);
      for (size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(actual[i], expected[i], 1e-9) << "at " << i;
    }
  }
};
RUN_ON_EACH_DEVICE(Batched);

TEST_P(Batched, AProductInAnArrayNode) {
  expect_same_draws(load_test_model("dense").trace_log_density(8), 3);
}

TEST_P(Batched, OneProductFeedsAnother) {
  expect_same_draws(load_test_model("layers").trace_log_density(), 5);
}

TEST_P(Batched, WithoutAGradient) {
  expect_same_draws(load_test_model("layers").trace_log_density(), 3, find_sampler("metropolis"));
}

// The layers have an odd number of rows and of columns, offsets, and a product in each kind of loop.
TEST_P(Batched, SinglePrecisionProductsAgreeToFiveDigits) {
  if (!device_->can_multiply()) GTEST_SKIP() << "cuBLAS is not installed";
  for (const Graph& graph :
       {load_test_model("layers").trace_log_density(), load_test_model("dense").trace_log_density(8)}) {
    std::vector<double> points(size_t{3} * graph.inputs());
    for (size_t i = 0; i < points.size(); ++i) points[i] = std::sin(1.0 + static_cast<double>(i));
    const auto evaluate = [&](Precision precision) {
      const Kernel kernel = emit_log_density(graph, Sharing::batched, true, precision);
      EXPECT_FALSE(kernel.products.empty());
      for (const BatchedProduct& product : kernel.products)
        EXPECT_EQ(product.is_single, precision == Precision::single);
      return make_device_backend(device_, kernel, nuts_sampler(),
                                 {.team_size = 64, .workspace_bytes = plenty})
          ->evaluate(points.data(), 3);
    };
    const Densities exact = evaluate(Precision::full), rounded = evaluate(Precision::single);
    for (size_t i = 0; i < 3; ++i) EXPECT_NEAR(rounded.log_densities[i] / exact.log_densities[i], 1, 1e-6);
    for (size_t i = 0; i < points.size(); ++i)
      EXPECT_NEAR(rounded.gradients[i], exact.gradients[i], 1e-5 * (1 + std::abs(exact.gradients[i])));
  }
}

TEST(Nvrtc, CompilesABatchedKernel) {
  SKIP_FOR(why_no_nvrtc(90));
  const Kernel kernel = emit_log_density(load_test_model("layers").trace_log_density(), Sharing::batched,
                                         true, Precision::single);
  EXPECT_NE(compile_to_cubin(chains_source(kernel, nuts_sampler(), 256, false), 90).find(kernel_name),
            std::string::npos);
}

}  // namespace
}  // namespace warpfrog
