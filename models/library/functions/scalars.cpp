#include <numbers>

#include "models/library/checks.hpp"
#include "models/library/elementwise.hpp"
#include "models/library/functions/functions.hpp"
#include "models/library/scalar_math.hpp"

namespace warpfrog {
namespace {

void add_constants(Library& library) {
  const std::pair<const char*, double> constants[] = {
      {"pi", std::numbers::pi},
      {"e", std::numbers::e},
      {"sqrt2", std::numbers::sqrt2},
      {"log2", std::numbers::ln2},
      {"log10", std::numbers::ln10},
      {"not_a_number", not_a_number},
      {"positive_infinity", positive_infinity},
      {"negative_infinity", negative_infinity},
      {"machine_precision", std::numeric_limits<double>::epsilon()},
  };
  for (const auto& constant : constants) {
    library.add(constant.first, "real()", [value = constant.second](Arguments) { return Value(value); });
  }
}

// Stan rejects these few functions' arguments outside their domain, but lets a NaN pass.
Real unless(Real is_outside, Real x, std::string_view expectation) {
  require_value(!is_outside, "the argument", x, expectation);
  return x;
}

void add_unary_functions(Library& library) {
  const std::pair<const char*, UnaryFunction> functions[] = {
      {"fabs", abs},
      {"floor", floor},
      {"ceil", ceil},
      {"round", round},
      {"trunc", trunc},
      {"sqrt", sqrt},
      {"cbrt", cbrt},
      {"square", square},
      {"inv", inv},
      {"inv_sqrt", [](Real x) { return inv(sqrt(x)); }},
      {"inv_square", [](Real x) { return inv(square(x)); }},
      {"exp", exp},
      {"exp2", [](Real x) { return exact_pow(2, x); }},
      {"expm1", expm1},
      {"log", log},
      {"log2", log2},
      {"log10", log10},
      {"log1p", [](Real x) { return log1p(unless(x < -1, x, "at least -1")); }},
      {"log1m", [](Real x) { return log1m(unless(x > 1, x, "at most 1")); }},
      {"log1p_exp", log1p_exp},
      {"log1m_exp", log1m_exp},
      {"logit", logit},
      {"inv_logit", inv_logit},
      {"log_inv_logit", log_inv_logit},
      {"log1m_inv_logit", log1m_inv_logit},
      {"inv_cloglog", [](Real x) { return -expm1(-exp(x)); }},
      {"sin", sin},
      {"cos", cos},
      {"tan", tan},
      {"asin", asin},
      {"acos", acos},
      {"atan", atan},
      {"sinh", sinh},
      {"cosh", cosh},
      {"tanh", tanh},
      {"asinh", asinh},
      {"acosh", [](Real x) { return acosh(unless(x < 1, x, "at least 1")); }},
      {"atanh", [](Real x) { return atanh(unless(abs(x) > 1, x, "between -1 and 1")); }},
  };
  for (const auto& [name, function] : functions) add_unary(library, name, function);
}

void add_binary_functions(Library& library) {
  const std::pair<const char*, BinaryFunction> functions[] = {
      {"fmax", fmax},
      {"fmin", fmin},
      {"fmod", fmod},
      {"fdim", [](Real a, Real b) { return select(a <= b, 0, a - b); }},
      {"hypot", hypot},
      {"atan2", atan2},
      {"lmultiply", multiply_log},
      {"multiply_log", multiply_log},
      {"log_sum_exp", log_sum_exp},
      {"log_diff_exp", log_diff_exp},
      {"log_inv_logit_diff", log_inv_logit_diff},
  };
  for (const auto& [name, function] : functions) add_binary(library, name, function);
  add_binary(
      library, "ldexp", [](Real x, Real n) { return x * exact_pow(2, n); }, IntegerOperand::second);
  add_binary(
      library, "binary_log_loss", [](Real y, Real p) { return -select(y != 0, log(p), log1m(p)); },
      IntegerOperand::first);
}

void add_tests(Library& library) {
  library.add("is_nan", "int(real)", [](Arguments x) { return Value(is_nan(x[0].scalar()), Kind::integer); });
  library.add("is_inf", "int(real)", [](Arguments x) { return Value(is_inf(x[0].scalar()), Kind::integer); });
  library.add("int_step", "int(real)", [](Arguments x) { return Value(x[0].scalar() > 0, Kind::integer); });
  library.add("step", "real(real)", [](Arguments x) { return Value(!(x[0].scalar() < 0)); });
}

Value fused_multiply_add(Arguments x) { return map(map(x[0], x[1], operator*), x[2], operator+); }

std::optional<Type> fused_multiply_add_type(std::span<const Type> arguments) {
  if (arguments.size() != 3) return std::nullopt;
  const auto product = binary_type(arguments.first(2), IntegerOperand::neither);
  if (!product) return std::nullopt;
  return binary_type({{*product, arguments[2]}}, IntegerOperand::neither);
}

}  // namespace

void add_scalar_functions(Library& library) {
  add_constants(library);
  add_unary_functions(library);
  add_binary_functions(library);
  add_tests(library);
  library.add("fma", "real(real, real, real), element by element", fused_multiply_add_type,
              fused_multiply_add);
}

}  // namespace warpfrog
