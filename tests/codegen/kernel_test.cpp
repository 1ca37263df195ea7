#include "models/codegen/kernel.hpp"

#include <gtest/gtest.h>

#include <random>

#include "tests/codegen/compiled.hpp"

namespace warpfrog {
namespace {

using Reals = std::vector<Real>;

Real normal(Real y, Real mean, Real scale) {
  require(scale > 0, [] { return "scale"; });
  return -0.5 * square((y - mean) * inv(scale)) - log(scale);
}

Graph regression(int rows, int columns, bool logistic) {
  return trace(columns + 1, [&](Graph& graph, const Reals& x) {
    const Reals y = normal_data(rows, 1), matrix = normal_data(rows * columns, 2);
    Reals terms;
    for (int n = 0; n < rows; ++n) {
      graph.set_site(1);
      const Real mean = dot(std::span(matrix).subspan(static_cast<std::size_t>(n) * columns, columns),
                            std::span(x).first(columns));
      graph.set_site(2);
      terms.push_back(logistic ? -log1p_exp(y[n] * mean) : normal(y[n], mean, exp(x.back())));
    }
    graph.add_term(sum(terms));
  });
}

Graph varying_intercepts(int rows, int groups, unsigned seed) {
  return trace(groups + 2, [&](Graph& graph, const Reals& x) {
    const Reals y = normal_data(rows, seed), slope = normal_data(rows, seed + 1);
    std::mt19937 engine(seed);
    for (int n = 0; n < rows; ++n) {
      graph.set_site(1);
      const Real intercept = x[2 + engine() % groups] * exp(x[0]);
      graph.set_site(2);
      graph.add_term(-log1p_exp(y[n] * (intercept + slope[n] * x[1])));
    }
  });
}

Graph garch(int length) {
  return trace(4, [&](Graph& graph, const Reals& x) {
    const Reals y = normal_data(length, 3);
    Real variance = Real::data(1);
    for (int t = 1; t < length; ++t) {
      graph.set_site(1);
      variance = exp(x[1]) + inv_logit(x[2]) * square(y[t - 1] - x[0]) + inv_logit(x[3]) * variance;
      graph.set_site(2);
      graph.add_term(normal(y[t], x[0], sqrt(variance)));
    }
  });
}

bool has_product(const Graph& graph, Sharing sharing) {
  return emit_log_density(graph, sharing).source.find("DenseProduct") != std::string::npos;
}

TEST(Kernel, UnrollsAShortProduct) {
  const Graph graph = regression(37, 7, true);
  EXPECT_FALSE(has_product(graph, Sharing::solo));
  expect_kernels_match(graph);
}

TEST(Kernel, TilesANarrowProductForOneThreadAlone) {
  const Graph graph = regression(77, 11, true);
  EXPECT_TRUE(has_product(graph, Sharing::solo));
  EXPECT_FALSE(has_product(graph, Sharing::team));
  expect_kernels_match(graph);
}

TEST(Kernel, ATeamMultipliesPredictorsThatAreWideTogether) {
  const Graph graph = trace(50, [](Graph& graph, const Reals& x) {
    const Reals matrix = normal_data(45 * 25, 2);
    for (std::size_t n = 0; n < 45; ++n) {
      const auto row = std::span(matrix).subspan(n * 25, 25);
      graph.add_term(inv_logit(dot(row, std::span(x).first(25))) * dot(row, std::span(x).last(25)));
    }
  });
  EXPECT_TRUE(has_product(graph, Sharing::team));
  expect_kernels_match(graph);
}

TEST(Kernel, NarrowProductsShareColumnsAndKeepOtherSummands) {
  const Graph graph = trace(22, [](Graph& graph, const Reals& x) {
    const Reals y = normal_data(45, 1), matrix = normal_data(45 * 9, 2);
    for (int n = 0; n < 90; ++n) {
      const auto row = std::span(matrix).subspan(static_cast<std::size_t>(n % 45) * 9, 9);
      const Real mean = x[18 + n % 3] + y[n % 45] * x[0] + dot(row, std::span(x).first(9));
      const Real scale = 4 + dot(row, std::span(x).subspan(9, 9));
      graph.set_condition(x[21] > -0.3);
      graph.add_term(normal(row[0] * y[n % 45], inv_logit(mean), square(scale) - 0.01 * x[21]));
    }
  });
  EXPECT_TRUE(has_product(graph, Sharing::solo));
  expect_kernels_match(graph, 1e-9);
}

TEST(Kernel, ANarrowProductOnAnUntakenBranchLeaksNoNaN) {
  expect_kernels_match(trace(10, [](Graph& graph, const Reals& x) {
    Reals matrix = normal_data(40 * 9, 2);
    matrix[9] = Real::data(HUGE_VAL);
    for (int n = 0; n < 40; ++n) {
      const Real mean =
          dot(std::span(matrix).subspan(static_cast<std::size_t>(n) * 9, 9), std::span(x).first(9));
      graph.add_term(select(mean > x[9] && mean < 1e6, sqrt(mean - x[9]), x[9]));
    }
  }));
}

TEST(Kernel, MultipliesAWideMatrixInPanels) {
  const Graph graph = regression(37, 70, true);
  EXPECT_TRUE(has_product(graph, Sharing::solo));
  expect_kernels_match(graph);
}

TEST(Kernel, ScattersAdjointsToRepeatedIndexes) { expect_kernels_match(varying_intercepts(200, 7, 1)); }

TEST(Kernel, RunsARecurrence) { expect_kernels_match(garch(40)); }

TEST(Kernel, RunsLoopsThatReadEachOther) {
  expect_kernels_match(trace(6, [](Graph& graph, const Reals& x) {
    const Reals y = normal_data(30, 4);
    Reals forward{x[0], x[1], x[2]};
    for (const Real observed : y) {
      graph.set_site(1);
      const Real total = log(exp(forward[0]) + exp(forward[1]) + exp(forward[2]));
      graph.set_site(2);
      for (int k = 0; k < 3; ++k) forward[k] = 0.5 * (total + forward[k]) - square(observed - x[3 + k]) * 0.1;
    }
    graph.add_term(forward[0]);
  }));
}

TEST(Kernel, RunsSumsOfEveryLengthInOneLoop) {
  const auto renewal = [](int days) {
    return trace(3, [=](Graph& graph, const Reals& x) {
      const Reals weights = normal_data(days, 5);
      Reals cases{x[0]};
      for (int t = 1; t < days; ++t) {
        graph.set_site(1);
        const Real linear = dot(cases, std::span(weights).last(t));
        graph.set_site(2);
        const Real quadratic = dot(cases, Reals(cases.rbegin(), cases.rend()));
        graph.set_site(3);
        cases.push_back(inv_logit(x[1] * linear + x[2] * quadratic));
        graph.add_term(square(cases.back()));
      }
    });
  };
  expect_kernels_match(renewal(50));
  EXPECT_EQ(emit_log_density(renewal(50), Sharing::solo).source,
            emit_log_density(renewal(90), Sharing::solo).source);
}

TEST(Kernel, SourceDoesNotDependOnTheData) {
  for (const Sharing sharing : {Sharing::solo, Sharing::team}) {
    EXPECT_EQ(emit_log_density(varying_intercepts(200, 7, 1), sharing).source,
              emit_log_density(varying_intercepts(900, 40, 8), sharing).source);
    EXPECT_EQ(emit_log_density(garch(40), sharing).source, emit_log_density(garch(4000), sharing).source);
  }
}

TEST(Kernel, CutsARecurrenceWhoseStepsAreEachUsedOnce) {
  const Graph graph = trace(2, [](Graph& graph, const Reals& x) {
    Real state = x[0];
    for (const Real y : normal_data(900, 6)) state = inv_logit(state * x[1]) + y;
    graph.add_term(state);
  });
  EXPECT_LT(emit_log_density(graph, Sharing::solo).source.size(), 60000);
  expect_kernels_match(graph);
}

TEST(Kernel, CutsARecurrenceWhereFewestValuesCross) {
  constexpr int steps = 500;
  const Graph graph = trace(2, [](Graph& graph, const Reals& x) {
    Real state = x[0];
    for (const Real y : normal_data(steps, 6)) {
      const Real a = state * x[1] + y, b = state - y * x[0], c = square(state);
      state = 0.001 * (a * b + c) * (a + b * c) * (c - a);
    }
    graph.add_term(state);
  });
  EXPECT_LT(emit_log_density(graph, Sharing::team).value_slots, 2 * steps);
  expect_kernels_match(graph);
}

TEST(Kernel, SplitsAnAccumulatedTargetIntoTerms) {
  const Graph graph = trace(2, [](Graph& graph, const Reals& x) {
    Real total = 0;
    for (const Real y : normal_data(500, 7)) {
      graph.set_site(1);
      const Real term = log1p_exp(y * x[0]) + y * x[1];
      graph.set_site(2);
      total += term;
    }
    graph.set_condition(x[1] > -0.5);
    graph.add_term(x[0] - Real::data(0.25) * total);
  });
  EXPECT_LT(emit_log_density(graph, Sharing::solo).value_slots, 10);
  expect_kernels_match(graph);
}

TEST(Kernel, AnUntakenBranchLeaksNoNaN) {
  expect_kernels_match(trace(2, [](Graph& graph, const Reals& x) {
    const Real root = sqrt(x[0]) * x[1];
    graph.add_term(select(x[0] > 0, root + log(x[0]), x[1]));
    graph.set_site(1);
    graph.add_term(select(x[0] > 0.1, square(root), 0) + sqrt(fmax(0, x[1])));
  }));
}

TEST(Kernel, ARequirementRejectsWithoutCostingASlot) {
  const Graph graph = trace(2, [](Graph& graph, const Reals& x) {
    for (const Real y : normal_data(300, 8)) {
      const Real scale = x[0] + 0.01 * y * x[1];
      require(scale > 0, [] { return "scale"; });
      graph.add_term(-log1p_exp(scale));
    }
    graph.set_site(1);
    require(x[1] < 1, [] { return "unused otherwise"; });
  });
  EXPECT_LT(emit_log_density(graph, Sharing::solo).value_slots, 10);
  expect_kernels_match(graph);
}

TEST(Kernel, SumsLogarithmsAsAProductThatCannotOverflow) {
  const Graph graph = trace(2, [](Graph& graph, const Reals& x) {
    for (const Real y : normal_data(400, 11))
      graph.add_term(log(1e200 * (2 + x[0]) * square(y)) - 0.5 * log1p(square(y * x[1])));
  });
  EXPECT_NE(emit_log_density(graph, Sharing::solo).source.find("LogProduct"), std::string::npos);
  expect_kernels_match(graph, 1e-11, {-1, 1});
  // An even number of negative factors is no more valid than one.
  expect_kernels_match(trace(1, [](Graph& graph, const Reals& x) {
    for (const Real y : normal_data(12, 12)) graph.add_term(log(x[0] * square(y)));
  }));
}

TEST(Kernel, ANormalLinearModelCompressesToItsQrFactor) {
  const Graph graph = regression(3000, 5, false);
  EXPECT_LT(emit_log_density(graph, Sharing::solo).numbers.size(), 80);
  expect_kernels_match(graph);
}

TEST(Kernel, CompressionKeepsTheDigitsOfDataFarFromZero) {
  const Graph graph = trace(3, [](Graph& graph, const Reals& x) {
    const Reals noise = normal_data(200, 9), spread = normal_data(200, 10);
    for (int n = 0; n < 200; ++n)
      graph.add_term(normal(1e8 + spread[n] + noise[n], x[0] + x[1] * (1e8 + spread[n]), exp(x[2])));
  });
  EXPECT_LT(emit_log_density(graph, Sharing::solo).numbers.size(), 20);
  expect_kernels_match(graph, 1e-6, {1.5, 1, 0.3});
}

TEST(Kernel, CountsCompressToOneRowForEachGroup) {
  const Graph graph = trace(5, [](Graph& graph, const Reals& x) {
    for (int n = 0; n < 1000; ++n) graph.add_term(Real::data(n % 7) * x[n % 5] - exp(x[n % 5]));
  });
  EXPECT_LT(emit_log_density(graph, Sharing::solo).numbers.size(), 15);
  expect_kernels_match(graph);
}

TEST(Kernel, FactorsThatCancelStillRejectAPoint) {
  expect_kernels_match(trace(1, [](Graph& graph, const Reals& x) {
    const Real factor = log(x[0]);
    for (int n = 0; n < 100; ++n) graph.add_term(times_or_zero(Real::data(n % 2 == 0 ? 1 : -1), factor));
  }));
}

// Rows pick their operands from everything before them, which gives every mix of sharing, recurrence and
// masking.
TEST(Kernel, MatchesTheReferenceOnRandomGraphs) {
  for (unsigned seed = 0; seed < 3; ++seed) {
    SCOPED_TRACE(seed);
    expect_kernels_match(trace(5, [&](Graph& graph, Reals pool) {
      std::mt19937 engine(seed);
      const auto pick = [&] { return pool[engine() % pool.size()]; };
      for (const Real y : normal_data(60, seed)) {
        const Real a = pick(), b = pick(), c = pick();
        graph.set_site(engine() % 5);
        switch (graph.site()) {
          case 0: pool.push_back(inv_logit(a * y + b)); break;
          case 1: pool.push_back(select(a > y, sqrt(a - y), b * c)); break;
          case 2: pool.push_back(sum(pool) * 0.02); break;
          case 3: pool.push_back(fmin(a, b) / (1 + square(c))); break;
          default: graph.add_term(a * b - square(c - y));
        }
      }
    }));
  }
}

}  // namespace
}  // namespace warpfrog
