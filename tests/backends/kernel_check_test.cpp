// The comparison of a kernel with the interpreter, on "kernels" that are the interpreter with a planted
// error.
#include "host/backends/kernel_check.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "models/graph/evaluate.hpp"
#include "models/stan/model.hpp"

namespace warpfrog {
namespace {

Model model_of(const std::string& text) { return {Program::from_text(text), {}, 1}; }

Model regression() {
  return model_of(R"(
      transformed data {
        matrix[60, 3] x; array[60] int group; vector[60] y; array[60] int count;
        for (i in 1:60) {
          for (k in 1:3) x[i, k] = normal_rng(0, 1);
          group[i] = categorical_rng(rep_vector(0.025, 40)); y[i] = normal_rng(0, 2); count[i] = poisson_rng(3);
        }
      }
      parameters { vector[3] b; vector[40] effect; real<lower=0> sigma; real shift; }
      model {
        y ~ student_t(4, x * b + effect[group], sigma * exp(0.1 * x * b));
        count ~ poisson(shift + 3 + x * b);
      }
      generated quantities { real fresh = normal_rng(b[1], sigma); int hits = poisson_rng(sigma); })");
}

using Spoil = std::function<void(std::size_t row, Evaluation&)>;

class Interpreted : public Density, public OutputKernel {
 public:
  Interpreted(const Graph& graph, Spoil spoil) : graph_(graph), spoil_(std::move(spoil)) {}

  Densities evaluate(const double* points, std::size_t count) override {
    Densities densities;
    for (std::size_t row = 0; row < count; ++row) {
      const Evaluation one = at(points, row);
      densities.log_densities.push_back(one.total);
      densities.gradients.insert(densities.gradients.end(), one.gradient.begin(), one.gradient.end());
    }
    return densities;
  }

  void run(const double* inputs, std::span<const int> wanted, double* outputs, std::size_t stride,
           std::span<std::uint8_t> failed) override {
    for (std::size_t row = 0; row < failed.size(); ++row) {
      const Evaluation one = at(inputs, row);
      for (std::size_t k = 0; k < wanted.size(); ++k) outputs[k * stride + row] = one.outputs[wanted[k]];
    }
  }

  double work() const override { return 0; }

 private:
  Evaluation at(const double* points, std::size_t row) const {
    const std::size_t width = graph_.inputs();
    Evaluation one = warpfrog::evaluate(graph_, {points + row * width, width});
    spoil_(row, one);
    return one;
  }

  const Graph& graph_;
  Spoil spoil_;
};

bool passes(const CheckedDensity& expected, Spoil spoil) {
  Interpreted kernel(expected.graph, std::move(spoil));
  try {
    return compare_density(expected, kernel);
  } catch (const WrongKernel&) {
    return false;
  }
}

TEST(KernelCheck, TheInterpreterTakesArrayNodesAsItTakesTheirRows) {
  const Model model = regression();
  const Graph by_rows = model.trace_log_density(Graph::no_arrays), by_arrays = model.trace_log_density(8);
  ASSERT_LT(by_arrays.size(), by_rows.size() / 4);
  std::vector<double> point(model.dimension());
  for (std::size_t i = 0; i < point.size(); ++i) point[i] = 0.3 * std::sin(1.0 + static_cast<double>(i));
  const Evaluation want = evaluate(by_rows, point), got = evaluate(by_arrays, point);
  EXPECT_NEAR(got.total, want.total, 1e-10);
  for (std::size_t i = 0; i < point.size(); ++i) EXPECT_NEAR(got.gradient[i], want.gradient[i], 1e-10) << i;
  point.back() = -2.8;  // which makes the rates of some rows negative
  EXPECT_TRUE(std::isnan(evaluate(by_arrays, point).total));
}

TEST(KernelCheck, AllowsRoundingButNoMore) {
  const Graph graph = regression().trace_log_density(8);
  const auto scaled = [](double by) { return [by](std::size_t, Evaluation& x) { x.total *= by; }; };
  EXPECT_TRUE(passes({graph}, scaled(1 + 1e-9)));
  EXPECT_FALSE(passes({graph}, scaled(1 + 1e-5)));
  EXPECT_TRUE(passes({.graph = graph, .is_single = true}, scaled(1 + 1e-5)));
  EXPECT_FALSE(passes({.graph = graph, .is_single = true}, scaled(1.01)));
  EXPECT_FALSE(passes({graph}, scaled(std::nan(""))));
}

TEST(KernelCheck, FindsOneWrongDerivativeInOneThread) {
  const Graph graph = regression().trace_log_density();
  const auto spoil = [](std::size_t row, Evaluation& x) { x.gradient[7] += row == 31 ? 1e-3 : 0; };
  EXPECT_FALSE(passes({graph}, spoil));
  EXPECT_TRUE(passes({.graph = graph, .has_gradient = false}, spoil));
}

TEST(KernelCheck, DoesNotPassAKernelThatItCouldNotTry) {
  const Graph graph = model_of("parameters { real x; } model { x ~ uniform(100, 101); }").trace_log_density();
  Interpreted kernel(graph, [](std::size_t, Evaluation&) {});
  EXPECT_FALSE(compare_density({graph}, kernel));
}

TEST(KernelCheck, FindsAWrongGeneratedQuantity) {
  const Graph graph = regression().trace_outputs().value();
  Interpreted right(graph, [](std::size_t, Evaluation&) {});
  Interpreted wrong(graph, [](std::size_t, Evaluation& x) { x.outputs.back() += 1; });
  EXPECT_TRUE(compare_outputs(graph, right));
  EXPECT_THROW(compare_outputs(graph, wrong), WrongKernel);
}

}  // namespace
}  // namespace warpfrog
