#include "models/stan/run/shapes.hpp"

#include <algorithm>

#include "models/library/functions/integers.hpp"
#include "models/stan/run/containers.hpp"
#include "models/stan/run/interpreter.hpp"

namespace warpfrog::stan {
namespace {

// An integer is traced this far beyond a container's ends, since slices often end at `k - 1` or `k + 1`.
constexpr int margin = 3;
// An integer with at most this many possible values is traced at all of them, wherever they lie.
constexpr int few_values = 256;

// An element that switches at some value of the integer is merged along its own path down the tree of halves.
// With the deeper operand always first, all such elements have one shape, and so share a loop.
Real select_newer_first(Real choice, Real yes, Real no) {
  return no.id() > yes.id() ? select(!choice, no, yes) : select(choice, yes, no);
}

class PinScope {
 public:
  PinScope(std::vector<Pin>& pins, const Pin& pin) : pins_(pins) { pins.push_back(pin); }
  PinScope(const PinScope&) = delete;
  PinScope& operator=(const PinScope&) = delete;
  ~PinScope() { pins_.pop_back(); }

 private:
  std::vector<Pin>& pins_;
};

}  // namespace

bool is_shape_argument(const Expression& call, std::size_t position) {
  constexpr std::string_view cuts[] = {"head",    "tail",    "segment", "block",
                                       "sub_col", "sub_row", "col",     "row"};
  constexpr std::string_view makers[] = {"zeros_",     "ones_",     "one_hot_",
                                         "linspaced_", "identity_", "uniform_simplex"};
  if (call.callee.builtin == nullptr || call.type.is_scalar() ||
      call.operands[position].type != Type{Kind::integer})
    return false;
  if (position > 0) return call.name.starts_with("rep_") || std::ranges::count(cuts, call.name) > 0;
  return std::ranges::any_of(makers, [&](std::string_view start) { return call.name.starts_with(start); });
}

// Throws UnknownShape for the first term of the integer that is neither known nor pinned.
Real Interpreter::shape(const Expression& integer, const Expression* container) {
  const Op op = integer.op;
  if (graph_ != nullptr && (op == Op::add || op == Op::subtract || op == Op::multiply)) {
    const Real a = shape(integer.operands[0], container), b = shape(integer.operands[1], container);
    at(integer);
    return checked_integer(op == Op::add ? a + b : op == Op::subtract ? a - b : a * b);
  }
  const Real x = scalar(integer);
  if (x.is_known()) return x;
  for (Pin& pin : pins_) {
    // An expression that reads data gives a new node each time that it is traced.
    if (!identical(pin.unknown, x) && (pin.expression != &integer || pin.calls != calls_.size())) continue;
    pin.is_used = true;
    return Real::data(pin.value);
  }
  at(integer, nullptr);
  throw UnknownShape({&integer, calls_.size(), x}, largest_size(container));
}

int Interpreter::largest_size(const Expression* container) const {
  std::span<const Slot> slots(frame_, calls_.empty() ? globals_.size() : calls_.back().function->frame_size);
  if (container != nullptr && root_of(*container).op == Op::variable && !root_of(*container).type.is_scalar())
    slots = slots.subspan(root_of(*container).slot, 1);
  int largest = 0;
  for (const Slot& slot : slots) {
    for (const int size : slot.value.dims()) largest = std::max(largest, size);
  }
  return largest;
}

template <class Work>
std::optional<UnknownShape> Interpreter::try_shapes(Work work) {
  const std::size_t terms = graph_->terms().size(), requirements = graph_->requirements().size();
  const std::size_t depth = calls_.size();
  const NodeId nodes = graph_->size();
  const Fork start = fork();
  try {
    work();
    return std::nullopt;
  } catch (UnknownShape& unknown) {
    if (unknown.pin.calls > depth) {
      // The function itself made the integer, so each new call of it would make another.
      if (unknown.pin.unknown.id() >= nodes) throw Untraceable(unknown.what());
      unknown.pin.expression = nullptr;
    }
    graph_->truncate(terms, requirements);
    calls_.resize(depth);
    set_condition(start.condition);
    journal_.forget(start.mark);
    return unknown;
  }
}

// The values are split in halves, so that every point takes exactly one path.
bool Interpreter::for_each_value(const Node& node, const UnknownShape& unknown,
                                 const std::function<bool()>& path) {
  // The interpreter computes outputs far faster than all these paths would.
  if (!may_iterate()) throw Untraceable(unknown.what());
  const Real integer = unknown.pin.unknown;
  const Interval possible = interval_of(integer);
  Interval traced = possible;
  if (!(possible.high - possible.low <= few_values)) {
    traced.low = std::clamp<double>(-margin, possible.low, possible.high);
    traced.high = std::clamp<double>(unknown.largest_size + margin, possible.low, possible.high);
  }
  const std::function<bool(double, double)> split = [&](double low, double high) {
    if (low < high) {
      const double middle = std::floor((low + high) / 2);
      at(node);
      return diverge(
          node, integer <= Real::data(middle),
          [&](bool is_low) { return is_low ? split(low, middle) : split(middle + 1, high); },
          select_newer_first);
    }
    Pin pin = unknown.pin;
    pin.value = low;
    pin.is_edge = (low == traced.low && low > possible.low) || (low == traced.high && low < possible.high);
    const PinScope scope(pins_, pin);
    const bool reached_end = path();
    if (!pin.is_edge || !pins_.back().is_used) return reached_end;
    at(node);
    throw Untraceable("a size here depends on an integer that no bounds, min() or max() hold to a range");
  };
  return split(traced.low, traced.high);
}

Value Interpreter::scalar_call(const Expression& call) {
  Value result;
  const std::optional<UnknownShape> unknown = try_shapes([&] { result = this->call(call); });
  if (!unknown) return result;
  const auto reduce = [&] {
    const std::optional<Value> reduced = reduce_rows(call);
    if (!reduced) throw UnknownShape(*unknown);
    result = *reduced;
  };
  if (!try_shapes(reduce)) return result;
  // The journal merges the paths' results as it does any variable.
  Slot merged;
  journal_.declare(merged, {0, call.type.kind});
  const Journal::Mark mark = journal_.mark();
  for_each_value(call, *unknown, [&] {
    const Real x = scalar_call(call).scalar();
    store(merged, 0, x);
    return true;
  });
  journal_.forget(mark);
  return merged.value;
}

// A returned slice of unknown length is left for the caller to pin.
bool Interpreter::execute_simple(const Statement& statement) {
  const bool returns = statement.form == Statement::Form::return_value;
  if (returns && (statement.expressions.empty() || !statement.expressions[0].type.is_scalar()))
    return perform_simple(statement);
  bool reached_end = false;
  const std::optional<UnknownShape> unknown = try_shapes([&] { reached_end = perform_simple(statement); });
  return unknown ? for_each_value(statement, *unknown, [&] { return execute_simple(statement); })
                 : reached_end;
}

// Assigns the initial value of a variable whose own sizes are known.
void Interpreter::initialize(const Statement& declaration) {
  Slot& slot = frame_[declaration.slot];
  const std::optional<UnknownShape> unknown = try_shapes([&] {
    const Value initial = value(declaration.expressions[0]);
    at(declaration);
    require_assignable(slot.value, initial);
    std::vector<Real> elements;
    append_elements(initial, elements);
    replace(slot, elements);
  });
  if (!unknown) return;
  for_each_value(declaration, *unknown, [&] {
    initialize(declaration);
    return true;
  });
}

// After a declaration of unknown size, the rest of the block is traced once for each size.
bool Interpreter::execute_in_turn(std::span<const Statement> statements) {
  for (std::size_t i = 0; i < statements.size(); ++i) {
    const Statement& item = statements[i];
    if (graph_ == nullptr || item.form != Statement::Form::declare) {
      if (!execute(item)) return false;
      continue;
    }
    const std::optional<UnknownShape> unknown = try_shapes([&] { execute(item); });
    if (!unknown) continue;
    Slot& slot = frame_[item.slot];
    const bool has_sizes = !try_shapes([&] { journal_.declare(slot, blank(*item.type)); });
    if (!has_sizes || (item.may_resize && slot.value.size() == 0))
      return for_each_value(item, *unknown, [&] { return execute_in_turn(statements.subspan(i)); });
    initialize(item);
  }
  return true;
}

}  // namespace warpfrog::stan
