#include "models/stan/check/checker.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

bool same_signature(const Function& a, const Function& b) {
  return a.name == b.name && std::ranges::equal(a.parameters, b.parameters, {}, &Function::Parameter::type,
                                                &Function::Parameter::type);
}

// As in older Stan, a loop always leaves if its body does. The interpreter catches a loop that never runs.
bool always_leaves(const Statement& statement) {
  switch (statement.form) {
    case Form::return_value:
    case Form::reject:
    case Form::fatal_error: return true;
    case Form::branch:
      return statement.body.size() == 2 && std::ranges::all_of(statement.body, always_leaves);
    case Form::while_loop: return statement.expressions[0].constant || always_leaves(statement.body[0]);
    default: return std::ranges::any_of(statement.body, always_leaves);
  }
}

bool has_integers(const Type& type) {
  return type.kind == Kind::integer || std::ranges::any_of(type.members, has_integers);
}

bool has_only_integers(const Type& type) {
  return type.kind == Kind::tuple ? std::ranges::all_of(type.members, has_only_integers)
                                  : type.kind == Kind::integer;
}

void collect_sizes(const DeclaredType& type, std::vector<const Expression*>& sizes) {
  for (const Expression& size : type.sizes) sizes.push_back(&size);
  for (const DeclaredType& member : type.members) collect_sizes(member, sizes);
}

}  // namespace

std::vector<Type> types_of(std::span<const Expression> expressions) {
  std::vector<Type> types;
  for (const Expression& expression : expressions) types.push_back(expression.type);
  return types;
}

std::string to_string(std::span<const Type> types) {
  std::string list;
  for (const Type& type : types) list += (list.empty() ? "" : ", ") + to_string(type);
  return "(" + list + ")";
}

void Checker::program() {
  merge_declarations();
  for (Function& definition : tree_.functions) function(definition);
  function_ = nullptr;
  slots_ = 0;
  for (std::size_t block = 1; block < block_names.size(); ++block) section(static_cast<Section>(block));
  tree_.frame_size = slots_;
}

// Every function is visible from the start, so forward declarations only need a definition.
void Checker::merge_declarations() {
  for (const Function& function : tree_.functions) {
    const auto definition = std::ranges::find_if(tree_.functions, [&](const Function& other) {
      return other.body && same_signature(function, other);
    });
    if (definition == tree_.functions.end()) {
      source_.fail(function.place, fmt::format("'{}' is declared but never defined", function.name));
    }
    if (function.body ? &*definition != &function : definition->result != function.result) {
      source_.fail(function.place, fmt::format("'{}' is also defined with these arguments at {}",
                                               function.name, source_.position(definition->place)));
    }
  }
  std::erase_if(tree_.functions, [](const Function& function) { return !function.body; });
}

void Checker::function(Function& function) {
  function_ = &function;
  slots_ = 0;
  if (within("_lpdf") || within("_lpmf")) {
    if (function.result != Type{Kind::real} || function.parameters.empty()) {
      source_.fail(function.place, "a density takes its outcome as the first argument, and returns a real");
    }
    if (has_only_integers(function.parameters[0].type) != within("_lpmf")) {
      source_.fail(function.place,
                   "the name of a density ends in _lpmf for integer outcomes, and _lpdf for others");
    }
  }
  if (within("_lupdf") || within("_lupmf")) {
    source_.fail(function.place, "define the _lpdf or _lpmf function; the unnormalised form follows from it");
  }
  for (const auto& parameter : function.parameters) {
    declare(parameter.name, parameter.place, parameter.type, "an argument of the function");
  }
  statement(*function.body);
  if (function.result && !always_leaves(*function.body)) {
    source_.fail(function.place, fmt::format("'{}' can end without returning a value", function.name));
  }
  function.frame_size = slots_;
  close_scope(0);
}

void Checker::section(Section section) {
  section_ = section;
  const std::size_t outer_names = names_.size();
  for (Statement& item : tree_[section]) {
    const bool declares_only = section == Section::data || section == Section::parameters;
    const bool is_empty = item.form == Form::block && item.body.empty();
    if (declares_only && !is_empty && (item.form != Form::declare || !item.expressions.empty())) {
      source_.fail(item.place, fmt::format("the {} block holds only declarations, without values",
                                           block_names[static_cast<int>(section)]));
    }
    if (item.form == Form::declare && section != Section::model) {
      top_level_declaration(item);
    } else {
      statement(item);
    }
  }
  if (section == Section::model) close_scope(outer_names);
}

void Checker::top_level_declaration(Statement& item) {
  number(item);
  declaration(item);
  if (has_integers(item.type->unsized())) {
    if (section_ == Section::parameters && item.type->kind == Kind::tuple) {
      source_.fail(item.place,
                   fmt::format("'{}' is a tuple with an integer parameter in it, which is not supported; "
                               "declare the integer by itself",
                               item.name));
    }
    if (section_ == Section::transformed_parameters) {
      source_.fail(item.place,
                   "a transformed parameter cannot be an integer; declare it inside a local { } block");
    }
  }
  if (section_ < Section::parameters) return;
  symbols_.at(item.name).is_output = true;
  item.may_resize = false;
  std::vector<const Expression*> sizes;
  collect_sizes(*item.type, sizes);
  for (const Expression* size : sizes) {
    if (varies_by_draw(*size)) {
      source_.fail(size->place, fmt::format("the sizes of '{}' may depend only on data", item.name));
    }
  }
}

int Checker::declare(const std::string& name, Place place, Type type, std::string_view fixed_as) {
  const auto [entry, is_new] =
      symbols_.emplace(name, Symbol{std::move(type), slots_, place, section_, fixed_as});
  if (!is_new) {
    source_.fail(place,
                 fmt::format("'{}' is already declared, at {}", name, source_.position(entry->second.place)));
  }
  names_.push_back(name);
  return slots_++;
}

void Checker::close_scope(std::size_t names) {
  for (; names_.size() > names; names_.pop_back()) symbols_.erase(names_.back());
}

// Integers count as data, as in Stan.
bool Checker::depends_on_parameters(const Expression& expression) const {
  if (expression.type.kind == Kind::integer) return false;
  if (expression.op == Op::variable) {
    const Section section = symbols_.at(expression.name).section;
    return section == Section::parameters || section == Section::transformed_parameters;
  }
  return std::ranges::any_of(expression.operands,
                             [&](const Expression& x) { return depends_on_parameters(x); });
}

bool Checker::varies_by_draw(const Expression& expression) const {
  if (expression.op == Op::variable) return symbols_.at(expression.name).section >= Section::parameters;
  return (expression.callee && expression.name.ends_with("_rng")) ||
         std::ranges::any_of(expression.operands, [&](const Expression& x) { return varies_by_draw(x); });
}

}  // namespace warpfrog::stan
