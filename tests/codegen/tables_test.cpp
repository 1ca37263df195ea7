// Tables that are read at a computed index, and slices with computed ends, in compiled kernels.
#include <gtest/gtest.h>

#include "models/codegen/kernel.hpp"
#include "models/stan/model.hpp"
#include "tests/codegen/compiled.hpp"

namespace warpfrog {
namespace {

Graph density_with_table(int size, const std::string& statements) {
  const std::string program =
      "functions { vector f(real t, vector y, vector v) { int i = 1; while (i < rows(v) && v[i] < t) i += 1;"
      "return v[i] * y; } } transformed data { int N = " +
      std::to_string(size) +
      "; vector[N] v = linspaced_vector(N, 0, 1); } parameters { real a; real b; }"
      "model { int k = to_int(N * inv_logit(b));" +
      statements + "}";
  return Model(Program::from_text(program), {}, 1).trace_log_density();
}

TEST(TableKernels, ReadInLoopsAndInSolversWithOneSourceForAnyLength) {
  const std::string statements =
      "for (n in 1:20) target += a * v[min(k + n, N)]; target += ode_rk45(f, [a]', 0, {0.05}, v)[1, 1];";
  const Graph graph = density_with_table(50, statements);
  EXPECT_EQ(emit_log_density(graph, Sharing::solo).source,
            emit_log_density(density_with_table(5000, statements), Sharing::solo).source);
  expect_kernels_match(graph, 1e-4);
  expect_cubin(graph);
}

TEST(TableKernels, AVectorThatIsJoinedAtAnUnknownRowHasShortCode) {
  const Graph graph =
      density_with_table(300, "v ~ normal(append_row(rep_vector(a, k), rep_vector(b, N - k)), 1);");
  EXPECT_LT(emit_log_density(graph, Sharing::solo).source.size(), 50'000U);
  expect_kernels_match(graph);
}

}  // namespace
}  // namespace warpfrog
