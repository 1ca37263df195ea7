// A recursive-descent parser for today's Stan syntax and for the forms that it replaced.
#pragma once

#include "models/stan/syntax/lexer.hpp"
#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

class Parser {
 public:
  explicit Parser(const Source& source) : source_(source), tokens_(tokenize(source)) {}

  Tree program();

 private:
  // Bounds the recursion of the parser, and so of everything that walks its tree.
  class Nested {
   public:
    explicit Nested(Parser& parser);
    ~Nested() { --depth_; }
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;

   private:
    int& depth_;
  };

  // parser.cpp
  const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }
  const Token& next();
  bool sees(std::string_view text, std::size_t ahead = 0) const { return peek(ahead).text == text; }
  bool accept(std::string_view text);
  void expect(std::string_view text);
  [[noreturn]] void fail_expected(std::string_view what) const;
  std::string new_name();
  bool accept_block(std::string_view name);
  Function function();

  // parse_types.cpp
  bool sees_type() const;
  void refuse_unknown_type() const;
  void declarations(std::vector<Statement>& statements);
  void declared_type(DeclaredType& type);
  void bounds(DeclaredType& type);
  Type unsized_type();
  int unsized_rank();

  // parse_statements.cpp
  std::vector<Statement> braced_statements();
  bool sees_array() const;
  Statement statement();
  Statement begin(Statement::Form form);
  Statement conditional_statement(Statement::Form form);
  Statement for_loop();
  Statement simple_statement();
  Statement message(Statement::Form form);
  Statement expression_statement();
  bool accept_assignment(Statement& statement);
  void distribution(Statement& statement);

  // parse_expressions.cpp
  Expression expression();
  Expression conditional();
  Expression binary(int min_precedence);
  Expression bound();
  Expression unary();
  Expression postfix();
  Expression index();
  Expression primary();
  Expression number();
  Expression call();
  std::vector<Expression> list_until(std::string_view close);
  Expression limited(Expression expression) const;
  Expression written_from(Place first, Expression expression) const;

  const Source& source_;
  std::vector<Token> tokens_;
  std::size_t at_ = 0;
  int depth_ = 0;
};

// Whether the word names a type, and so cannot name a variable.
bool is_type_name(std::string_view word);

}  // namespace warpfrog::stan
