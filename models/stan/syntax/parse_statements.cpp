#include "models/stan/syntax/parser.hpp"

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

// Each assignment operator, with the library function that it applies.
constexpr std::pair<std::string_view, std::string_view> assignments[] = {
    {"=", ""},        {"+=", "add"},           {"-=", "subtract"},   {"*=", "multiply"},
    {"/=", "divide"}, {".*=", "elt_multiply"}, {"./=", "elt_divide"}};

}  // namespace

std::vector<Statement> Parser::braced_statements() {
  const Place open = peek().place;
  expect("{");
  std::vector<Statement> statements;
  while (!accept("}")) {
    if (peek().form == Token::Form::end) source_.fail(open, "this '{' is never closed");
    if (sees_type()) {
      declarations(statements);
    } else {
      statements.push_back(statement());
    }
  }
  return statements;
}

Statement Parser::begin(Form form) {
  Statement statement;
  statement.form = form;
  statement.place = peek().place;
  return statement;
}

// A statement such as `{0, 1} ~ bernoulli(p);` starts as a block does, but its braces hold no semicolon.
bool Parser::sees_array() const {
  int open = 0;
  for (std::size_t ahead = 0; !sees(";", ahead) && peek(ahead).form != Token::Form::end; ++ahead) {
    open += sees("{", ahead) - sees("}", ahead);
    if (open == 0) return sees("~", ahead + 1);
  }
  return false;
}

Statement Parser::statement() {
  const Nested nested(*this);
  if (sees("if")) return conditional_statement(Form::branch);
  if (sees("while")) return conditional_statement(Form::while_loop);
  if (sees("for")) return for_loop();
  Statement block = begin(Form::block);
  if (sees("profile") && sees("(", 1) && peek(2).form == Token::Form::string) {
    at_ += 3;
    expect(")");
    block.body = braced_statements();
  } else if (sees("{") && !sees_array()) {
    block.body = braced_statements();
  } else if (sees_type()) {
    declarations(block.body);
  } else if (!accept(";")) {
    block = simple_statement();
    expect(";");
  }
  return block;
}

Statement Parser::conditional_statement(Form form) {
  Statement result = begin(form);
  next();
  expect("(");
  result.expressions.push_back(expression());
  expect(")");
  result.body.push_back(statement());
  if (form == Form::branch && accept("else")) result.body.push_back(statement());
  return result;
}

Statement Parser::for_loop() {
  next();
  expect("(");
  Statement loop = begin(Form::for_each);
  loop.name = new_name();
  expect("in");
  loop.expressions.push_back(expression());
  if (accept(":")) {
    loop.form = Form::for_range;
    loop.expressions.push_back(expression());
  }
  expect(")");
  loop.body.push_back(statement());
  return loop;
}

Statement Parser::simple_statement() {
  if (sees("print")) return message(Form::print);
  if (sees("reject")) return message(Form::reject);
  if (sees("fatal_error")) return message(Form::fatal_error);
  Statement result = begin(Form::increment);
  if (accept("break")) {
    result.form = Form::break_loop;
  } else if (accept("continue")) {
    result.form = Form::continue_loop;
  } else if (accept("return")) {
    result.form = Form::return_value;
    if (!sees(";")) result.expressions.push_back(expression());
  } else if (sees("target") && !sees("(", 1)) {
    next();
    expect("+=");
    result.expressions.push_back(expression());
  } else if (accept("increment_log_prob")) {
    expect("(");
    result.expressions.push_back(expression());
    expect(")");
  } else {
    return expression_statement();
  }
  return result;
}

Statement Parser::message(Form form) {
  Statement result = begin(form);
  next();
  expect("(");
  do {
    if (peek().form == Token::Form::string) {
      Expression text = make_expression(Op::string, peek().place);
      text.name = peek().text.substr(1, peek().text.size() - 2);
      result.expressions.push_back(std::move(text));
      next();
    } else {
      result.expressions.push_back(expression());
    }
  } while (accept(","));
  expect(")");
  return result;
}

bool Parser::accept_assignment(Statement& statement) {
  statement.place = peek().place;
  if (sees("<") && sees("-", 1) && peek().end() == peek(1).place) {
    at_ += 2;
    return true;
  }
  for (const auto& [symbol, function] : assignments) {
    if (!accept(symbol)) continue;
    statement.name = function;
    return true;
  }
  return false;
}

Statement Parser::expression_statement() {
  if (sees("else")) source_.fail(peek().place, "this 'else' has no 'if'");
  const std::size_t start = at_;
  Statement result = begin(Form::assign);
  result.expressions.push_back(unary());
  if (accept_assignment(result)) {
    result.expressions.push_back(expression());
    return result;
  }
  at_ = start;
  const bool declares = peek(1).form == Token::Form::word || (sees("<", 1) && sees("=", 3));
  if (peek().form == Token::Form::word && declares) refuse_unknown_type();
  result = begin(Form::call);
  result.expressions.push_back(expression());
  if (accept("~")) {
    distribution(result);
  } else if (result.expressions[0].op != Op::call || !result.expressions[0].symbol.empty()) {
    if (peek().form == Token::Form::word && result.expressions[0].op == Op::index) {
      at_ = start;
      refuse_unknown_type();
    }
    fail_expected("'=' or '~'");
  }
  return result;
}

void Parser::distribution(Statement& statement) {
  statement.form = Form::tilde;
  if (peek().form != Token::Form::word) fail_expected("the name of a distribution");
  Expression density = call();
  density.operands.insert(density.operands.begin(), std::move(statement.expressions[0]));
  statement.expressions[0] = std::move(density);
  if (!sees("T") || !sees("[", 1)) return;
  at_ += 2;
  statement.truncation = std::make_shared<Truncation>();
  if (!sees(",")) statement.truncation->lower = expression();
  expect(",");
  if (!sees("]")) statement.truncation->upper = expression();
  expect("]");
}

}  // namespace warpfrog::stan
