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
  // The id is unique within a checked program.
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
  // An operator is a call too. It has the name of its library function and keeps its `symbol`.
  call,
  logical_and,
  logical_or,
  conditional,
  // The operands are the container and then its indexes.
  index,
  // An index `first:last`, where either end may be absent.
  range,
  member,
  array,
  row_vector,
  tuple,

  // The parser makes the forms above, and the checker those from here on.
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
  // A variable's slot in its frame, a member's position in its tuple, or a special form's count of controls.
  int slot = 0;
  double number = 0;
  Type type;
  // The expression is made of literals alone, so it has the same value wherever it is evaluated.
  bool constant = false;
  int height = 1;
  std::vector<Expression> operands;
  std::string name;
  std::string_view symbol;
  // The source text. It is set for a whole expression, but not for the operands of an operator.
  std::string_view text;
  Callee callee;
  // For a built-in `_lcdf` of scalars this is its `_lccdf`, and the other way round.
  Callee complement;
  const SpecialForm* special = nullptr;

  explicit operator bool() const { return op != Op::absent; }
};

// A type with its sizes and constraints.
struct DeclaredType {
  Kind kind = Kind::real;
  Constraint::Form form = Constraint::Form::elementwise;
  int array_rank = 0;
  // The sizes are ordered as in Value::dims, except that a square matrix may have just one.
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
    // Declares `name`, with its initial value if it has one.
    declare,
    // The expressions are the target and the value. In a compound assignment, `name` is the function.
    assign,
    // Adds to the log density. The checker turns `tilde` into it.
    increment,
    tilde,
    call,
    // Has a condition, and one or two statements in its body.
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
  // The slot of the variable that the statement declares or loops over.
  int slot = 0;
  std::vector<Expression> expressions;
  std::vector<Statement> body;
  std::string name;
  std::shared_ptr<DeclaredType> type;
  std::shared_ptr<Truncation> truncation;
  // The slots of the variables that a loop assigns to and that outlive a round.
  std::vector<int> carried;
  // The carried slots that the loop uses in an index.
  std::vector<int> cursors;
  // A `while` loop that cannot end once it has begun.
  bool is_endless = false;
  // The statement declares or assigns a whole variable that, as in Stan, may take any size while it is empty.
  // Outputs keep their declared sizes.
  bool may_resize = false;
};

struct Function {
  struct Parameter {
    std::string name;
    Place place;
    Type type;
    bool data_only = false;
    // The parameter stands on the left of a distribution.
    bool observed = false;
  };

  std::string name;
  Place place = 0;
  // Empty for `void`.
  std::optional<Type> result;
  // The parameters take the first slots of the frame.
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
