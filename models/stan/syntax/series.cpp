#include "models/stan/syntax/series.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace warpfrog::stan {
namespace {

using Form = Statement::Form;

constexpr int max_lag = 8;

// Each reduction, with the function that adds one term to it.
constexpr std::pair<std::string_view, std::string_view> reductions[] = {
    {"sum", "add"}, {"prod", "multiply"}, {"log_sum_exp", "log_sum_exp"}};

bool is_variable(const Expression& x, std::string_view name) {
  return x.op == Op::variable && x.name == name;
}

bool is_small_integer(const Expression& x) {
  return x.op == Op::number && x.type.kind == Kind::integer && x.number <= max_lag;
}

// Returns c if `x` is `counter + c`.
std::optional<int> offset_from(std::string_view counter, const Expression& x) {
  if (is_variable(x, counter)) return 0;
  const bool adds = x.symbol == "+", subtracts = x.symbol == "-";
  if (!(adds || subtracts) || x.operands.size() != 2) return std::nullopt;
  if (!is_variable(x.operands[0], counter) || !is_small_integer(x.operands[1])) return std::nullopt;
  return static_cast<int>(adds ? x.operands[1].number : -x.operands[1].number);
}

bool is_increment(const Statement& s) {
  if (s.form != Form::assign || s.expressions[0].op != Op::variable) return false;
  if (s.name.empty()) return offset_from(s.expressions[0].name, s.expressions[1]) == 1;
  return s.name == "add" && is_small_integer(s.expressions[1]) && s.expressions[1].number == 1;
}

bool mentions(const Expression& x, std::string_view name) {
  return is_variable(x, name) ||
         std::ranges::any_of(x.operands, [&](const Expression& y) { return mentions(y, name); });
}

bool mentions(const DeclaredType& type, std::string_view name) {
  const auto in = [&](const auto& part) { return mentions(part, name); };
  return std::ranges::any_of(type.sizes, in) || std::ranges::any_of(type.members, in);
}

bool changes(const Expression& target, std::string_view name) {
  return target.op == Op::tuple ? mentions(target, name) : is_variable(root_of(target), name);
}

bool is_buffer(const Statement& s) {
  return s.form == Form::declare && s.type->sizes.size() == 1 &&
         (s.type->kind == Kind::real || s.type->kind == Kind::vector || s.type->kind == Kind::row_vector);
}

// One attempt to fold a series. It works on copies of the loop and of the statements after it.
class Series {
 public:
  Series(std::string buffer, std::string counter, Place place)
      : buffer_(std::move(buffer)), counter_(std::move(counter)), place_(place) {}

  bool rewrite(std::vector<Statement>& statements) {
    std::vector<Statement>& round = statements[0].body[0].body;
    const auto step = std::ranges::find_if(
        round, [&](const Statement& s) { return is_increment(s) && s.expressions[0].name == counter_; });
    const auto write = std::ranges::find_if(
        round, [&](const Statement& s) { return s.form == Form::assign && offset_of(s.expressions[0]); });
    if (write == round.end() || !write->name.empty()) return false;
    last_ = settled_ = *offset_of(write->expressions[0]) - (write < step ? 1 : 0);

    for (Statement& later : std::span(statements).subspan(1)) visit(later, false);
    if (reduction_.empty()) return false;
    visit(statements[0].expressions[0]);
    for (auto item = round.begin(); item != round.end(); ++item) {
      if (item == step) {
        --last_;
      } else if (item == write) {
        visit(item->expressions[1]);
        ++last_;
      } else {
        visit(*item, true);
      }
    }
    if (!fits_) return false;
    *write = append(*write);
    const std::vector<Statement> scalars = declare_scalars();
    statements.insert(statements.begin(), scalars.begin(), scalars.end());
    return true;
  }

 private:
  // Returns c if `x` is `buffer[counter + c]`.
  std::optional<int> offset_of(const Expression& x) const {
    const bool is_element =
        x.op == Op::index && x.operands.size() == 2 && is_variable(x.operands[0], buffer_);
    return is_element ? offset_from(counter_, x.operands[1]) : std::nullopt;
  }

  bool reduces_all_terms(const Expression& x) const {
    if (x.op != Op::call || x.operands.size() != 1) return false;
    const Expression& slice = x.operands[0];
    if (slice.op != Op::index || slice.operands.size() != 2 || !is_variable(slice.operands[0], buffer_))
      return false;
    const Expression& range = slice.operands[1];
    return range.op == Op::range && offset_from(counter_, range.operands[1]) == last_ &&
           (!range.operands[0] || (is_small_integer(range.operands[0]) && range.operands[0].number == 1));
  }

  void visit(Expression& x) {
    const auto reduction = std::ranges::find_if(reductions, [&](auto r) { return r.first == x.name; });
    if (const std::optional<int> offset = offset_of(x)) {
      const int lag = last_ - *offset;
      fits_ = fits_ && lag >= 0;
      lags_ = std::max(lags_, lag + 1);
      x = variable(lagged(lag));
    } else if (reduction != std::end(reductions) && reduces_all_terms(x)) {
      fits_ = fits_ && (reduction_.empty() || reduction_ == x.name);
      reduction_ = reduction->first;
      combine_ = reduction->second;
      x = variable(total());
    } else {
      fits_ = fits_ && !is_variable(x, buffer_);
      for (Expression& operand : x.operands) visit(operand);
    }
  }

  // `leaves_round` says that a `break` or `continue` here belongs to the series' own loop.
  void visit(Statement& s, bool leaves_round) {
    const bool jumps = s.form == Form::break_loop || s.form == Form::continue_loop;
    if ((jumps && leaves_round && last_ != settled_) || (s.type && mentions(*s.type, buffer_)) ||
        (s.form == Form::assign &&
         (changes(s.expressions[0], buffer_) || changes(s.expressions[0], counter_))) ||
        (s.truncation &&
         (mentions(s.truncation->lower, buffer_) || mentions(s.truncation->upper, buffer_)))) {
      fits_ = false;
    }
    for (Expression& x : s.expressions) visit(x);
    for (Statement& item : s.body)
      visit(item, leaves_round && (s.form == Form::block || s.form == Form::branch));
  }

  // These names contain brackets, so they cannot clash with a program's own.
  std::string lagged(int lag) const { return buffer_ + "[last - " + std::to_string(lag) + "]"; }
  std::string total() const { return buffer_ + "[all]"; }

  Expression named(Op op, std::string_view name, std::vector<Expression> operands = {}) const {
    Expression x = make_expression(op, place_, std::move(operands));
    x.name = name;
    return x;
  }
  Expression variable(std::string_view name) const { return named(Op::variable, name); }
  Expression call(std::string_view name, std::vector<Expression> operands) const {
    return named(Op::call, name, std::move(operands));
  }
  Expression integer(int value) const {
    Expression x = make_expression(Op::number, place_);
    x.number = value;
    x.type.kind = Kind::integer;
    return x;
  }
  Expression position(int offset) const { return call("add", {variable(counter_), integer(offset)}); }
  Expression indexed(Expression index) const {
    return named(Op::index, "", {variable(buffer_), std::move(index)});
  }
  Expression is_outside(const Expression& index) const {
    return named(Op::logical_or, "",
                 {call("logical_lt", {index, integer(1)}),
                  call("logical_gt", {index, call("size", {variable(buffer_)})})});
  }

  Statement statement(Form form, std::vector<Expression> expressions) const {
    Statement s;
    s.form = form;
    s.place = place_;
    s.expressions = std::move(expressions);
    return s;
  }
  Statement declare(std::string name, Expression value) const {
    Statement s = statement(Form::declare, {std::move(value)});
    s.name = std::move(name);
    s.type = std::make_shared<DeclaredType>();
    return s;
  }

  std::vector<Statement> declare_scalars() const {
    const Expression so_far = indexed(named(Op::range, "", {integer(1), position(settled_)}));
    std::vector<Statement> list = {declare(total(), call(reduction_, {so_far}))};
    for (int lag = 0; lag < lags_; ++lag) {
      const Expression index = position(settled_ - lag);
      list.push_back(
          declare(lagged(lag),
                  named(Op::conditional, "", {is_outside(index), call("not_a_number", {}), indexed(index)})));
    }
    return list;
  }

  Statement append(const Statement& write) {
    place_ = write.place;
    const Expression& index = write.expressions[0].operands[1];
    const Expression term = variable(buffer_ + "[next]");
    Statement block = statement(Form::block, {}), check = statement(Form::branch, {is_outside(index)});
    check.body = {statement(Form::reject, {named(Op::string, buffer_ + ": index "), index,
                                           named(Op::string, " is out of range")})};
    block.body = {declare(term.name, write.expressions[1]), check,
                  statement(Form::assign, {variable(total()), call(combine_, {variable(total()), term})})};
    for (int lag = lags_ - 1; lag >= 0; --lag) {
      block.body.push_back(
          statement(Form::assign, {variable(lagged(lag)), lag == 0 ? term : variable(lagged(lag - 1))}));
    }
    return block;
  }

  std::string buffer_, counter_;
  Place place_;
  std::string_view reduction_, combine_;
  // The newest term is `buffer[counter + last_]` at the statement being visited, and at `settled_` between
  // rounds.
  int last_ = 0, settled_ = 0;
  int lags_ = 0;
  bool fits_ = true;
};

// The statements from the loop at `at` on, rewritten for one of its series, if it has any.
std::optional<std::vector<Statement>> fold_one(std::span<const Statement> block, std::size_t at) {
  const Statement& loop = block[at];
  if (loop.form != Form::while_loop || loop.body[0].form != Form::block) return std::nullopt;
  for (const Statement& step : loop.body[0].body) {
    for (const Statement& write : loop.body[0].body) {
      if (!is_increment(step) || write.form != Form::assign) continue;
      const std::string& buffer = root_of(write.expressions[0]).name;
      if (std::ranges::none_of(block.first(at),
                               [&](const Statement& s) { return is_buffer(s) && s.name == buffer; }))
        continue;
      std::vector<Statement> rest(block.begin() + static_cast<std::ptrdiff_t>(at), block.end());
      if (Series(buffer, step.expressions[0].name, loop.place).rewrite(rest)) return rest;
    }
  }
  return std::nullopt;
}

void fold_block(std::vector<Statement>& block, bool declares_locals) {
  for (std::size_t at = 0; at < block.size(); ++at) {
    if (const auto rest = declares_locals ? fold_one(block, at) : std::nullopt) {
      block.resize(at);
      block.insert(block.end(), rest->begin(), rest->end());
    }
    fold_block(block[at].body, block[at].form == Form::block);
  }
}

}  // namespace

void fold_series(Tree& tree) {
  for (Function& function : tree.functions) {
    if (function.body) fold_block(function.body->body, function.body->form == Form::block);
  }
  for (std::vector<Statement>& block : tree.blocks) fold_block(block, &block == &tree[Section::model]);
}

}  // namespace warpfrog::stan
