#include <algorithm>
#include <cmath>
#include <random>

#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

struct Case {
  const char* name;
  std::vector<Value> arguments;
  Value expected;
};

void check(const std::vector<Case>& cases) {
  for (const Case& item : cases) {
    EXPECT_TRUE(near(call(item.name, item.arguments), item.expected)) << item.name;
    EXPECT_TRUE(near(call_traced(item.name, item.arguments), item.expected)) << item.name;
  }
}

const Value wide = matrix({{1, 2, 3}, {4, 5, 6}});
const Value four = vector({3, 1, 4, 2});
const Value one = integer(1);
const Value two = integer(2);
const Value three = integer(3);

TEST(Containers, Reduce) {
  check({
      {"sum", {integers({1, 2})}, three},
      {"prod", {four}, real(24)},
      {"prod", {vector({})}, real(1)},
      {"max", {wide}, real(6)},
      {"min", {two, three}, two},
      {"min", {vector({})}, real(INFINITY)},
      {"mean", {integers({1, 2})}, real(1.5)},
      {"variance", {vector({1e9 + 1, 1e9 + 2, 1e9 + 3})}, real(1)},
      {"sd", {vector({5})}, real(0)},
      {"norm1", {vector({3, -4})}, real(7)},
      {"norm2", {vector({3, -4})}, real(5)},
      {"distance", {vector({1, 1}), row_vector({4, 5})}, real(5)},
      {"rows_dot_self", {wide}, vector({14, 77})},
      {"columns_dot_product", {wide, wide}, row_vector({17, 29, 45})},
      {"cumulative_sum", {integers({1, 2, 3})}, integers({1, 3, 6})},
      {"softmax", {vector({800, 800})}, vector({0.5, 0.5})},
      {"log_softmax", {vector({800, 0})}, vector({0, -800})},
      {"log_mix", {vector({0.5, 0.5}), array_of({vector({1, 1}), vector({2, 2})})}, real(3)},
  });
}

TEST(Containers, AreBuilt) {
  check({
      {"dims", {array_of({wide})}, integers({1, 2, 3})},
      {"dims", {vector({4, 5})}, integers({2, 1})},
      {"dims", {array_of({row_vector({4, 5})})}, integers({1, 1, 2})},
      {"size", {array_of({wide})}, one},
      {"size", {wide}, integer(6)},
      {"rep_matrix", {vector({1, 2}), two}, matrix({{1, 1}, {2, 2}})},
      {"rep_matrix", {row_vector({1, 2}), two}, matrix({{1, 2}, {1, 2}})},
      {"rep_array", {four, two}, array_of({four, four})},
      {"one_hot_int_array", {three, two}, integers({0, 1, 0})},
      {"linspaced_vector", {three, one, two}, vector({1, 1.5, 2})},
      {"linspaced_array", {one, one, two}, reals({2})},
      {"linspaced_int_array", {three, one, integer(6)}, integers({1, 3, 5})},
      {"linspaced_int_array", {integer(5), two, three}, integers({2, 2, 2, 3, 3})},
      {"uniform_simplex", {two}, vector({0.5, 0.5})},
  });
}

TEST(Containers, AreReshaped) {
  check({
      {"head", {four, two}, vector({3, 1})},
      {"tail", {four, integer(0)}, vector({})},
      {"tail", {array_of({vector({1, 2}), vector({3, 4})}), one}, array_of({vector({3, 4})})},
      {"segment", {four, two, two}, vector({1, 4})},
      {"block", {wide, two, two, one, two}, matrix({{5, 6}})},
      {"sub_row", {wide, two, two, two}, row_vector({5, 6})},
      {"sub_col", {wide, one, three, two}, vector({3, 6})},
      {"append_row", {one, vector({2})}, vector({1, 2})},
      {"append_row", {row_vector({1, 2, 3}), row_vector({4, 5, 6})}, wide},
      {"append_col", {vector({1, 4}), matrix({{2, 3}, {5, 6}})}, wide},
      {"append_array", {integers({1}), reals({2.5})}, reals({1, 2.5})},
      {"to_vector", {wide}, vector({1, 4, 2, 5, 3, 6})},
      {"to_array_1d", {array_of({integers({1, 2}), integers({3, 4})})}, integers({1, 2, 3, 4})},
      {"to_array_2d", {wide}, array_of({reals({1, 2, 3}), reals({4, 5, 6})})},
      {"to_matrix", {array_of({row_vector({1, 2, 3}), row_vector({4, 5, 6})})}, wide},
      {"to_matrix", {reals({1, 4, 2, 5, 3, 6}), two, three}, wide},
      {"to_matrix", {reals({1, 2, 3, 4, 5, 6}), two, three, integer(0)}, wide},
  });
}

TEST(Containers, AreOrdered) {
  check({
      {"sort_desc", {four}, vector({4, 3, 2, 1})},
      {"sort_indices_asc", {four}, integers({2, 4, 1, 3})},
      {"rank", {four, one}, two},
      {"quantile", {four, reals({0, 0.5, 0.9, 1})}, reals({1, 2.5, 3.7, 4})},
  });
}

TEST(Containers, UnknownNumbersSortLikeKnownOnesAtEverySize) {
  std::mt19937 random(1);
  for (int size = 0; size <= 35; ++size) {
    Numbers x(size);
    std::ranges::generate(x, [&] { return random() % 12; });
    for (const char* name : {"sort_asc", "sort_indices_asc", "sort_indices_desc"}) {
      EXPECT_TRUE(near(call_traced(name, {vector(x)}), call(name, {vector(x)}))) << name << size;
    }
  }
}

TEST(Containers, SparseMatricesAgreeWithDenseOnes) {
  const Value dense = matrix({{0, 2, 3}, {0, 0, 0}, {4, 0, 0}});
  const Value w = vector({2, 3, 4});
  const Value v = integers({2, 3, 1});
  const Value u = integers({1, 3, 3, 4});
  EXPECT_TRUE(near(call("csr_extract", {dense}), Value::tuple({w, v, u})));
  check({
      {"csr_to_dense_matrix", {three, three, w, v, u}, dense},
      {"csr_matrix_times_vector", {three, three, w, v, u, vector({1, 10, 100})}, vector({320, 0, 4})},
  });
  EXPECT_REFUSED(call("csr_to_dense_matrix", {three, two, w, v, u}), "index 3 is out of range");
  EXPECT_REFUSED(call("csr_to_dense_matrix", {three, three, w, v, integers({1, 3, 2, 4})}), "negative");
}

TEST(Containers, RefuseWrongSizes) {
  EXPECT_REFUSED(call("head", {four, integer(5)}), "out of range");
  EXPECT_REFUSED(call("tail", {four, integer(5)}), "out of range");
  EXPECT_REFUSED(call("segment", {four, integer(0), two}), "out of range");
  EXPECT_REFUSED(call("row", {wide, three}), "index 3 is out of range for size 2");
  EXPECT_REFUSED(call("to_matrix", {four, three, two}), "must match");
  EXPECT_REFUSED(call("append_col", {wide, four}), "must match");
  EXPECT_REFUSED(call("dot_product", {four, vector({1})}), "must match");
  EXPECT_REFUSED(call("mean", {vector({})}), "empty");
  EXPECT_REFUSED(call("max", {integers({})}), "empty");
  EXPECT_REFUSED(call("sort_asc", {vector({1, NAN})}), "must be a number");
}

const Value spd = matrix({{4, 2}, {2, 10}});
const Value factor = matrix({{2, 0}, {1, 3}});
const Value spd_inverse = matrix({{10.0 / 36, -2.0 / 36}, {-2.0 / 36, 4.0 / 36}});
// Its first pivot is zero.
const Value general = matrix({{0, 2, 1}, {1, 1, 0}, {3, 0, 1}});

TEST(Matrices, Multiply) {
  check({
      {"multiply", {wide, vector({1, 10, 100})}, vector({321, 654})},
      {"multiply", {row_vector({1, 10}), wide}, row_vector({41, 52, 63})},
      {"multiply", {vector({1, 2}), row_vector({3, 4})}, matrix({{3, 4}, {6, 8}})},
      {"multiply", {Value(Kind::matrix, {2, 0}, {}), vector({})}, vector({0, 0})},
      {"tcrossprod", {wide}, matrix({{14, 32}, {32, 77}})},
      {"multiply_lower_tri_self_transpose", {matrix({{2, 9}, {1, 3}})}, spd},
      {"diag_pre_multiply", {vector({1, 10}), factor}, matrix({{2, 0}, {10, 30}})},
      {"diag_post_multiply", {factor, vector({1, 10})}, matrix({{2, 0}, {1, 30}})},
      {"quad_form_diag", {spd, vector({1, 10})}, matrix({{4, 20}, {20, 1000}})},
      {"quad_form", {factor, vector({1, 10})}, real(312)},
      {"trace_quad_form", {factor, spd}, real(380)},
      {"trace_gen_quad_form", {factor, factor, matrix({{1, 0}, {0, 2}})}, real(40)},
      {"add_diag", {wide, vector({10, 20})}, matrix({{11, 2, 3}, {4, 25, 6}})},
      {"symmetrize_from_lower_tri", {factor}, matrix({{2, 1}, {1, 3}})},
      {"matrix_power", {factor, three}, matrix({{8, 0}, {19, 27}})},
  });
  EXPECT_REFUSED(call("multiply", {wide, wide}), "must match");
}

TEST(Matrices, Divide) {
  check({
      {"cholesky_decompose", {spd}, factor},
      {"inverse", {spd}, spd_inverse},
      {"inverse_spd", {spd}, spd_inverse},
      {"chol2inv", {factor}, spd_inverse},
      {"mdivide_left", {general, vector({7, 3, 6})}, vector({1, 2, 3})},
      {"divide", {row_vector({11, 4, 4}), general}, row_vector({1, 2, 3})},
      {"mdivide_left_tri_low", {spd, vector({4, 22})}, vector({1, 2})},
      {"mdivide_right_tri_low", {row_vector({8, 20}), spd}, row_vector({1, 2})},
      {"mdivide_right_spd", {row_vector({8, 22}), spd}, row_vector({1, 2})},
      {"determinant", {general}, real(-5)},
      {"log_determinant", {general}, real(std::log(5.0))},
      {"log_determinant_spd", {spd}, real(std::log(36.0))},
      {"generalized_inverse", {matrix({{3, 4}})}, matrix({{0.12}, {0.16}})},
  });
  EXPECT_TRUE(
      near(call("generalized_inverse", {matrix({{1, 1}, {1, 1}})}), matrix({{0.25, 0.25}, {0.25, 0.25}})));
}

TEST(Matrices, CholeskyRejectsWhatIsNotACovariance) {
  EXPECT_REFUSED(call("cholesky_decompose", {matrix({{1, 2}, {2, 1}})}), "positive definite");
  EXPECT_REFUSED(call_traced("cholesky_decompose", {matrix({{1, 2}, {2, 1}})}), "rejected");
  EXPECT_REFUSED(call("cholesky_decompose", {factor}), "symmetric");
  EXPECT_REFUSED(call("cholesky_decompose", {wide}), "square");
}

TEST(Matrices, DecompositionsMultiplyBack) {
  for (const auto caller :
       {+[](std::string_view name, const std::vector<Value>&x) { return call(name, x); }, call_traced}) {
    for (const Value& a : {wide, call("transpose", {wide}), general}) {
      for (const char* name : {"qr", "qr_thin"}) {
        const Value qr = caller(name, {a});
        const Value& q = qr.members()[0];
        EXPECT_TRUE(near(call("multiply", {q, qr.members()[1]}), a));
        EXPECT_TRUE(near(call("crossprod", {q}), call("identity_matrix", {integer(q.cols())})));
        EXPECT_GT(call("min", {call("diagonal", {qr.members()[1]})}).scalar().value(), 0);
      }
      const Value svd = caller("svd", {a});
      const Value scaled = call("diag_post_multiply", {svd.members()[0], svd.members()[1]});
      EXPECT_TRUE(near(call("multiply", {scaled, call("transpose", {svd.members()[2]})}), a));
      EXPECT_TRUE(near(svd.members()[1], call("sort_desc", {svd.members()[1]})));
    }
    const Value symmetric = matrix({{2, 1}, {1, 2}});
    const Value vectors = caller("eigenvectors_sym", {symmetric});
    EXPECT_TRUE(near(caller("eigenvalues_sym", {symmetric}), vector({1, 3})));
    EXPECT_TRUE(near(call("quad_form", {symmetric, vectors}), matrix({{1, 0}, {0, 3}})));
  }
}

TEST(Matrices, TheExponentialKeepsSmallElementsAccurate) {
  const double slow = std::exp(-1.0);
  const double fast = std::exp(-50.0);
  check({
      {"matrix_exp",
       {matrix({{0, 3}, {-3, 0}})},
       matrix({{std::cos(3.0), std::sin(3.0)}, {-std::sin(3.0), std::cos(3.0)}})},
      {"matrix_exp", {matrix({{-50, 0}, {49, -1}})}, matrix({{fast, 0}, {slow - fast, slow}})},
      {"scale_matrix_exp_multiply", {two, matrix({{0, 1}, {0, 0}}), factor}, matrix({{4, 6}, {1, 3}})},
  });
}

TEST(Matrices, CovarianceFunctionsMatchTheirFormulas) {
  const std::vector<Value> distance_five = {array_of({vector({0, 0}), vector({3, 4})}), two, real(10)};
  const auto covariance = [](double correlation) {
    return matrix({{4, 4 * correlation}, {4 * correlation, 4}});
  };
  const double r3 = std::sqrt(3.0) / 2;
  const double r5 = std::sqrt(5.0) / 2;
  check({
      {"gp_exp_quad_cov", distance_five, covariance(std::exp(-0.125))},
      {"gp_exponential_cov", distance_five, covariance(std::exp(-0.5))},
      {"gp_matern32_cov", distance_five, covariance((1 + r3) * std::exp(-r3))},
      {"gp_matern52_cov", distance_five, covariance((1 + r5 + r5 * r5 / 3) * std::exp(-r5))},
      {"gp_exp_quad_cov", {distance_five[0], two, reals({3, 4})}, covariance(std::exp(-1.0))},
      {"gp_periodic_cov", {reals({0, 1}), two, two, integer(4)}, covariance(std::exp(-0.25))},
      {"gp_dot_prod_cov", {reals({1, 2}), reals({3}), two}, matrix({{7}, {10}})},
  });
}

}  // namespace
}  // namespace warpfrog::test
