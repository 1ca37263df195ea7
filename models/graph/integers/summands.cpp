#include "models/graph/integers/summands.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "models/graph/checks.hpp"
#include "models/graph/operations.hpp"

namespace warpfrog {
namespace {

namespace op = operations;

// How many additions and branches one step of an accumulation may have.
constexpr int max_step_depth = 8;

// Returns a copy of the operands, since adding nodes may move the graph's own.
std::vector<Real> operands_of(const Graph& graph, Real x) {
  return {graph.operands(x.id()).begin(), graph.operands(x.id()).end()};
}

// Returns the primitive of `x` if it adds, subtracts or selects, and otherwise null.
const Primitive* accumulator_of(const Graph& graph, Real x) {
  const Primitive* primitive = x.is_known() ? nullptr : graph.node(x.id()).primitive;
  return primitive == &op::add || primitive == &op::subtract || primitive == &op::select ? primitive
                                                                                         : nullptr;
}

// Returns `total - earlier`, if every branch of `total` adds something to `earlier`.
std::optional<Real> excess(const Graph& graph, Real total, Real earlier, int depth) {
  if (identical(total, earlier)) return 0;
  const Primitive* primitive = accumulator_of(graph, total);
  if (depth == 0 || total.id() < earlier.id() || primitive == nullptr) return std::nullopt;
  const std::vector<Real> x = operands_of(graph, total);
  const std::optional<Real> first = excess(graph, x[primitive == &op::select ? 1 : 0], earlier, depth - 1);
  if (!first) return std::nullopt;
  if (primitive != &op::select) return primitive == &op::add ? *first + x[1] : *first - x[1];
  const std::optional<Real> second = excess(graph, x[2], earlier, depth - 1);
  return second ? std::optional(select(x[0], *first, *second)) : std::nullopt;
}

class Splitter {
 public:
  Splitter(Graph& graph, IntegerInputs integers) : graph_(graph), integers_(integers) {}

  std::vector<Real> run() {
    for (const Real holds : split_requirements(graph_)) {
      // A value that meets a fault must stay open to the chain, so that the density then reports it.
      if (checks::is(graph_, holds, checks::fault) || checks::is(graph_, holds, checks::print)) continue;
      if (varies(holds)) summands_.push_back(select(holds, 0, -HUGE_VAL));
    }
    for (const Graph::Term& term : graph_.terms()) {
      for (parts_ = {{term.value, 1, term.condition}}; !parts_.empty();) {
        const Part part = parts_.back();
        parts_.pop_back();
        if (!varies(part.value) && !varies(part.condition)) continue;
        if (!varies(part.value) || !split(part))
          summands_.push_back(select(part.condition, part.weight * part.value, 0));
      }
    }
    return std::move(summands_);
  }

 private:
  // A part adds weight * value where its condition holds. The weight depends on no integer.
  struct Part {
    Real value, weight, condition;
  };

  bool varies(Real x) {
    for (auto id = static_cast<NodeId>(varies_.size()); id <= x.id(); ++id) {
      const bool reads =
          std::ranges::any_of(graph_.operands(id), [&](Real y) { return !y.is_known() && varies_[y.id()]; });
      varies_.push_back(reads || integers_.has(id));
      is_split_.push_back(false);
    }
    return !x.is_known() && varies_[x.id()];
  }

  // A node is split only once, or sums that share their operands could give exponentially many parts.
  bool split(const Part& part) {
    if (is_split_[part.value.id()]) return false;
    is_split_[part.value.id()] = true;
    const Primitive* primitive = graph_.node(part.value.id()).primitive;
    const std::vector<Real> x = operands_of(graph_, part.value);
    const auto push = [&](Real value, Real factor) {
      parts_.push_back({value, part.weight * factor, part.condition});
    };
    const auto push_product = [&](Real a, Real b) {
      varies(a) && varies(b) ? push(a * b, 1) : varies(a) ? push(a, b) : push(b, a);
    };
    if (primitive == &op::add || primitive == &op::sum) {
      for (const Real each : x) push(each, 1);
    } else if (primitive == &op::subtract || primitive == &op::negate) {
      if (x.size() == 2) push(x.front(), 1);
      push(x.back(), -1);
    } else if (primitive == &op::dot || (primitive == &op::multiply && varies(x[0]) != varies(x[1]))) {
      for (std::size_t i = 0; i < x.size(); i += 2) push_product(x[i], x[i + 1]);
    } else if (primitive == &op::divide && !varies(x[1])) {
      push(x[0], inv(x[1]));
    } else if (primitive == &op::shortcut) {
      push(x[0], 1);  // Only the plain way can be split further.
    } else if (primitive == &op::select) {
      return split_branch(part, x);
    } else {
      return false;
    }
    return true;
  }

  bool split_branch(const Part& part, const std::vector<Real>& x) {
    if (!varies(x[0])) {
      parts_.push_back({x[1], part.weight, part.condition && x[0]});
      parts_.push_back({x[2], part.weight, part.condition && !x[0]});
      return true;
    }
    const std::optional<LastStep> last = split_last_step(graph_, part.value);
    if (!last || !varies(last->earlier)) return false;
    parts_.push_back({last->earlier, part.weight, part.condition});
    summands_.push_back(select(part.condition, part.weight * last->step, 0));
    return true;
  }

  Graph& graph_;
  IntegerInputs integers_;
  std::vector<bool> varies_, is_split_;
  std::vector<Part> parts_;
  std::vector<Real> summands_;
};

}  // namespace

std::optional<LastStep> split_last_step(const Graph& graph, Real choice) {
  Real earlier = graph.operands(choice.id())[2];
  for (int depth = 0; depth < max_step_depth && !earlier.is_known(); ++depth) {
    if (const std::optional<Real> step = excess(graph, choice, earlier, max_step_depth))
      return LastStep{earlier, *step};
    const Primitive* primitive = accumulator_of(graph, earlier);
    if (primitive == nullptr) break;
    earlier = graph.operands(earlier.id())[primitive == &op::select ? 2 : 0];
  }
  return std::nullopt;
}

std::vector<Real> split_into_summands(Graph& graph, IntegerInputs integers) {
  return Splitter(graph, integers).run();
}

std::vector<Real> split_requirements(const Graph& graph) {
  std::vector<Real> conditions;
  std::vector<bool> seen(graph.size());
  std::vector<Real> pending(graph.requirements().rbegin(), graph.requirements().rend());
  while (!pending.empty()) {
    const Real holds = pending.back();
    pending.pop_back();
    if (!holds.is_known() && seen[holds.id()]) continue;
    if (!holds.is_known()) seen[holds.id()] = true;
    if (!holds.is_known() && graph.node(holds.id()).primitive == &op::logical_and) {
      pending.insert(pending.end(), graph.operands(holds.id()).rbegin(), graph.operands(holds.id()).rend());
    } else {
      conditions.push_back(holds);
    }
  }
  return conditions;
}

}  // namespace warpfrog
