// The special functions under their Stan names, with Stan's checks of their arguments.
#include <numbers>

#include "models/graph/graph.hpp"
#include "models/library/checks.hpp"
#include "models/library/distributions/domain.hpp"
#include "models/library/distributions/families.hpp"
#include "models/library/distributions/special.hpp"
#include "models/library/elementwise.hpp"

namespace warpfrog {
namespace {

using domains::count;
using domains::non_negative;
using domains::positive;
using domains::probability;

Real checked(std::string_view name, const Domain& domain, Real x) {
  require_domain({name, domain}, x);
  return x;
}

Real only(const Domain& domain, Real x) { return checked("the argument", domain, x); }
Real first(const Domain& domain, Real x) { return checked("the first argument", domain, x); }
Real second(const Domain& domain, Real x) { return checked("the second argument", domain, x); }
Real third(const Domain& domain, Real x) { return checked("the third argument", domain, x); }

// Adds the overload that returns integers for integers. Call this first, so that the overload wins.
void add_integer_binary(Library& library, std::string name, BinaryFunction function) {
  const auto rule = [](std::span<const Type> arguments) -> std::optional<Type> {
    const auto result = binary_type(arguments, IntegerOperand::second);
    if (!result || arguments[0].kind != Kind::integer) return std::nullopt;
    return Type{Kind::integer, result->array_rank};
  };
  library.add(std::move(name), "int(int, int), element by element", rule, [function](Arguments x) -> Value {
    const Value result = map(x[0], x[1], function);
    for (const Real element : result.elements()) require_int_range("the result", element);
    if (result.is_scalar()) return {result.scalar(), Kind::integer};
    return {Kind::integer,
            {result.dims().begin(), result.dims().end()},
            {result.elements().begin(), result.elements().end()}};
  });
}

Real checked_lchoose(Real n, Real k) {
  constexpr Domain from_minus_one{"at least -1", -1, positive_infinity};
  require_value(!(k > n + 1), "the second argument", k, "at most one more than the first");
  return select(k == 0 || k == n, 0, lchoose(first(from_minus_one, n), second(from_minus_one, k)));
}

Real checked_lmgamma(Real dimension, Real x) {
  constexpr Domain dimensions{"between 0 and 1000000", 0, 1e6};
  // The dimension is capped because tracing goes on after a failed check in a branch that may not be taken.
  return lmgamma(fmin(first(dimensions, dimension), dimensions.upper), x);
}

void add_gamma_functions(Library& library) {
  add_unary(library, "lgamma", lgamma);
  add_unary(library, "tgamma", tgamma);
  add_unary(library, "digamma", digamma);
  add_unary(library, "trigamma", trigamma);
  add_binary(library, "lbeta",
             [](Real a, Real b) { return lbeta(first(non_negative, a), second(non_negative, b)); });
  add_binary(library, "beta",
             [](Real a, Real b) { return exp(lbeta(first(non_negative, a), second(non_negative, b))); });
  add_binary(library, "lchoose", checked_lchoose);
  add_binary(library, "binomial_coefficient_log", checked_lchoose);
  add_binary(library, "lmgamma", checked_lmgamma, IntegerOperand::first);
  add_integer_binary(library, "choose", [](Real n, Real k) {
    return select(k > n, 0, round(exp(lchoose(first(count, n), second(count, k)))));
  });
}

void add_factorials(Library& library) {
  const auto add_factorial = [&](const char* name, BinaryFunction function) {
    add_integer_binary(library, name, function);
    add_binary(library, name, function, IntegerOperand::second);
  };
  add_factorial("rising_factorial", [](Real x, Real n) { return rising_factorial(x, second(count, n)); });
  add_factorial("falling_factorial",
                [](Real x, Real n) { return rising_factorial(x - n + 1, second(count, n)); });
  add_binary(library, "log_rising_factorial", [](Real x, Real n) {
    return select(x + n > 0, log_rising(first(positive, x), n), lgamma(x + n) - lgamma(x));
  });
  add_binary(library, "log_falling_factorial", [](Real x, Real n) {
    const Real start = first(positive, x) - n + 1;
    return select(start > 0, log_rising(start, n), lgamma(x + 1) - lgamma(start));
  });
}

void add_incomplete_functions(Library& library) {
  add_binary(library, "gamma_p", [](Real a, Real x) {
    return exp(log_gamma_tail(Tail::lower, first(positive, a), second(non_negative, x)));
  });
  add_binary(library, "gamma_q", [](Real a, Real x) {
    return exp(log_gamma_tail(Tail::upper, first(positive, a), second(non_negative, x)));
  });
  library.add("inc_beta", "real(real, real, real)", [](Arguments x) {
    return exp(log_beta_tail(Tail::lower, first(positive, x[0].scalar()), second(positive, x[1].scalar()),
                             logit(third(probability, x[2].scalar()))));
  });
  library.add("inv_inc_beta", "real(real, real, real)", [](Arguments x) {
    return inv_logit(beta_logit_quantile(first(positive, x[0].scalar()), second(positive, x[1].scalar()),
                                         third(probability, x[2].scalar())));
  });
}

void add_normal_functions(Library& library) {
  add_unary(library, "erf", erf);
  add_unary(library, "erfc", erfc);
  add_unary(library, "inv_erfc", [](Real x) {
    return -normal_quantile(0.5 * only({"between 0 and 2", 0, 2}, x)) / std::numbers::sqrt2;
  });
  add_unary(library, "Phi", [](Real z) { return normal_cdf(only(domains::number, z)); });
  // Bowling, Khasawneh, Kaewkuekool and Cho (2009).
  add_unary(library, "Phi_approx", [](Real z) { return inv_logit(z * (1.5976 + 0.07056 * square(z))); });
  for (const char* name : {"inv_Phi", "std_normal_qf"}) {
    add_unary(library, name, [](Real p) { return normal_quantile(only(probability, p)); });
  }
  add_unary(library, "std_normal_log_qf", [](Real log_p) {
    return normal_log_quantile(only({"at most 0", negative_infinity, 0}, log_p));
  });
  add_binary(library, "owens_t", owens_t);
}

void add_bessel_functions(Library& library) {
  constexpr auto whole_order = IntegerOperand::first;
  add_binary(library, "bessel_first_kind", bessel_j, whole_order);
  add_binary(library, "modified_bessel_first_kind", bessel_i, whole_order);
  add_binary(
      library, "bessel_second_kind", [](Real v, Real x) { return bessel_y(v, second(non_negative, x)); },
      whole_order);
  add_binary(
      library, "modified_bessel_second_kind",
      [](Real v, Real x) { return bessel_k(v, second(non_negative, x)); }, whole_order);
  add_binary(library, "log_modified_bessel_first_kind", [](Real v, Real x) {
    return x + log_scaled_bessel_i(first({"greater than -1", -domains::below_one, domains::largest}, v),
                                   second(non_negative, x));
  });
}

void add_lambert_functions(Library& library) {
  constexpr double branch_point = -1 / std::numbers::e;
  add_unary(library, "lambert_w0", [](Real x) {
    return lambert_w(only({"at least -1/e", branch_point, positive_infinity}, x), 0);
  });
  add_unary(library, "lambert_wm1", [](Real x) {
    return lambert_w(only({"between -1/e and 0", branch_point, 0}, x), -1);
  });
}

Real converged(Real series) {
  require(is_finite(series), [] { return "the series diverges, or needs more than 1000000 terms"; });
  return series;
}

// Pfaff's transformation (DLMF 15.8.1) brings a negative z into (0, 1), and Gauss's sum gives z = 1.
Real gauss_hypergeometric(Real a, Real b, Real c, Real z) {
  const Real negative = z < 0;
  const Real summable = z == 1 && c > a + b && c > fmax(fmax(a, b), 0);
  const Real argument = select(negative, z / (z - 1), select(summable, 0, z));
  const Real series = converged(hypergeometric({{a, select(negative, c - b, b)}}, {{c}}, argument));
  const Real log_gauss_sum = log_rising(c - a, a) - log_rising(c - a - b, a);
  return series * exp(select(negative, -a * log1m(z), select(summable, log_gauss_sum, 0)));
}

Value general_hypergeometric(Arguments x) {
  const std::span<const Real> upper = x[0].elements();
  const std::span<const Real> lower = x[1].elements();
  require_domain({"the first argument", domains::finite}, x[0], Strictness::full);
  require_domain({"the second argument", domains::finite}, x[1], Strictness::full);
  if (upper.size() == 2 && lower.size() == 1)
    return gauss_hypergeometric(upper[0], upper[1], lower[0], x[2].scalar());
  return converged(hypergeometric(upper, lower, x[2].scalar()));
}

void add_hypergeometric_functions(Library& library) {
  library.add("hypergeometric_1F0", "real(real, real)", [](Arguments x) {
    constexpr Domain disc{"strictly between -1 and 1", -domains::below_one, domains::below_one};
    return exp(-x[0].scalar() * log1m(second(disc, x[1].scalar())));
  });
  library.add("hypergeometric_2F1", "real(real, real, real, real)", [](Arguments x) {
    return gauss_hypergeometric(x[0].scalar(), x[1].scalar(), x[2].scalar(), x[3].scalar());
  });
  library.add("hypergeometric_3F2", "real(reals, reals, real)", [](Arguments x) {
    if (x[0].size() != 3 || x[1].size() != 2)
      throw UserError("the first two arguments must have sizes 3 and 2");
    return general_hypergeometric(x);
  });
  library.add("hypergeometric_pFq", "real(reals, reals, real)", general_hypergeometric);
}

}  // namespace

void add_special_functions(Library& library) {
  add_gamma_functions(library);
  add_factorials(library);
  add_incomplete_functions(library);
  add_normal_functions(library);
  add_bessel_functions(library);
  add_lambert_functions(library);
  add_hypergeometric_functions(library);
}

}  // namespace warpfrog
