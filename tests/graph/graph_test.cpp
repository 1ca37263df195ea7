#include "models/graph/graph.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "models/graph/differentiate.hpp"
#include "models/graph/evaluate.hpp"

namespace warpfrog {
namespace {

class GraphTest : public testing::Test {
 protected:
  Graph graph{2};
  Graph::Scope scope{graph};
  Real x = Graph::input(0), y = Graph::input(1);
};

TEST(Real, KnownNumbersNeedNoGraph) {
  EXPECT_TRUE((Real(2) * 3 + 1).is_literal(7));
  const Real mixed = exp(Real::data(0)) + 1;
  EXPECT_EQ(mixed.value(), 2);
  EXPECT_FALSE(mixed.is_literal());
}

TEST_F(GraphTest, IdentitiesApplyToLiteralsAlone) {
  EXPECT_TRUE(identical(x * 1 + 0, x));
  EXPECT_FALSE(identical(x * Real::data(1), x));
  EXPECT_FALSE((x * Real::data(0)).is_known());
}

TEST_F(GraphTest, SharesNodesUnlessTheyReadData) {
  EXPECT_TRUE(identical(log(x + 2), log(x + 2)));
  EXPECT_FALSE(identical(x + Real::data(2), x + Real::data(2)));
}

TEST_F(GraphTest, AnUnknownNumberHasNoValue) { EXPECT_THROW(x.value(), Untraceable); }

TEST_F(GraphTest, DividesByALiteralExactly) {
  graph.add_output(floor(x / 49));
  EXPECT_EQ(evaluate(graph, std::vector{49.0, 0.0}).outputs[0], 1);
}

TEST_F(GraphTest, ACertainFailureThrowsUnlessItsBranchMayBeSkipped) {
  const auto describe = [] { return "cause"; };
  EXPECT_THROW(require(0, describe), DomainError);
  graph.set_condition(x > 0);
  require(0, describe);
  EXPECT_TRUE(std::isnan(evaluate(graph, std::vector{1.0, 0.0}).total));
  EXPECT_EQ(evaluate(graph, std::vector{-1.0, 0.0}).total, 0);
}

TEST_F(GraphTest, DerivativesMatchFiniteDifferences) {
  const std::vector<Real> parts{
      x / y,  sqrt(y),    expm1(x),   log1p(y) * log(y),   log1p_exp(x), inv_logit(x * y),
      abs(x), fmax(x, y), fmin(x, y), times_or_zero(x, y), -square(x),   select(x < y, exp(x), y)};
  const Real result = sum(parts) + dot(parts, parts) * 0.1;
  graph.add_term(result);
  for (const Real entry : differentiate(graph, result, {InputRole::active, InputRole::active}))
    graph.add_output(entry);
  for (const std::vector<double>& point : {std::vector{-0.7, 0.4}, std::vector{1.3, 0.6}}) {
    const Evaluation at = evaluate(graph, point);
    for (int i = 0; i < 2; ++i) {
      std::vector<double> above = point, below = point;
      above[i] += 1e-6;
      below[i] -= 1e-6;
      const double slope = (evaluate(graph, above).total - evaluate(graph, below).total) / 2e-6;
      EXPECT_NEAR(at.gradient[i], slope, 1e-7);
      EXPECT_NEAR(at.outputs[i], slope, 1e-7);
    }
  }
}

}  // namespace
}  // namespace warpfrog
