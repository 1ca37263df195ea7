#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "models/graph/evaluate.hpp"
#include "models/library/library.hpp"

namespace warpfrog::test {

using Numbers = std::vector<double>;

Value real(double x);
Value integer(int x);
Value vector(const Numbers& x);
Value row_vector(const Numbers& x);
Value reals(const Numbers& x);
Value integers(const Numbers& x);
Value matrix(const std::vector<Numbers>& rows);
Value array_of(const std::vector<Value>& entries);

// Through the registry. The result must have the type that the registry promised.
Value call(std::string_view name, const std::vector<Value>& arguments,
           std::vector<Real>* log_jacobian = nullptr);

// The same, but the real arguments are not known while the function runs.
Value call_traced(std::string_view name, const std::vector<Value>& arguments);

// Traces `function` and evaluates it at `point`.
Evaluation differentiate(const std::function<Real(std::span<const Real>)>& function, const Numbers& point);

std::vector<Real> inputs_of(const Graph& graph);
std::vector<Real> as_data(const Numbers& x);
// Of all the members, for a tuple.
std::vector<Real> flatten(const Value& value);

// The type, the sizes and the elements agree.
::testing::AssertionResult near(const Value& actual, const Value& expected, double tolerance = 1e-13);

// The message of the UserError that `action` throws, or nothing.
std::string error_of(const std::function<void()>& action);

}  // namespace warpfrog::test

#define EXPECT_REFUSED(action, text) \
  EXPECT_PRED_FORMAT2(::testing::IsSubstring, text, ::warpfrog::test::error_of([&] { action; }))
