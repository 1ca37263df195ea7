// Densities and reductions over slices whose ends depend on parameters, as `y[1:k] ~ normal(mu[1:k], sigma)`.
// Every row of the container is traced as a slice of one element, under the condition that it lies between
// the ends. So the cost is that of a loop over the rows.
#include <algorithm>

#include "models/graph/checks.hpp"
#include "models/library/distributions/univariate.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

// Any other function of a slice is traced once for each length, which is right but slower.
constexpr std::string_view elementwise_functions[] = {
    "add",  "subtract",  "minus",         "elt_multiply", "elt_divide", "elt_pow",   "pow",       "fma",
    "exp",  "expm1",     "log",           "log1p",        "log1m",      "log1p_exp", "inv_logit", "logit",
    "sqrt", "square",    "inv",           "abs",          "Phi",        "lgamma",    "sin",       "cos",
    "tanh", "to_vector", "to_row_vector", "to_array_1d",  "transpose"};
constexpr std::string_view additive_functions[] = {"sum",  "mean",         "dot_product",     "dot_self",
                                                   "size", "num_elements", "squared_distance"};

// Each reduction is listed with its neutral element.
constexpr std::pair<std::string_view, double> other_reductions[] = {
    {"prod", 1}, {"log_sum_exp", -HUGE_VAL}, {"max", -HUGE_VAL}, {"min", HUGE_VAL}};

bool is_flat(const Expression& x) {
  return x.type.kind != Kind::tuple && x.type.array_rank + own_rank(x.type.kind) == 1;
}

bool is_univariate(std::string_view function) {
  const std::size_t end = function.rfind('_');
  const std::string_view suffix = end == std::string_view::npos ? "" : function.substr(end);
  return (suffix == "_lpdf" || suffix == "_lpmf" || suffix == "_lcdf" || suffix == "_lccdf") &&
         std::ranges::count(univariates(), function.substr(0, end), &Univariate::name) > 0;
}

// Whether `x` is `v[a:b]` of a vector, a flat array or a matrix, or `m[a:b, j]`.
bool slices_rows(const Expression& x) {
  if (x.op != Op::index || x.operands[1].op != Op::range) return false;
  const Expression &container = x.operands[0], &last = x.operands.back();
  if (x.operands.size() == 2) return is_flat(container) || container.type == Type{Kind::matrix};
  return x.operands.size() == 3 && is_flat(x) && last.op != Op::range && last.type.is_scalar();
}

}  // namespace

// An argument of a density or a reduction, as a tree of elementwise operations.
class Interpreter::Rows {
 public:
  Rows(Interpreter& run, const Expression& x) : run_(&run), expression_(&x) {
    const bool is_builtin = x.op == Op::call && x.callee.builtin != nullptr;
    const std::string_view name = is_builtin ? std::string_view(x.name) : "";
    const auto argument = [&](int position) { return run.scalar(x.operands[position]); };
    const auto is_scalar_or_flat = [](const Expression& y) { return y.type.is_scalar() || is_flat(y); };
    const bool scales = (name == "multiply" || name == "divide") &&
                        std::ranges::any_of(x.operands, &Type::is_scalar, &Expression::type);
    if (x.type.is_scalar()) {
      value_ = run.value(x);
    } else if (slices_rows(x)) {
      cut(x);
    } else if (name == "head" || name == "tail" || name == "segment") {
      value_ = run.value(x.operands[0]);
      const Real second = argument(1);
      length_ = name == "segment" ? argument(2) : second;
      first_ = name == "head" ? 1 : name == "tail" ? size() + 1 - second : second;
      checks::stop_unless(*length_ >= 0 && *first_ >= 1 && *first_ + *length_ - 1 <= size());
    } else if (name.starts_with("rep_") && x.operands[0].type.is_scalar()) {
      value_ = Value::filled(x.type.kind, {1}, argument(0));
      length_ = argument(1);
      checks::stop_unless(*length_ >= 0);
    } else if (name == "multiply" && x.operands[0].type == Type{Kind::matrix} && slices_rows(x.operands[0])) {
      operands_ = {Rows(run, x.operands[0]), Rows(run.value(x.operands[1]))};
    } else if ((scales || x.op == Op::promote || std::ranges::count(elementwise_functions, name) > 0) &&
               std::ranges::all_of(x.operands, is_scalar_or_flat)) {
      for (const Expression& operand : x.operands) operands_.emplace_back(run, operand);
    } else {
      value_ = run.value(x);
      first_ = 1;
      length_ = size();
    }
  }

  // Appends the containers that the argument reads.
  void find_leaves(std::vector<Rows*>& leaves) {
    if (length_) leaves.push_back(this);
    for (Rows& operand : operands_) operand.find_leaves(leaves);
  }

  bool is_repeated() const { return !first_; }
  Real first() const { return *first_; }
  Real length() const { return *length_; }
  Real size() const { return Real::data(value_.dims()[0]); }

  // Returns false unless the distance between the two starts is known.
  bool align_with(const Rows& anchor) {
    if (is_repeated()) return true;
    const Affine own = affine_form(first()), other = affine_form(anchor.first());
    shift_ = static_cast<int>(own.offset - other.offset);
    return own.slope == other.slope && identical(own.base, other.base);
  }

  bool has(int row) const { return is_repeated() || (row + shift_ >= 1 && row + shift_ <= value_.dims()[0]); }

  // Returns the part that lines up with this row of the anchor. Row 0 gives an empty part.
  Value at(int row) const {
    if (operands_.empty()) {
      if (!length_) return value_;
      const Real position = Real::data(is_repeated() || row == 0 ? 1 : row + shift_);
      Index range{Index::Form::range, position, row == 0 ? 0 : position};
      return run_->read(value_, {&range, 1});
    }
    std::vector<Value> arguments;
    for (const Rows& operand : operands_) arguments.push_back(operand.at(row));
    if (expression_->op == Op::promote) return arguments[0].promoted(expression_->type);
    return run_->invoke(expression_->callee, arguments, *expression_);
  }

 private:
  // A value that every row uses whole.
  explicit Rows(Value value) : value_(std::move(value)) {}

  void cut(const Expression& slice) {
    value_ = run_->value(slice.operands[0]);
    if (slice.operands.size() == 3) {
      Index column[] = {{Index::Form::range}, {Index::Form::single, run_->scalar(slice.operands[2])}};
      run_->at(slice);
      value_ = run_->read(value_, column);
    }
    const Expression& range = slice.operands[1];
    first_ = range.operands[0] ? run_->scalar(range.operands[0]) : 1;
    const Real last = range.operands[1] ? run_->scalar(range.operands[1]) : size();
    run_->at(slice);
    length_ = fmax(last - *first_ + 1, 0);
    checks::stop_unless(last < *first_ || (*first_ >= 1 && last <= size()));
  }

  Interpreter* run_ = nullptr;
  const Expression* expression_ = nullptr;
  std::vector<Rows> operands_;
  Value value_;
  // A repeated number has a length but no start, and a value that is used whole has neither.
  std::optional<Real> first_, length_;
  int shift_ = 0;
};

// Returns nothing unless the call is a density or a reduction over slices with unknown ends.
std::optional<Value> Interpreter::reduce_rows(const Expression& call) {
  const auto* const other =
      std::ranges::find(other_reductions, call.name, &std::pair<std::string_view, double>::first);
  const bool is_density = is_univariate(call.name);
  const bool is_additive = is_density || std::ranges::count(additive_functions, call.name) > 0;
  if (call.callee.builtin == nullptr || (!is_additive && other == std::end(other_reductions))) return {};
  if (!std::ranges::all_of(call.operands,
                           [](const Expression& x) { return x.type.is_scalar() || is_flat(x); }))
    return {};

  std::vector<Rows> arguments;
  for (const Expression& operand : call.operands) arguments.emplace_back(*this, operand);
  std::vector<Rows*> leaves;
  for (Rows& argument : arguments) argument.find_leaves(leaves);
  const auto slice = std::ranges::find_if_not(leaves, &Rows::is_repeated);
  if (slice == leaves.end()) return {};
  const Rows& anchor = **slice;
  if (!std::ranges::all_of(leaves, [&](Rows* leaf) { return leaf->align_with(anchor); })) return {};
  at(call);
  for (const Rows* leaf : leaves) {
    if (!identical(leaf->length(), anchor.length())) checks::stop_unless(leaf->length() == anchor.length());
  }
  const bool is_extreme_integer =
      call.type.kind == Kind::integer && (call.name == "min" || call.name == "max");
  if (call.name == "mean" || is_extreme_integer) checks::stop_unless(anchor.length() > 0);

  const auto arguments_at = [&](int row) {
    std::vector<Value> values;
    for (const Rows& argument : arguments) values.push_back(argument.at(row));
    return values;
  };
  // A density checks its scalar arguments even where it has no rows.
  if (is_density) apply(call.callee, arguments_at(0), call);
  const Real end = anchor.first() + anchor.length();
  Slot part;
  std::vector<Real> parts;
  for (int row = 1; row <= anchor.size().value(); ++row) {
    if (!std::ranges::all_of(leaves, [&](const Rows* leaf) { return leaf->has(row); })) continue;
    at(call);
    const Real is_inside = anchor.first() <= Real::data(row) && Real::data(row) < end;
    journal_.declare(part, is_additive ? 0 : Real(other->second));
    const Journal::Mark mark = journal_.mark();
    const auto side = [&](bool holds) {
      if (holds) store(part, 0, invoke(call.callee, arguments_at(row), call).scalar());
      return true;
    };
    is_inside.is_known() ? side(is_inside.value() != 0) : diverge(call, is_inside, side);
    journal_.forget(mark);
    parts.push_back(part.value.scalar());
  }
  at(call);
  if (is_additive)
    return Value(call.name == "mean" ? sum(parts) / anchor.length() : sum(parts), call.type.kind);
  const Value masked = Value::vector(std::move(parts), Kind::real);
  return Value(apply(call.callee, {&masked, 1}, call).scalar(), call.type.kind);
}

}  // namespace warpfrog::stan
