#include "tests/library/support.hpp"

namespace warpfrog::test {
namespace {

const Type int_type{Kind::integer};
const Type real_type{Kind::real};
const Type vector_type{Kind::vector};
const Type matrix_type{Kind::matrix};

std::string result_of(std::string_view name, const std::vector<Type>& arguments,
                      const Library& library = Library::standard()) {
  const auto match = library.find(name, arguments);
  return match ? to_string(match->result) : "none";
}

TEST(Registry, PrefersTheFewestPromotions) {
  Library library;
  library.add("f", "real(real, real); vector(real, int); int(int, int)", nullptr);
  EXPECT_EQ(result_of("f", {int_type, int_type}, library), "int");
  EXPECT_EQ(result_of("f", {real_type, int_type}, library), "vector");
  EXPECT_EQ(result_of("f", {int_type, real_type}, library), "real");
  EXPECT_EQ(result_of("f", {int_type}, library), "none");
  EXPECT_EQ(library.signatures("f").at(1), "vector(real, int)");
}

TEST(Registry, MatchesVectorisedArguments) {
  Library library;
  library.add("f", "real(ints, reals, vectors)", nullptr);
  const Type vectors{Kind::row_vector, 1};
  EXPECT_EQ(result_of("f", {{Kind::integer, 1}, {Kind::integer, 1}, vectors}, library), "real");
  EXPECT_EQ(result_of("f", {int_type, vector_type, vector_type}, library), "real");
  EXPECT_EQ(result_of("f", {real_type, real_type, vectors}, library), "none");
  EXPECT_EQ(result_of("f", {int_type, vectors, vectors}, library), "none");
  EXPECT_EQ(result_of("f", {int_type, real_type, matrix_type}, library), "none");
}

TEST(Registry, BindsGenericTypes) {
  EXPECT_EQ(result_of("append_array", {{Kind::integer, 2}, {Kind::real, 2}}), "array[,] real");
  EXPECT_EQ(result_of("append_array", {{Kind::integer, 2}, {Kind::integer, 1}}), "none");
  EXPECT_EQ(result_of("rep_array", {{Kind::matrix, 1}, int_type, int_type}), "array[,,] matrix");
  EXPECT_EQ(result_of("head", {matrix_type, int_type}), "none");
  EXPECT_EQ(result_of("svd", {matrix_type}), "tuple(matrix, vector, matrix)");
}

TEST(Registry, TypesElementwiseFunctions) {
  EXPECT_EQ(result_of("exp", {{Kind::integer, 2}}), "array[,] real");
  EXPECT_EQ(result_of("abs", {{Kind::integer, 2}}), "array[,] int");
  EXPECT_EQ(result_of("fmax", {int_type, {Kind::vector, 1}}), "array[] vector");
  EXPECT_EQ(result_of("fmax", {vector_type, {Kind::row_vector}}), "none");
  EXPECT_EQ(result_of("ldexp", {matrix_type, {Kind::integer, 2}}), "matrix");
  EXPECT_EQ(result_of("ldexp", {real_type, real_type}), "none");
  EXPECT_EQ(result_of("multiply", {vector_type, vector_type}), "none");
}

TEST(Value, CopiesDoNotSeeWrites) {
  const Value original = Value::tuple({vector({1, 2})});
  Value copy = original;
  copy.mutable_members()[0].mutable_elements()[1] = 5;
  EXPECT_TRUE(near(original, Value::tuple({vector({1, 2})})));
  EXPECT_TRUE(near(copy, Value::tuple({vector({1, 5})})));
}

TEST(Value, AnArrayOfTuplesIsATupleOfArrays) {
  const Value array = Value::tuple({integers({1, 2}), array_of({vector({3, 4}), vector({5, 6})})}, {2});
  EXPECT_EQ(to_string(array.type()), "array[] tuple(int, vector)");
  const Type wider{Kind::tuple, 1, {real_type, vector_type}};
  EXPECT_TRUE(near(array.promoted(wider).entry(1), Value::tuple({real(2), vector({5, 6})})));
  EXPECT_TRUE(near(call("reverse", {array}).entry(0), array.entry(1)));
  EXPECT_TRUE(near(call("append_array", {array, array}).entry(2), array.entry(0)));
  EXPECT_TRUE(near(call("rep_array", {array.entry(1), integer(3)}).entry(2), array.entry(1)));
}

TEST(Value, RefusesSizesThatCannotBeHeld) {
  EXPECT_REFUSED(Value::filled(Kind::matrix, {100000, 100000}, 0), "the limit is");
  EXPECT_REFUSED(call("rep_vector", {real(0), integer(-1)}), "must not be negative");
}

}  // namespace
}  // namespace warpfrog::test
