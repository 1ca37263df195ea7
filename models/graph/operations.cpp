#include "models/graph/operations.hpp"

#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/math/elementary.hpp"
#include "models/graph/graph.hpp"
#include "models/graph/tape.hpp"

namespace warpfrog {
namespace {

using Numbers = const double*;
using Reals = const Real*;
using Evaluate = decltype(Primitive::evaluate);
using Partial = decltype(Primitive::partial);

constexpr Primitive expression(std::string_view code, Evaluate evaluate, Partial partial, int cost = 1) {
  return {.code = code,
          .form = Primitive::Form::expression,
          .cost = cost,
          .evaluate = evaluate,
          .partial = partial};
}

constexpr Primitive function(std::string_view name, int cost, Evaluate evaluate, Partial partial) {
  return {.code = name,
          .form = Primitive::Form::lane_function,
          .cost = cost,
          .evaluate = evaluate,
          .partial = partial};
}

constexpr Primitive predicate(std::string_view code, Evaluate evaluate, unsigned mask_operands = 0) {
  Primitive primitive = expression(code, evaluate, nullptr);
  primitive.gives_mask = true;
  primitive.mask_operands = mask_operands;
  return primitive;
}

constexpr Primitive discarding(Primitive primitive, unsigned mask_operands = 0) {
  primitive.discards = true;
  primitive.mask_operands = mask_operands;
  return primitive;
}

constexpr double truth(bool holds) { return holds ? 1 : 0; }

// The partial of fmax or fmin. A tie goes to the second operand.
Real chosen(int i, Reals x, Real result) { return i == 1 ? x[1] == result : x[1] != result; }

}  // namespace

namespace operations {

// clang-format off
constexpr Primitive input{}, block{}, block_result{}, column{}, array_total{};

constexpr Primitive negate = expression("-{0}",
    [](Numbers x) { return -x[0]; },
    [](int, Reals, Real) { return Real(-1); });
constexpr Primitive add = expression("{0} + {1}",
    [](Numbers x) { return x[0] + x[1]; },
    [](int, Reals, Real) { return Real(1); });
constexpr Primitive subtract = expression("{0} - {1}",
    [](Numbers x) { return x[0] - x[1]; },
    [](int i, Reals, Real) { return Real(i == 0 ? 1 : -1); });
constexpr Primitive multiply = expression("{0} * {1}",
    [](Numbers x) { return x[0] * x[1]; },
    [](int i, Reals x, Real) { return x[i ^ 1]; });
constexpr Primitive divide = expression("{0} / {1}",
    [](Numbers x) { return x[0] / x[1]; },
    [](int i, Reals x, Real result) { return i == 0 ? inv(x[1]) : -result * inv(x[1]); }, 8);
constexpr Primitive square = expression("{0} * {0}",
    [](Numbers x) { return x[0] * x[0]; },
    [](int, Reals x, Real) { return 2 * x[0]; });
constexpr Primitive detach = expression("{0}", [](Numbers x) { return x[0]; }, nullptr, 0);
constexpr Primitive shortcut = discarding(expression("{0}",
    [](Numbers x) { return x[0]; },
    [](int i, Reals, Real) { return Real(i == 0 ? 1 : 0); }, 0));
constexpr Primitive sum = expression("", nullptr, add.partial);
constexpr Primitive gather = sum;
constexpr Primitive dot = expression("", nullptr, multiply.partial);

constexpr Primitive less = predicate("{0} < {1}", [](Numbers x) { return truth(x[0] < x[1]); });
constexpr Primitive less_equal = predicate("{0} <= {1}", [](Numbers x) { return truth(x[0] <= x[1]); });
constexpr Primitive equal = predicate("{0} == {1}", [](Numbers x) { return truth(x[0] == x[1]); });
constexpr Primitive not_equal = predicate("{0} != {1}", [](Numbers x) { return truth(x[0] != x[1]); });
constexpr Primitive logical_and = predicate("{0} && {1}", [](Numbers x) { return truth(x[0] != 0 && x[1] != 0); }, 0b11);
constexpr Primitive logical_or = predicate("{0} || {1}", [](Numbers x) { return truth(x[0] != 0 || x[1] != 0); }, 0b11);
constexpr Primitive logical_not = predicate("!{0}", [](Numbers x) { return truth(x[0] == 0); }, 0b1);

constexpr Primitive select = discarding(function("select", 1,
    [](Numbers x) { return x[0] != 0 ? x[1] : x[2]; },
    [](int i, Reals x, Real) { return i == 0 ? Real(0) : i == 1 ? x[0] && 1 : !x[0]; }), 0b1);
constexpr Primitive times_or_zero = discarding(function("times_or_zero", 2,
    [](Numbers x) { return math::times_or_zero(x[0], x[1]); }, multiply.partial));
constexpr Primitive fmax = discarding(function("fmax", 2, [](Numbers x) { return math::fmax(x[0], x[1]); }, chosen));
constexpr Primitive fmin = discarding(function("fmin", 2, [](Numbers x) { return math::fmin(x[0], x[1]); }, chosen));

constexpr Primitive abs = function("abs", 1,
    [](Numbers x) { return math::abs(x[0]); },
    [](int, Reals x, Real) { return (x[0] > 0) - (x[0] < 0); });
constexpr Primitive floor = function("floor", 1, [](Numbers x) { return math::floor(x[0]); }, nullptr);
// The slope at 0 counts as 0, as in Stan: the square root of a spectral density often underflows.
constexpr Primitive sqrt = function("sqrt", 14,
    [](Numbers x) { return math::sqrt(x[0]); },
    [](int, Reals, Real result) { return warpfrog::select(result == 0, 0, 0.5 * inv(result)); });
constexpr Primitive exp = function("exp", 18,
    [](Numbers x) { return math::exp(x[0]); },
    [](int, Reals, Real result) { return result; });
constexpr Primitive expm1 = function("expm1", 20,
    [](Numbers x) { return math::expm1(x[0]); },
    [](int, Reals x, Real) { return warpfrog::exp(x[0]); });
constexpr Primitive log = function("log", 24,
    [](Numbers x) { return math::log(x[0]); },
    [](int, Reals x, Real) { return inv(x[0]); });
constexpr Primitive log1p = function("log1p", 26,
    [](Numbers x) { return math::log1p(x[0]); },
    [](int, Reals x, Real) { return inv(1 + x[0]); });
constexpr Primitive log1p_exp = function("log1p_exp", 40,
    [](Numbers x) { return math::log1p_exp(x[0]); },
    [](int, Reals x, Real) { return warpfrog::inv_logit(x[0]); });
// The derivative is not computed as p (1 - p), which loses the upper tail.
constexpr Primitive inv_logit = function("inv_logit", 28,
    [](Numbers x) { return math::inv_logit(x[0]); },
    [](int, Reals x, Real result) { return result * warpfrog::inv_logit(-x[0]); });
// clang-format on

bool is_linear(const Primitive& primitive, std::span<const Real> operands) {
  if (&primitive == &multiply) return operands[0].is_known() || operands[1].is_known();
  return &primitive == &add || &primitive == &subtract || &primitive == &negate || &primitive == &sum;
}

double evaluate(const Primitive& primitive, std::span<const double> x) {
  if (&primitive == &sum) return std::accumulate(x.begin(), x.end(), 0.0);
  if (&primitive != &dot) return primitive.evaluate(x.data());
  double total = 0;
  for (std::size_t i = 0; i < x.size(); i += 2) total += x[i] * x[i + 1];
  return total;
}

}  // namespace operations

namespace {

namespace op = operations;

// Past these, exp gives 0 and infinity.
constexpr double exp_underflow = -745.1332191019412;
constexpr double exp_overflow = 709.7827128933841;

Real known(double value, bool literal) { return literal ? Real(value) : Real::data(value); }

// Wraps `value`, the result of a primitive on known operands, and passes it to the tape if they are on it.
Real known(const Primitive& primitive, Real a, Real b, double value) {
  if (a.origin() >= 0 || b.origin() >= 0) return Tape::result(primitive, std::array{a, b}, value);
  return known(value, a.is_literal() && b.is_literal());
}

bool is_result_of(const Primitive& primitive, Real x) {
  return !x.is_known() && Graph::current()->node(x.id()).primitive == &primitive;
}

Real operand(Real x, int index = 0) { return Graph::current()->operands(x.id())[index]; }

bool is_mask(Real x) { return !x.is_known() && Graph::current()->node(x.id()).primitive->gives_mask; }

Real as_truth(Real x) { return is_mask(x) ? x : x != 0; }

// Collects the operands of a sum or a dot product, and adds up the known ones.
class Total {
 public:
  void add_known(Real x) { constant_ += x; }
  void add_operand(Real x) { operands_.push_back(x); }
  void reserve(std::size_t count) {
    if (operands_.empty()) operands_.reserve(count);
  }

  Real finish(const Primitive& primitive) {
    const bool pairs = &primitive == &op::dot;
    if (operands_.empty()) return constant_;
    if (operands_.size() == (pairs ? 2 : 1))
      return (pairs ? operands_[0] * operands_[1] : operands_[0]) + constant_;
    if (!constant_.is_literal(0)) {
      operands_.push_back(constant_);
      if (pairs) operands_.emplace_back(1);
    }
    return Graph::current()->add_node(primitive, operands_);
  }

 private:
  Real constant_ = 0;
  std::vector<Real> operands_;
};

}  // namespace

void Real::throw_unknown() {
  throw Untraceable("a size, a bound of a loop or a similar value depends on a parameter or a random number");
}

bool identical(Real a, Real b) {
  if (!a.is_known() || !b.is_known()) return a.id() == b.id();
  return std::bit_cast<std::uint64_t>(a.value()) == std::bit_cast<std::uint64_t>(b.value());
}

Real apply(const Primitive& primitive, std::span<const Real> operands) {
  bool literal = true, has_origin = false;
  for (const Real x : operands) {
    if (!x.is_known()) return Graph::current()->add_node(primitive, operands);
    literal = literal && x.is_literal();
    has_origin = has_origin || x.origin() >= 0;
  }
  std::array<double, max_arity> few;
  std::vector<double> many(operands.size() > few.size() ? operands.size() : 0);
  const std::span values(many.empty() ? few.data() : many.data(), operands.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = operands[i].value();
  const double value = op::evaluate(primitive, values);
  return has_origin ? Tape::result(primitive, operands, value) : known(value, literal);
}

Real operator-(Real x) { return is_result_of(op::negate, x) ? operand(x) : apply(op::negate, {x}); }

Real operator+(Real a, Real b) {
  if (a.is_known() && b.is_known()) return known(op::add, a, b, a.value() + b.value());
  if (a.is_literal(0)) return b;
  return b.is_literal(0) ? a : apply(op::add, {a, b});
}

Real operator-(Real a, Real b) {
  if (a.is_known() && b.is_known()) return known(op::subtract, a, b, a.value() - b.value());
  if (a.is_literal(0)) return -b;
  return b.is_literal(0) ? a : apply(op::subtract, {a, b});
}

Real operator*(Real a, Real b) {
  if (a.is_known() && b.is_known()) return known(op::multiply, a, b, a.value() * b.value());
  if (b.is_literal()) std::swap(a, b);
  if (a.is_literal(0)) return 0;
  if (a.is_literal(1)) return b;
  if (a.is_literal(-1)) return -b;
  return apply(op::multiply, {a, b});
}

Real operator/(Real a, Real b) {
  // Only a power of two has an exact inverse: 49 * (1 / 49.0) is not 1, which floor() or == would show.
  constexpr std::uint64_t fraction_bits = (std::uint64_t{1} << 52) - 1;
  const bool exact_inverse = b.is_literal() &&
                             (std::bit_cast<std::uint64_t>(b.value()) & fraction_bits) == 0 &&
                             b.value() != 0 && math::abs(b.value()) != math::infinity();
  return exact_inverse ? a * (1 / b.value()) : apply(op::divide, {a, b});
}

// A check that exp(x) is positive or finite is made on x, so that it does not keep an exponential alive.
Real operator<(Real a, Real b) {
  if (a.is_literal(0) && is_result_of(op::exp, b)) return exp_underflow < operand(b);
  if (b.is_literal(math::infinity()) && is_result_of(op::exp, a)) return operand(a) < exp_overflow;
  return apply(op::less, {a, b});
}

Real operator<=(Real a, Real b) { return apply(op::less_equal, {a, b}); }
Real operator>(Real a, Real b) { return b < a; }
Real operator>=(Real a, Real b) { return b <= a; }
Real operator==(Real a, Real b) { return apply(op::equal, {a, b}); }
Real operator!=(Real a, Real b) { return apply(op::not_equal, {a, b}); }

Real operator&&(Real a, Real b) {
  if (b.is_known()) std::swap(a, b);
  if (a.is_known() && !b.is_known()) return a.value() != 0 ? as_truth(b) : known(0, a.is_literal());
  return apply(op::logical_and, {a, b});
}

Real operator||(Real a, Real b) {
  if (b.is_known()) std::swap(a, b);
  if (a.is_known() && !b.is_known()) return a.value() != 0 ? known(1, a.is_literal()) : as_truth(b);
  return apply(op::logical_or, {a, b});
}

Real operator!(Real x) {
  return is_result_of(op::logical_not, x) ? as_truth(operand(x)) : apply(op::logical_not, {x});
}

Real select(Real condition, Real yes, Real no) {
  if (condition.is_known()) {
    const Real choice = condition.value() != 0 ? yes : no;
    return choice.is_literal() && !condition.is_literal() ? Real::data(choice.value()) : choice;
  }
  if (identical(yes, no)) return yes;
  return apply(op::select, {condition, yes, no});
}

Real times_or_zero(Real a, Real b) {
  if (a.is_literal()) return a.value() == 0 ? Real(0) : a * b;
  if (b.is_literal() && math::abs(b.value()) < math::infinity()) return a * b;
  return is_mask(a) ? select(a, b, 0) : apply(op::times_or_zero, {a, b});
}

Real detach(Real x) { return apply(op::detach, {x}); }
Real shortcut(Real plain, Real quick) { return apply(op::shortcut, {plain, quick}); }
Real abs(Real x) { return apply(op::abs, {x}); }
Real floor(Real x) { return apply(op::floor, {x}); }
Real fmax(Real a, Real b) { return apply(op::fmax, {a, b}); }
Real fmin(Real a, Real b) { return apply(op::fmin, {a, b}); }
Real square(Real x) { return apply(op::square, {x}); }
Real inv(Real x) { return apply(op::divide, {1, x}); }
Real sqrt(Real x) { return apply(op::sqrt, {x}); }
Real exp(Real x) { return apply(op::exp, {x}); }
Real expm1(Real x) { return apply(op::expm1, {x}); }
Real log(Real x) { return is_result_of(op::exp, x) ? operand(x) : apply(op::log, {x}); }
Real log1p(Real x) { return apply(op::log1p, {x}); }
Real log1p_exp(Real x) { return apply(op::log1p_exp, {x}); }
Real inv_logit(Real x) { return apply(op::inv_logit, {x}); }

Real sum(std::span<const Real> terms) {
  Total total;
  for (const Real term : terms) {
    if (term.is_known()) {
      total.add_known(term);
    } else {
      total.reserve(terms.size() + 1);
      total.add_operand(term);
    }
  }
  return total.finish(op::sum);
}

Real dot(std::span<const Real> a, std::span<const Real> b) {
  Total total;
  for (std::size_t i = 0; i < a.size(); ++i) {
    if (a[i].is_known() && b[i].is_known()) {
      total.add_known(a[i] * b[i]);
    } else if (!a[i].is_literal(0) && !b[i].is_literal(0)) {
      total.reserve(2 * a.size() + 2);
      total.add_operand(a[i]);
      total.add_operand(b[i]);
    }
  }
  return total.finish(op::dot);
}

}  // namespace warpfrog
