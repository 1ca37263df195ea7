#include "models/stan/syntax/parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "models/graph/limits.hpp"

namespace warpfrog::stan {
namespace {

constexpr int max_nesting = 256;
// Beyond the depth `shallow`, the parser refuses to go on with less than `stack_reserve` bytes of stack.
constexpr int shallow = 8;
constexpr std::size_t stack_reserve = 64 << 10;

// Words that Stan reserved only lately, such as `offset`, remain names, as older programs use them.
constexpr std::string_view reserved_words[] = {"for",    "in",          "while", "if",     "else",
                                               "break",  "continue",    "void",  "return", "print",
                                               "reject", "fatal_error", "target"};

}  // namespace

Parser::Nested::Nested(Parser& parser) : depth_(parser.depth_) {
  if (++depth_ > max_nesting) {
    parser.source_.fail(parser.peek().place, fmt::format("this is nested more than {} deep", max_nesting));
  }
  if (depth_ > shallow && stack_left() < stack_reserve)
    parser.source_.fail(parser.peek().place, "this is nested too deeply for the stack of this thread");
}

const Token& Parser::next() {
  const Token& token = peek();
  ++at_;
  return token;
}

bool Parser::accept(std::string_view text) {
  if (!sees(text)) return false;
  ++at_;
  return true;
}

void Parser::expect(std::string_view text) {
  if (accept(text)) return;
  // A missing semicolon belongs to the line before the token that reveals it.
  if (text == ";") source_.fail(tokens_[at_ - 1].end(), "expected ';'");
  fail_expected(fmt::format("'{}'", text));
}

void Parser::fail_expected(std::string_view what) const {
  const std::string found =
      peek().form == Token::Form::end ? "the end of the program" : fmt::format("'{:.40}'", peek().text);
  source_.fail(peek().place, fmt::format("expected {}, but found {}", what, found));
}

std::string Parser::new_name() {
  if (peek().form != Token::Form::word) fail_expected("a name");
  const Token& name = next();
  if (is_type_name(name.text) || std::ranges::count(reserved_words, name.text) > 0) {
    source_.fail(name.place, fmt::format("'{}' is a reserved word, and cannot be a name", name.text));
  }
  if (name.text.ends_with("__")) source_.fail(name.place, "a name cannot end in two underscores");
  return std::string(name.text);
}

bool Parser::accept_block(std::string_view name) {
  const std::size_t space = name.find(' ');
  if (space == name.npos) return accept(name);
  if (!sees(name.substr(0, space)) || !sees(name.substr(space + 1), 1)) return false;
  at_ += 2;
  return true;
}

Tree Parser::program() {
  Tree tree;
  if (peek().form == Token::Form::end) source_.fail(0, "the program is empty");
  if (accept("functions")) {
    expect("{");
    while (!accept("}")) tree.functions.push_back(function());
  }
  for (std::size_t block = 1; block < block_names.size(); ++block) {
    if (accept_block(block_names[block])) tree.blocks[block] = braced_statements();
  }
  if (peek().form == Token::Form::end) return tree;

  const Token& stray = peek();
  std::string words(stray.text.substr(0, 40));
  if (peek(1).form == Token::Form::word) words += fmt::format(" {}", peek(1).text);
  const bool is_block = std::ranges::count(block_names, words) > 0;
  source_.fail(
      stray.place,
      fmt::format("'{}' {}{}\n  The blocks are, in order: functions, data, transformed data, parameters, "
                  "transformed parameters, model, generated quantities.",
                  words, is_block ? "is repeated or out of order" : "does not start a block",
                  suggestion(words, block_names)));
}

Function Parser::function() {
  Function function;
  if (!accept("void")) function.result = unsized_type();
  function.place = peek().place;
  function.name = new_name();
  expect("(");
  while (!accept(")")) {
    if (!function.parameters.empty() && !accept(",")) fail_expected("',' or ')'");
    const bool data_only = accept("data");
    Type type = unsized_type();
    const Place place = peek().place;
    function.parameters.push_back({new_name(), place, std::move(type), data_only});
  }
  if (!accept(";")) function.body = statement();
  return function;
}

}  // namespace warpfrog::stan
