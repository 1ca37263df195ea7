#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "models/graph/limits.hpp"
#include "models/stan/syntax/parser.hpp"

namespace warpfrog::stan {
namespace {

constexpr int max_height = 1000;
// Twice the stack bytes that the checker or the interpreter needs, as recursion may have used half.
constexpr std::size_t stack_per_operation = 1536;

struct BinaryOperator {
  std::string_view symbol;
  int precedence;
  std::string_view function;
  Op op = Op::call;
};

constexpr int additive = 5;

// All of these associate to the left. Prefix operators bind tighter, and powers tighter still.
constexpr BinaryOperator binary_operators[] = {
    {"||", 1, "", Op::logical_or}, {"&&", 2, "", Op::logical_and}, {"==", 3, "logical_eq"},
    {"!=", 3, "logical_neq"},      {"<", 4, "logical_lt"},         {"<=", 4, "logical_lte"},
    {">", 4, "logical_gt"},        {">=", 4, "logical_gte"},       {"+", additive, "add"},
    {"-", additive, "subtract"},   {"*", 6, "multiply"},           {"/", 6, "divide"},
    {"%", 6, "modulus"},           {".*", 6, "elt_multiply"},      {"./", 6, "elt_divide"},
    {"\\", 7, "mdivide_left"},     {"%/%", 7, "int_divide"},
};

template <class... Operands>
Expression operation(const Token& token, std::string_view function, Operands... operands) {
  Expression result = make_expression(Op::call, token.place, std::move(operands)...);
  result.name = function;
  result.symbol = token.text;
  return result;
}

// The lexer reads the `.2` of `pair.2` as a number.
bool is_member(const Token& token) {
  return token.form == Token::Form::real && token.text[0] == '.' &&
         token.text.find_first_not_of("0123456789", 1) == token.text.npos;
}

}  // namespace

Expression Parser::limited(Expression expression) const {
  if (expression.height > max_height) {
    source_.fail(expression.place, fmt::format("this expression chains more than {} operations", max_height));
  }
  if (expression.height > 32 && expression.height * stack_per_operation > stack_left())
    source_.fail(expression.place, "this expression chains too many operations for the stack of this thread");
  return expression;
}

Expression Parser::written_from(Place first, Expression expression) const {
  expression.text = std::string_view(source_.text()).substr(first, tokens_[at_ - 1].end() - first);
  return expression;
}

Expression Parser::expression() {
  const Place first = peek().place;
  return written_from(first, conditional());
}

Expression Parser::conditional() {
  Expression condition = binary(1);
  if (!sees("?")) return condition;
  const Nested nested(*this);
  const Place place = next().place;
  Expression yes = expression();
  expect(":");
  return limited(make_expression(Op::conditional, place, std::move(condition), std::move(yes), expression()));
}

// Parses a bound without comparisons, because the `>` that follows closes the bounds.
Expression Parser::bound() {
  const Place first = peek().place;
  return written_from(first, binary(additive));
}

Expression Parser::binary(int min_precedence) {
  Expression left = unary();
  while (true) {
    const auto* found = std::ranges::find(binary_operators, peek().text, &BinaryOperator::symbol);
    if (found == std::end(binary_operators) || found->precedence < min_precedence) return left;
    const Token& token = next();
    left = limited(operation(token, found->function, std::move(left), binary(found->precedence + 1)));
    left.op = found->op;
  }
}

Expression Parser::unary() {
  const Nested nested(*this);
  if (sees("-") || sees("+") || sees("!")) {
    const std::string_view function = sees("-") ? "minus" : sees("+") ? "plus" : "logical_negation";
    const Token& token = next();
    return limited(operation(token, function, unary()));
  }
  Expression base = postfix();
  if (!sees("^") && !sees(".^")) return base;
  const Token& token = next();
  return limited(operation(token, token.text == "^" ? "pow" : "elt_pow", std::move(base), unary()));
}

Expression Parser::postfix() {
  Expression result = primary();
  for (;; result = limited(std::move(result))) {
    const Token& token = peek();
    if (accept("'")) {
      result = operation(token, "transpose", std::move(result));
    } else if (accept("[")) {
      std::vector<Expression> operands;
      operands.push_back(std::move(result));
      do {
        operands.push_back(index());
      } while (accept(","));
      if (!accept("]")) fail_expected("',' or ']'");
      result = make_expression(Op::index, token.place, std::move(operands));
    } else if (is_member(token)) {
      next();
      result = make_expression(Op::member, token.place, std::move(result));
      std::from_chars(token.text.data() + 1, token.text.data() + token.text.size(), result.slot);
      --result.slot;
    } else {
      return result;
    }
  }
}

Expression Parser::index() {
  const Place place = peek().place;
  const auto at_end = [&] { return sees(",") || sees("]"); };
  Expression first = at_end() || sees(":") ? Expression{} : expression();
  if (!accept(":") && first) return first;
  return make_expression(Op::range, place, std::move(first), at_end() ? Expression{} : expression());
}

Expression Parser::primary() {
  const Token& token = peek();
  if (token.form == Token::Form::integer || token.form == Token::Form::real) return number();
  if (token.form == Token::Form::word) {
    if (sees("(", 1)) return call();
    Expression variable = make_expression(Op::variable, token.place);
    variable.name = next().text;
    return variable;
  }
  if (accept("{")) return make_expression(Op::array, token.place, list_until("}"));
  if (accept("[")) return make_expression(Op::row_vector, token.place, list_until("]"));
  if (!accept("(")) fail_expected("an expression");
  Expression first = expression();
  if (!accept(",")) {
    expect(")");
    return first;
  }
  std::vector<Expression> members = list_until(")");
  members.insert(members.begin(), std::move(first));
  return make_expression(Op::tuple, token.place, std::move(members));
}

Expression Parser::number() {
  const Token& token = next();
  Expression result = make_expression(Op::number, token.place);
  std::string digits(token.text);
  std::erase(digits, '_');
  if (std::from_chars(digits.data(), digits.data() + digits.size(), result.number).ec != std::errc{}) {
    source_.fail(token.place, "this number is beyond the range of a real");
  }
  if (token.form == Token::Form::real) return result;
  if (result.number > std::numeric_limits<int>::max()) {
    source_.fail(token.place, "this integer does not fit in 32 bits; a decimal point would make it a real");
  }
  result.type.kind = Kind::integer;
  return result;
}

Expression Parser::call() {
  const Token& name = next();
  expect("(");
  std::vector<Expression> arguments;
  while (!accept(")")) {
    const bool separated = arguments.empty() || accept(",") || (arguments.size() == 1 && accept("|"));
    if (!separated) fail_expected("',' or ')'");
    if (!sees(")") || tokens_[at_ - 1].text != "|") arguments.push_back(expression());
  }
  Expression result = make_expression(Op::call, name.place, std::move(arguments));
  result.name = name.text;
  return result;
}

std::vector<Expression> Parser::list_until(std::string_view close) {
  std::vector<Expression> items;
  while (!accept(close)) {
    if (!items.empty() && !accept(",")) fail_expected(fmt::format("',' or '{}'", close));
    items.push_back(expression());
  }
  return items;
}

}  // namespace warpfrog::stan
