#include "models/graph/limits.hpp"

#include <gtest/gtest.h>
#include <pthread.h>

#include <cstdlib>
#include <functional>
#include <string>

#include "tests/stan/programs.hpp"

namespace warpfrog::testing {
namespace {

class PastLimits : public ::testing::Test {
 protected:
  void SetUp() override { limits().blind_steps = 1e5; }
  void TearDown() override { limits() = {}; }
};

// `code` is line 2.
std::string in_data(const std::string& code, const std::string& functions = "") {
  return "functions { " + functions + " } transformed data {\n" + code + "\n}";
}

std::string in_model(const std::string& code) { return "parameters { real a; } model {\n" + code + "\n}"; }

std::string repeated(const std::string& text, int count) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

void expect_on_line_2(const std::string& program, const std::string& words) {
  const std::string message = refusal(program);
  EXPECT_NE(message.find(words), std::string::npos) << message;
  EXPECT_LT(message.find(":2:"), message.find('\n')) << message;
}

TEST_F(PastLimits, Sizes) {
  for (const char* code :
       {"vector[2000000000] x;", "array[65536, 65536] matrix[65536, 65536] x;",
        "array[2000000000, 0] real x;", "real x = sum(linspaced_vector(2000000000, 0, 1));",
        "real x = sum(one_hot_vector(2000000000, 1));",
        "real x = sum(rep_vector(1, 50000) * rep_row_vector(1, 50000));"})
    expect_on_line_2(in_data(code), "the limit is 536870912 elements");
  expect_on_line_2("parameters {\nvector[500000000] x; }", "too large");
  // It must not pass for a rejection of the points that take the branch.
  expect_on_line_2(in_model("if (a > 0) { vector[2000000000] x; }"), "the limit is");
}

TEST_F(PastLimits, Operations) {
  expect_on_line_2(in_model("for (i in 1:2000000000) target += a;"), "the limit is 134217728");
  limits().operations = 10'000;
  expect_on_line_2(in_model("real z = a; int i = 1; while (i > 0) { z = sin(z); i += 1; }"),
                   "10000 operations");
  expect_on_line_2(in_model("if (a > 0) for (i in 1:50000) target += a;"), "10000 operations");
}

TEST_F(PastLimits, LoopsAndCallsThatWillNotEnd) {
  expect_on_line_2(in_data("real z = 1; while (z > 0)\nfor (i in 1:1000) z += 1;"), "no end in sight");
  expect_on_line_2(in_data("vector[10000] v = ones_vector(10000); while (v[1] > 0) v += 1;"),
                   "no end in sight");
  expect_on_line_2(in_data("real z = 1; for (i in 1:2000000000) for (j in 1:2000000000) z += 1;"),
                   "would take");
  expect_on_line_2(in_data("vector[10000] v = ones_vector(10000); real z = 1; while (z > 0) z += sum(v);"),
                   "no end in sight");
  expect_refusal(in_data("real z = f(100);", "real f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }"),
                 "this recursion has taken");
}

TEST_F(PastLimits, LongLoopsWithAnEndInSightRunOn) {
  const std::string count =
      "int count() { int n = 0; int i = 1;"
      "while (i <= 500 + 500 && n >= 0) { for (j in 1:200) n += 1; i += 1; } return n; }";
  const Model model =
      model_of(in_data("int n = count();", count) + "parameters { array[n %/% 100000] real x; }");
  EXPECT_EQ(model.dimension(), 2);
}

TEST_F(PastLimits, ALoopMayAdvanceSeldom) {
  const Model model = model_of(
      in_data(
          "int n = 0; int tries = 0; while (n < 20) { for (j in 1:100) tries += 1; n = tries %/% 5000; }") +
      "parameters { vector[n] x; }");
  EXPECT_EQ(model.dimension(), 20);
}

TEST_F(PastLimits, MeasuringOrCuttingAContainerIsOneStep) {
  EXPECT_NO_THROW(
      model_of(in_data("vector[50000] v = ones_vector(50000); real z = 0; int done = 0;"
                       "while (!done) { z += sum(segment(v, 5, 2)) / rows(v); done = z > 0.01; }")));
}

TEST_F(PastLimits, OnlyAVeryLongRoundCondemnsALoop) {
  limits().loop_steps = 1e9;
  const auto uneven = [](const std::string& first) {
    return in_data("int n = 0; for (g in 1:1000) for (i in 1:(g == 1 ? " + first + " : 0)) n += 1;");
  };
  EXPECT_NO_THROW(model_of(uneven("100000")));
  expect_on_line_2(uneven("1000000"), "would take");
}

TEST_F(PastLimits, TheLimitsOnStepsCanBeLifted) {
  const std::string program =
      in_data("int n = 0; while (is_inf(1.0 / (n %/% 200000))) for (j in 1:1000) n += 1;");
  expect_on_line_2(program, "WARPFROG_TIME_LIMITS=0");
  setenv("WARPFROG_TIME_LIMITS", "0", 1);
  EXPECT_NO_THROW(model_of(program));
  unsetenv("WARPFROG_TIME_LIMITS");
}

void on_small_stack(std::function<void()> work) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  pthread_t thread{};
  const auto run = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &work), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

TEST_F(PastLimits, DepthOnAnyStack) {
  const auto refuse_all = [] {
    expect_on_line_2(in_data("real z = 1" + repeated("+1", 100'000) + ";"), "chains");
    expect_on_line_2(in_data("real z = " + repeated("sin(", 100'000) + "1;"), "nested");
    expect_on_line_2(in_data(repeated("if (1) ", 100'000) + ";"), "nested");
    expect_refusal(in_data("real z = f(1);", "real f(real x) { return f(x)" + repeated("+1", 50) + "; }"),
                   "calls deep");
  };
  refuse_all();
  on_small_stack(refuse_all);
}

TEST_F(PastLimits, ProgramText) { expect_on_line_2("\n" + std::string(17 << 20, ' '), "16 MiB"); }

}  // namespace
}  // namespace warpfrog::testing
