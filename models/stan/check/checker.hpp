// Checks types and scopes, and resolves every variable to a slot and every call to its function.
#pragma once

#include <map>

#include "models/stan/syntax/tree.hpp"

namespace warpfrog::stan {

class Checker {
 public:
  Checker(const Source& source, Tree& tree) : source_(source), tree_(tree) {}

  void program();

 private:
  struct Symbol {
    Type type;
    int slot;
    Place place;
    Section section;
    // Why it cannot be assigned to, or empty.
    std::string_view fixed_as;
    bool is_output = false;
  };

  struct Resolved {
    Callee callee;
    // Empty for `void`.
    std::optional<Type> result;
  };

  // checker.cpp
  void merge_declarations();
  void function(Function& function);
  void section(Section section);
  void top_level_declaration(Statement& declaration);
  int declare(const std::string& name, Place place, Type type, std::string_view fixed_as = "");
  void close_scope(std::size_t names);
  bool depends_on_parameters(const Expression& expression) const;
  bool varies_by_draw(const Expression& expression) const;
  void number(Node& node) { node.id = ++nodes_; }

  // check_statements.cpp
  void statement(Statement& statement);
  void block(Statement& block);
  void declaration(Statement& declaration);
  void declared_type(DeclaredType& type);
  void assignment(Statement& assignment);
  void assignable(const Expression& target);
  void increment(Statement& increment);
  void tilde(Statement& tilde);
  void truncation(Truncation& truncation, const Expression& density);
  void for_loop(Statement& loop);
  void while_loop(Statement& loop);
  void loop_body(Statement& loop);
  void return_value(Statement& statement);

  // check_expressions.cpp
  void expression(Expression& expression);
  void expect(Expression& expression, const Type& type, std::string_view what);
  void convert(Expression& expression, const Type& type, std::string_view what);
  void condition(Expression& expression);
  void variable(Expression& variable);
  void conditional(Expression& conditional);
  void index(Expression& index);
  void member(Expression& member);
  void array(Expression& array);
  void row_vector(Expression& row);

  // check_calls.cpp
  // False if the function is `void`.
  bool call(Expression& call);
  bool resolve_call(Expression& call);
  void special_form(Expression& call, const SpecialForm& form);
  void callback(Expression& call, const Expression& name, const std::vector<Type>& arguments);
  std::optional<Resolved> find(const std::string& name, std::span<const Type> arguments, Place place) const;
  const Function* find_function(std::string_view name, std::span<const Type> arguments, Place place) const;
  bool is_function(std::string_view name) const;
  std::string current_name(const std::string& name) const;
  std::string density_name(const Expression& distribution) const;
  std::vector<std::string_view> function_names() const;
  [[noreturn]] void refuse_call(const std::string& name, Place place, std::span<const Type> arguments) const;
  void check_effects(const Expression& call);
  void check_arguments(const Expression& call);
  void mark_observed(const Expression& outcome);
  bool within(std::string_view suffix) const {
    return function_ != nullptr && function_->name.ends_with(suffix);
  }
  void require_log_density(Place place, std::string_view what, bool in_transformed_parameters) const;
  void require_jacobian(Place place, std::string_view what);

  const Source& source_;
  Tree& tree_;
  const Library& library_ = Library::standard();

  std::map<std::string, Symbol, std::less<>> symbols_;
  // The names in scope, in order of declaration.
  std::vector<std::string> names_;
  Section section_ = Section::functions;
  Function* function_ = nullptr;
  std::vector<Statement*> loops_;
  int slots_ = 0;
  std::uint32_t nodes_ = 0;
};

std::vector<Type> types_of(std::span<const Expression> expressions);

// Formats types as "(int, vector)".
std::string to_string(std::span<const Type> types);
using warpfrog::to_string;

}  // namespace warpfrog::stan
