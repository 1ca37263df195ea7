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
    switch (pick(depth > 0 ? 12 : 7)) {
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

TEST(Branches, ShapesThatDependOnParametersAreRefused) {
  const std::string start = "parameters { real a; } model { int n = 1 + (a > 0);\n";
  expect_refusal(start + "vector[n] v; }", "2:8: this size depends on a parameter");
  expect_refusal(start + "for (i in 1:n) target += a; }", "the end of this loop depends on a parameter");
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
