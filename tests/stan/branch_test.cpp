// Control flow on unknown numbers: the trace must do what the interpreter does at each point.
#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

const std::vector<Numbers> points = {{-2.3, 0.4}, {-0.6, -1.2}, {0.3, 0.7},
                                     {0.8, -0.1}, {1.4, 2.6},   {3.7, 1.1}};

TEST(Branches, MergeAssignmentsAndMaskTerms) {
  expect_faithful_density(of_two("vector[3] v = [1, 2, 3]'; tuple(real, vector[3]) t = (0, v); int n = 1;"
                                 "if (a > 0.5) { n = 2; v[1:n] = [a, b]'; target += sqrt(a); t.2[3] = a; }"
                                 "else if (b > 0) { v[n] = log(b); t = (b, -v); } else { v *= a; }"
                                 "target += n * dot_self(v) + t.1 + sum(t.2);"),
                          points);
}

TEST(Branches, NumbersThatAgreeStayKnown) {
  expect_faithful_density(of_two("int n = 1; if (a > 0) n += 1; else n = 2; for (i in 1:n) target += i * b;"),
                          points);
}

TEST(Branches, ErrorsRejectOnlyThePointsThatReachThem) {
  const Model model = of_two(
      "row_vector[1] v = [b]; if (a > 3) reject(\"large \", a); if (a < -2) target += v[2];"
      "target += a > 0 ? root(b) : v[1];",
      "real root(real x) { if (x >= 0) return sqrt(x); reject(x); }");
  expect_faithful_density(model, points);
  EXPECT_EQ(density(model, {3.5, 1}), -HUGE_VAL);
  EXPECT_EQ(density(model, {1, 4}), 2);
}

TEST(Branches, ShortCircuitsGuardTheirRightSide) {
  expect_faithful_density(of_two("if (a > 0 && normal_lpdf(b | 0, a) < -1 || b < 0) target += a * b;"),
                          points);
}

TEST(Branches, UnknownIndexesReadAndWrite) {
  expect_faithful_density(
      of_two("int i = 1 + (a > 0) + (a > 3); int j = b > 0 ? 1 : 2; matrix[2, 2] m = [[a, b], [1, a * b]];"
             "m[j, i] += b; m[i] = 2 * m[j]; target += m[i, j] + m[1, 1] + sum(m[, j]);"),
      points);
}

TEST(Branches, SlicesOfUnknownLengthReduce) {
  expect_faithful_density(of_two("vector[4] v; v[1:3] = [a, b, 1]'; int n = 1 + (a > 0) + (b > 0);"
                                 "target += log_sum_exp(v[1:n]) + sum(v[2:n]) + max(v[n:3]);"),
                          points);
}

TEST(Branches, LoopsThatWalkAlongAContainerUnroll) {
  const Model model = of_two(
      "vector[300] grid = linspaced_vector(300, -3, 3); int i = 1; while (grid[i] < a) i += 1;"
      "int j = 1; while (j < 300 && grid[j] < b) { target += b * sum(head(grid, j)); j += 1; } target += a * "
      "grid[i] + j;");
  expect_faithful_density(model, points);
  EXPECT_EQ(density(model, {3.5, 0}), -HUGE_VAL);
  EXPECT_LT(model.trace_log_density().size(), 300 * 30);
}

TEST(Branches, ForLoopsTakeUnknownBounds) {
  expect_faithful_density(
      of_two("int n = 1 + (a > 0) + 2 * (b > 0); vector[4] v = [a, b, a * b, 2]'; real x = b;"
             "for (i in 2:n) x = sin(x + i * a); for (i in 1:n) target += v[i] * sum(head(v, i));"
             "for (i in n:3) { if (i == 2) continue; target += x * v[i]; }"),
      points);
}

TEST(Series, ALongBufferCostsOnlyTheTermsThatAreNeeded) {
  for (const char* loop :
       {"while (t[k] > t[k - 1] || t[k] > -30) { k += 1; t[k] = (k - 1) * a - lgamma(k); }"
        "target += b * log_sum_exp(t[1:k]);",
        "while (1) { t[k + 1] = t[k] * a / k + t[k - 1] * b / 9; k = k + 1; if (abs(t[k]) < 1e-12) break; }"
        "target += sum(t[:k]) + t[k - 1];",
        "k = 3; while (k < 5 * a) { t[k] = b + 1.0 / k; k += 1; } target += prod(t[1:k - 1]);"}) {
    SCOPED_TRACE(loop);
    const std::string start = "vector[5000] t; int k = 2; t[1] = 0.5; t[2] = a;";
    // Any other use of the buffer leaves the loop as it is written.
    const Model folded = of_two(start + loop), written = of_two(start + loop + "target += 0 * rows(t);");
    EXPECT_LT(folded.trace_log_density().size(), 200);
    for (const Numbers& point : {Numbers{-2.3, 0.4}, {0.3, 0.7}, {3.7, 1.1}})
      EXPECT_NEAR(density(folded, point), written.interpret_log_density(point), 1e-9);
    expect_faithful_density(folded, {{-2.3, 0.4}, {0.3, 0.7}, {3.7, 1.1}});
  }
}

TEST(Series, ACappedForLoopRunsOnlyUntilItIsLeft) {
  const Model model = of_two(
      "row_vector[2] v = [a, b]; real z = 0; for (k in 1:10000) { if (k == 3) continue; real t = k * v[1] - "
      "lgamma(k + 1);z = log_sum_exp(z, t); target += b * exp(t); if (t < z - 36) break; } target += z + "
      "root(exp(b));",
      "real root(real x) { real w = 1; for (i in 1:1000) { real d = (w - x / w) / 2; w -= d;"
      "if (abs(d) < 1e-12) return w; } reject(x); }");
  EXPECT_LT(model.trace_log_density().size(), 300);
  expect_faithful_density(model, {{-2.3, 0.4}, {0.3, 0.7}, {1.4, -2.6}});
  expect_faithful_density(of_two("for (k in 1:200) { if (k > 100 * a) break; target += k * b; }"),
                          {{0.555, 1}, {3, 1}});
}

TEST(Series, TheBufferKeepsItsRange) {
  const Model model =
      of_two("vector[3] t; int k = 0; while (k < a) { k += 1; t[k] = k * b; } target += sum(t[1:k]);");
  EXPECT_EQ(density(model, {-1, 2}), 0);
  EXPECT_EQ(density(model, {2.5, 2}), 12);
  EXPECT_EQ(density(model, {3.5, 2}), -HUGE_VAL);
}

TEST(Series, LoopsThatOnlyResembleOneAreLeftAlone) {
  const std::string start = "vector[9] t = rep_vector(1, 9); int k = 1;";
  const auto total = [&](const std::string& rest) { return density(of_two(start + rest), {4, 2}); };
  EXPECT_EQ(total("while (k < a) { k += 1; if (k == 3) continue; t[k] = b; } target += sum(t[1:k]);"), 6);
  EXPECT_EQ(total("while (k < a) { k += 1; t[k] = b; } k -= 1; target += sum(t[1:k]);"), 5);
  EXPECT_EQ(total("while (k < a) { k += 1; t[k] = b; t[k - 1] = 0; } target += sum(t[1:k]);"), 2);
  EXPECT_EQ(total("while (k < a) { k += 1; t[k] = b + t[k]; } target += sum(t[1:k]);"), 10);
  EXPECT_EQ(total("while (k < a) { t[k] = b; k += 1; } target += sum(t[1:k]);"), 7);
  EXPECT_EQ(total("while (k < a) { k += 1; t[k] = b; } target += sum(t[1:k]) + prod(t[1:k]);"), 15);
}

TEST(Branches, AnAssignmentCostsItsOwnElements) {
  const Graph graph = of_two(
                          "vector[2000] v = rep_vector(b, 2000); for (n in 1:2000) { if (a < n) break; v[n] "
                          "= n * a; } target += sum(v);")
                          .trace_log_density();
  EXPECT_LT(graph.size(), 2000 * 12);
}

// Nests branches, loops and exits at random, since their faults lie in the combinations.
class RandomProgram {
 public:
  explicit RandomProgram(unsigned seed) : random_(seed) {}

  std::string statements(int depth, bool in_loop) {
    std::string text = "{";
    for (int count = 1 + pick(3); count > 0; --count) text += statement(depth, in_loop);
    return text + "}";
  }

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }
  std::string element() { return "v[" + std::to_string(1 + pick(3)) + "]"; }
  std::string condition() {
    return pick(5) == 0 ? "k % 2" : element() + " > 0.0137 * " + std::to_string(pick(90) - 30);
  }

  // Its counter indexes a vector in some loops, which then unroll.
  std::string while_loop(int depth) {
    const std::string counter = "w" + std::to_string(depth);
    return "{ int " + counter + " = 0; while (" + counter + " < 3 && " + condition() + ") {" + counter +
           " += 1;" + (pick(3) == 0 ? "target += v[" + counter + "];" : "") + statements(depth - 1, true) +
           "} }";
  }

  std::string statement(int depth, bool in_loop) {
    const auto inner = [&](bool loops) { return statements(depth - 1, loops); };
    switch (pick(depth > 0 ? 13 : 7)) {
      case 0: return "k += 1;";
      case 1: return "target += k * " + element() + ";";
      case 2: return "if (" + condition() + ") " + (in_loop ? "break;" : "return k + " + element() + ";");
      case 3: return in_loop ? "if (" + condition() + ") continue;" : "k = 2;";
      case 4: return pick(3) ? "" : "if (" + condition() + (pick(3) ? ") return sum(v);" : ") reject(k);");
      case 5:
      case 6: return element() + " = sin(2 * " + element() + " + k);";
      case 7: return while_loop(depth);
      case 8: return "for (i" + std::to_string(depth) + " in 1:3) " + inner(true);
      case 9: return "if (" + condition() + ") {" + inner(in_loop) + (in_loop && pick(2) ? "break;}" : "}");
      case 10:
        return "for (j" + std::to_string(depth) + " in (" + condition() + "):(1 + (" + condition() + "))) {" +
               (pick(3) == 0 ? "target += v[j" + std::to_string(depth) + " + 1];" : "") + inner(true) + "}";
      default: return "if (" + condition() + ") " + inner(in_loop) + " else " + inner(in_loop);
    }
  }

  std::mt19937 random_;
};

TEST(Branches, RandomProgramsTraceFaithfully) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    const std::string body = RandomProgram(seed).statements(3, false);
    SCOPED_TRACE(body);
    const std::string function = "real f_lp(real a, real b) { row_vector[3] v = [a, b, a * b]; int k = 0;" +
                                 body + "return k * prod(v); }";
    expect_faithful_density(of_two("if (a > -2) target += f_lp(a, b);", function), points);
  }
}

TEST(Branches, ShapesWithNoBoundsAreRefused) {
  expect_refusal("parameters { real a; } model { int n = to_int(a);\nvector[n] v; }",
                 "2:11: a size here depends on an integer that no bounds");
  expect_refusal("parameters { real a; } model { vector[0] v; if (a > 0)\nv = [a]'; }", "takes another size");
  expect_refusal(
      "functions { real f(real x) { return x > 1 ? f(x / 2) : x; } } parameters { real a; } model { target "
      "+= f(a); }",
      "recursion");
}

TEST(Sites, TellCallsApartButNotRoundsOfALoop) {
  const Graph graph =
      of_two("for (i in 1:2) f_lp(i * a); f_lp(b);", "void f_lp(real x) { target += exp(x); }")
          .trace_log_density();
  ASSERT_EQ(graph.terms().size(), 3U);
  EXPECT_EQ(graph.terms()[0].site, graph.terms()[1].site);
  EXPECT_NE(graph.terms()[0].site, graph.terms()[2].site);
}

TEST(Literals, CountersAndTransformedDataAreData) {
  const Graph graph =
      model_of(
          "transformed data { real c = 2; } parameters { real a; }"
          "model { int n = 2; n += 1; target += n * a; target += c * a; target += (2 + 3) * a; }")
          .trace_log_density();
  const auto has_literal = [&](int term) {
    const auto operands = graph.operands(graph.terms()[term].value.id());
    return operands[0].is_literal() || operands[1].is_literal();
  };
  EXPECT_FALSE(has_literal(0));
  EXPECT_FALSE(has_literal(1));
  EXPECT_TRUE(has_literal(2));
}

}  // namespace
}  // namespace warpfrog::testing
