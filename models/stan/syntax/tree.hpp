// The syntax tree. The checker completes it in place, so that the interpreter never looks a name up.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "models/library/constraints.hpp"
#include "models/library/library.hpp"
#include "models/stan/syntax/source.hpp"

namespace warpfrog::stan {

struct Function;
struct SpecialForm;

struct Node {
  Place place = 0;
  // Unique in a checked program.
  std::uint32_t id = 0;
};

// A user's function or a built-in one.
struct Callee {
  const Function* function = nullptr;
  const Implementation* builtin = nullptr;

  explicit operator bool() const { return function != nullptr || builtin != nullptr; }
};

constexpr std::size_t max_element_rank = 4;

enum class Op {
  absent,
  number,
  string,
  variable,
  // An operator too, which has the name of its library function and keeps its `symbol`.
  call,
  logical_and,
  logical_or,
  conditional,
  // The container, then its indexes.
  index,
  // An index `first:last`, where either end may be absent.
  range,
  member,
  array,
  row_vector,
  tuple,

  // The checker makes the rest.
  promote,
  // An `index` that picks one scalar, with at most `max_element_rank` indexes.
  element,
  target,
  special,
  // `log_diff_exp` or `log1m_exp` of scalars, which may be logarithms of tails.
  tail_difference,
  // Operators on scalars.
  negate,
  logical_not,
  add,
  subtract,
  multiply,
  divide,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
  equal,
  not_equal,
};

struct Expression : Node {
  Op op = Op::absent;
  // Of a variable in its frame, or of a member in its tuple. For a special form, its number of controls.
  int slot = 0;
  double number = 0;
  Type type;
  // It is made of literals alone, so it has one value wherever it is evaluated.
  bool constant = false;
  int height = 1;
  std::vector<Expression> operands;
  std::string name;
  std::string_view symbol;
  // As written, for a whole expression but not for the operands of an operator.
  std::string_view text;
  Callee callee;
  // For a built-in `_lcdf` or `_lccdf` of scalars: the other of the two.
  Callee complement;
  const SpecialForm* special = nullptr;

  explicit operator bool() const { return op != Op::absent; }
};

// A type with its sizes and constraints.
struct DeclaredType {
  Kind kind = Kind::real;
  Constraint::Form form = Constraint::Form::elementwise;
  int array_rank = 0;
  // As in Value::dims, except that a square matrix may have one size.
  std::vector<Expression> sizes;
  Expression lower, upper, offset, multiplier;
  std::vector<DeclaredType> members;

  bool is_constrained() const;
  Type unsized() const;
};

struct Truncation {
  Expression lower, upper;
  Callee log_cdf, log_ccdf;
  bool discrete = false;
  // The two functions take one element of each container at a time.
  bool elementwise = false;
};

struct Statement : Node {
  enum class Form {
    block,
    // Of `name`, with its initial value if it has one.
    declare,
    // The place written to, then the value. `name` is the library function of a compound assignment.
    assign,
    // Adds to the log density. The checker turns `tilde` into it.
    increment,
    tilde,
    call,
    // The condition, with one or two statements.
    branch,
    while_loop,
    for_range,
    for_each,
    break_loop,
    continue_loop,
    return_value,
    print,
    reject,
    fatal_error,
  };

  Form form = Form::block;
  // Of the variable that it declares or loops over.
  int slot = 0;
  std::vector<Expression> expressions;
  std::vector<Statement> body;
  std::string name;
  std::shared_ptr<DeclaredType> type;
  std::shared_ptr<Truncation> truncation;
  // The slots of the variables that a loop assigns to and that outlive a round.
  std::vector<int> carried;
  // Those of them that it uses in an index.
  std::vector<int> cursors;
  // A `while` loop that cannot end once it has begun.
  bool is_endless = false;
  // A declaration of, or an assignment to, a whole variable that takes any size while it is empty, as in
  // Stan. Outputs keep their declared sizes.
  bool may_resize = false;
};

struct Function {
  struct Parameter {
    std::string name;
    Place place;
    Type type;
    bool data_only = false;
    // It stands on the left of a distribution.
    bool observed = false;
  };

  std::string name;
  Place place = 0;
  // Empty for `void`.
  std::optional<Type> result;
  // They take the first slots of the frame.
  std::vector<Parameter> parameters;
  // Empty for a forward declaration.
  std::optional<Statement> body;
  int frame_size = 0;
  bool adds_jacobian = false;
};

// The blocks of a program.
enum class Section {
  functions,
  data,
  transformed_data,
  parameters,
  transformed_parameters,
  model,
  generated_quantities,
};

constexpr std::array<std::string_view, 7> block_names = {
    "functions",           "data", "transformed data", "parameters", "transformed parameters", "model",
    "generated quantities"};

struct Tree {
  std::vector<Function> functions;
  std::array<std::vector<Statement>, block_names.size()> blocks;
  // All blocks share one frame.
  int frame_size = 0;
  // The slots that stand on the left of a distribution.
  std::vector<int> observed;

  std::vector<Statement>& operator[](Section block) { return blocks[static_cast<int>(block)]; }
  const std::vector<Statement>& operator[](Section block) const { return blocks[static_cast<int>(block)]; }
};

Expression make_expression(Op op, Place place, std::vector<Expression> operands = {});

template <class... Operands>
Expression make_expression(Op op, Place place, Expression first, Operands... rest) {
  std::vector<Expression> operands;
  operands.reserve(1 + sizeof...(rest));
  operands.push_back(std::move(first));
  (operands.push_back(std::move(rest)), ...);
  return make_expression(op, place, std::move(operands));
}

// The variable that an indexed expression or a member is part of, or else the expression it starts from.
const Expression& root_of(const Expression& expression);

// What remains of a vector or matrix when single indexes remove its first and second dimension.
Kind indexed_kind(Kind kind, bool drops_first, bool drops_second);

}  // namespace warpfrog::stan
